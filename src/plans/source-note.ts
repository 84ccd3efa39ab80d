/** Tells an agent where its task came from, so that it can read the rest. */
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { isInside } from '../base/files.ts';
import { tryGit } from '../git/git.ts';
import { findRepository } from '../git/repository.ts';
import { type Draft, paragraphs } from './draft.ts';
import type { Parsed } from './parse.ts';

export type Locator = {
  /** The path from the repository's root, which is the same in every checkout. A file outside keeps its own. */
  name(file: string): string;
  /** A worktree has only what is committed, so an agent is sent to any other file by its whole path. */
  forAgent(file: string): string;
};

/** `target` is the real path of the plan's file or folder. */
export async function locatorFor(at: Place, target: string): Promise<Locator> {
  const root = (await findRepository(at))?.root;
  const name = (file: string) => (root && isInside(root, file) ? path.relative(root, file) || '.' : file);
  const args = ['--literal-pathspecs', 'ls-tree', '-r', '-z', '--name-only', 'HEAD', '--', name(target)];
  const listing = root && isInside(root, target) ? await tryGit({ ...at, cwd: root }, args) : undefined;
  const committed = new Set(listing?.stdout.split('\0'));
  return { name, forAgent: (file) => (committed.has(name(file)) ? name(file) : file) };
}

const ADVICE = 'Read that file if you need more context, but leave it as it is, and do only this task.';

const ISSUE_NOTE = /\n\nThis task is the issue \S+$/;

export const issueNote = (url: string) => `This task is the issue ${url}`;

/** It gives no line, which the next edit would make wrong. Agents that each ticked their box would conflict. */
export function withSourceNote(
  { id, label = id, text, source }: Draft,
  file: string,
  format: Parsed['format'],
): string {
  const which = label === undefined ? 'This task is' : `This is task ${label}`;
  const place = source.heading && `, under ${format === 'task-master' ? 'the tag ' : ''}"${source.heading}"`;
  return paragraphs(text, `${which} from ${file}${place ?? ''}. ${ADVICE}`);
}

/** Gives back the task's own words. The note is for the agent alone, and may hold a path of this machine. */
export function withoutSourceNote(prompt: string): string {
  const hasNote = prompt.endsWith(ADVICE) || ISSUE_NOTE.test(prompt);
  return hasNote ? prompt.slice(0, Math.max(0, prompt.lastIndexOf('\n\nThis '))) : prompt;
}
