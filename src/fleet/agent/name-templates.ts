/** Builds the names of an agent's session and branch, and finds the folder for its worktree. */

import fs from 'node:fs';
import path from 'node:path';
import { numbered } from '../../agents/names.ts';
import type { Place } from '../../base/env.ts';
import { errorCode, MusterError } from '../../base/error.ts';
import { isInside, makePrivateDir } from '../../base/files.ts';
import type { BRANCH_PLACEHOLDERS } from '../../config/schema.ts';
import { isValidBranchName, shortId } from '../../git/refs.ts';
import { projectName } from '../../git/repository.ts';
import { timestamp } from '../../state/record.ts';
import { safeName } from '../../tmux/sessions.ts';
import type { Context } from '../context.ts';

/** Makes a safe name of at most `most` characters, so that the whole branch name fits in a file name's 255 bytes. */
const brief = (text: string, most: number) =>
  safeName([...safeName(text.slice(0, 200))].slice(0, most).join(''));

const projectLabel = (gitDir: string) => brief(projectName(gitDir), 24) || 'project';

/**
 * Returns a session name that is not `taken`. Two clones can share a project name and a commit, and the user may have
 * sessions of their own.
 */
export function sessionName(
  gitDir: string,
  commit: string,
  name: string,
  taken: ReadonlySet<string>,
): string {
  const full = (project: string) => `agent-${project}-${shortId(commit)}-${name}`;
  return full(numbered(projectLabel(gitDir), (project) => taken.has(full(project))));
}

type BranchFacts = { name: string; gitDir: string; commit: string; batch: string; prompt: string };

export function branchName(template: string, { name, gitDir, commit, batch, prompt }: BranchFacts): string {
  const values: Record<(typeof BRANCH_PLACEHOLDERS)[number], string> = {
    name,
    batch,
    project: projectLabel(gitDir),
    hash: shortId(commit),
    timestamp: String(Math.floor(Date.now() / 1000)),
    date: timestamp().slice(0, 10),
    slug: brief(prompt, 32).toLowerCase() || 'task',
  };
  return Object.entries(values).reduce((text, [key, value]) => text.replaceAll(`{${key}}`, value), template);
}

export async function checkBranchTemplate(at: Place, template: string): Promise<void> {
  if (/^[\w{][\w{}-]*$/.test(template) || (await isValidBranchName(at, template.replace(/\{\w+\}/g, 'x'))))
    return;
  throw new MusterError(
    'usage',
    `branchName "${template}" makes names that git doesn't allow for a branch.`,
    {
      hint: 'leave out spaces, "..", and any of ~ ^ : ? * [ \\',
    },
  );
}

const badRoot = (configured: string, reason: string) =>
  new MusterError('usage', `worktreeRoot "${configured}" ${reason}.`, {
    hint: 'name a folder that you can write to, such as ../worktrees',
  });

/** Expands `~` and variables as a shell would, so that no folder is made with such a name. */
function expandRoot(ctx: Context, configured: string): string {
  return configured.replace(/^~(?=\/|$)|\$(?:(\w+)|\{(\w+)\})/g, (whole, bare, braced) => {
    const value = whole === '~' ? ctx.paths.home : ctx.env[bare ?? braced];
    if (!value) throw badRoot(configured, `names ${whole}, which is not set`);
    return value;
  });
}

/**
 * Returns the folder that worktrees go in, and creates it if need be. A relative `configured` path starts at the
 * checkout.
 */
export function worktreeRoot(ctx: Context, checkout: string, configured: string | undefined): string {
  const root = configured ? path.resolve(checkout, expandRoot(ctx, configured)) : ctx.paths.worktrees;
  if (configured && root.endsWith('.git/worktrees')) throw badRoot(configured, "is git's own folder");
  try {
    makePrivateDir(root);
    fs.accessSync(root, fs.constants.W_OK);
  } catch (error) {
    if (!configured) throw error;
    const isFile = ['EEXIST', 'ENOTDIR'].includes(errorCode(error) ?? '');
    throw badRoot(configured, isFile ? 'is not a folder' : `can't be written to (${errorCode(error)})`);
  }
  const real = fs.realpathSync.native(root);
  // Without a .gitignore, each worktree would show among the user's untracked files.
  if (isInside(checkout, real) && fs.readdirSync(real).length === 0)
    fs.writeFileSync(path.join(real, '.gitignore'), '*\n');
  return real;
}
