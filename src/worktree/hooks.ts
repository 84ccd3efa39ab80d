/**
 * Making a repository's hooks run in a worktree. A relative `core.hooksPath` is from each worktree's own root, and
 * husky and the like keep that folder out of git, so git finds no hook in a new worktree and says nothing.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { isInside, listIfExists, lstatIfExists } from '../base/files.ts';
import { askGit, git, splitLines, splitNul, tryGit } from '../git/git.ts';

export const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** A place to run git, with the user's checkout if it is a worktree of muster's. */
export type HookPlace = Place & { checkout?: string };

async function hooksFolder(at: Place): Promise<string | undefined> {
  if (!fs.existsSync(at.cwd)) return undefined;
  const { code, stdout } = await tryGit(at, ['rev-parse', '--git-path', 'hooks']);
  return code === 0 ? path.resolve(at.cwd, stdout.replace(/\n$/, '')) : undefined;
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** husky has a stub for every hook in `.husky/_`, which does nothing unless `.husky` has a script of its name. */
function isInstalled(folder: string, hook: string): boolean {
  if (!isExecutable(path.join(folder, hook))) return false;
  const isHusky = path.basename(folder) === '_' && fs.existsSync(path.join(folder, 'h'));
  return !isHusky || fs.existsSync(path.join(folder, '..', hook));
}

/** Returns the `hooks` that git would run in `at`, whether from a file or, as newer versions can, from its config. */
export async function installedHooks(at: Place, hooks: readonly string[]): Promise<string[]> {
  const folder = await hooksFolder(at);
  const events = await askGit(at, ['config', '--get-regexp', '^hook\\..*\\.event$']);
  const configured = splitLines(events ?? '').map((line) => line.split(' ').at(-1));
  return hooks.filter(
    (hook) => configured.includes(hook) || (folder !== undefined && isInstalled(folder, hook)),
  );
}

/**
 * Rules a hook out with one git call, where `installedHooks` and running the hook take three. Any setting that could
 * name a hook leaves the question open. `adminDir` is the worktree's folder in `.git/worktrees`.
 */
export async function mayHaveHook(worktree: Place & { adminDir: string }, hook: string): Promise<boolean> {
  const adminDir = worktree.privateGit?.realAdminDir ?? worktree.adminDir;
  if (lstatIfExists(path.join(adminDir, '../../hooks', hook))) return true;
  // A sandbox has the user's settings, and asking for them outside saves starting one.
  const at = worktree.privateGit ? { cwd: '/', env: { ...worktree.env, GIT_DIR: adminDir } } : worktree;
  const { code } = await tryGit(at, ['config', '--get-regexp', '^(core\\.hookspath$|hook\\.)']);
  return code !== 1;
}

/** The hooks folder of the user's checkout, if it has one of `hooks` that can't run from the worktree's own. */
export async function findMissedHooks(at: HookPlace, hooks: readonly string[]): Promise<string | undefined> {
  const users = at.checkout === undefined ? undefined : await hooksFolder({ cwd: at.checkout, env: at.env });
  const wanted = users === undefined ? [] : hooks.filter((hook) => isInstalled(users, hook));
  if (users === undefined || wanted.length === 0) return undefined;
  const own = await hooksFolder(at);
  if (own === undefined || !wanted.every((hook) => isInstalled(own, hook))) return users;
  // Before version 9, husky's hooks are tracked, and each loads a script from the ignored `_` beside it.
  return fs.existsSync(path.join(users, '_')) && !fs.existsSync(path.join(own, '_')) ? users : undefined;
}

/** The git settings that make `hooks` run in a worktree. If the worktree lacks one, the checkout's hooks are used. */
export async function hookSettings(at: HookPlace, hooks: readonly string[]): Promise<Record<string, string>> {
  const missed = await findMissedHooks(at, hooks);
  return missed === undefined ? {} : { 'core.hooksPath': missed };
}

/** The ignored parts of the checkout's hooks folder. With copies of them, an agent's own commits run the hooks. */
export async function findIgnoredHooks(checkout: Place): Promise<string[]> {
  const setting = await askGit(checkout, ['config', '--type=path', '--get', 'core.hooksPath']);
  if (!setting || path.isAbsolute(setting)) return [];
  const folder = path.relative(checkout.cwd, path.resolve(checkout.cwd, setting));
  // A stray folder in node_modules would make the packages look installed.
  const isOffLimits = folder.split('/').some((name) => ['', '.git', 'node_modules'].includes(name));
  if (isOffLimits || isInside('..', folder)) return [];
  const listing = [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--',
    `:(literal)${folder}`,
  ];
  const ignored = new Set(splitNul(await git(checkout, listing)));

  function outermostIgnored(entry: string): string[] {
    if (ignored.has(entry)) return [entry];
    const file = path.join(checkout.cwd, entry);
    const children = lstatIfExists(file)?.isDirectory()
      ? listIfExists(file).map((name) => `${entry}/${name}`)
      : [];
    const found = children.flatMap(outermostIgnored);
    return children.length > 0 && children.every((child) => found.includes(child)) ? [entry] : found;
  }
  return ignored.size > 0 ? outermostIgnored(folder) : [];
}
