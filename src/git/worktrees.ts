import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { ignoring } from '../base/error.ts';
import { listIfExists, readIfExists, realPathIfExists } from '../base/files.ts';
import { readPlainFile } from '../base/plain-file.ts';
import { askGit, git } from './git.ts';
import { currentBranch, shortRef } from './refs.ts';

type Checkout = { path: string; branch: string | undefined };

export async function listCheckouts(at: Place): Promise<Checkout[]> {
  const blocks = (await git(at, ['worktree', 'list', '--porcelain', '-z'])).split('\0\0').filter(Boolean);
  return blocks.flatMap((block) => {
    const lines = block.split('\0');
    const field = (name: string) => lines.find((line) => line.startsWith(`${name} `))?.slice(name.length + 1);
    const folder = field('worktree');
    const ref = field('branch');
    return folder && !lines.includes('bare') ? [{ path: folder, branch: ref && shortRef(ref) }] : [];
  });
}

/**
 * Returns a checkout's admin folder, in which git keeps its HEAD and index. That is its `.git` folder, or the folder
 * that its `.git` file names, whether or not that exists.
 */
export function adminDirAt(checkout: string): string {
  const link = ignoring(['EISDIR'], () => readIfExists(path.join(checkout, '.git')));
  return path.resolve(checkout, /^gitdir: (.*)/.exec(link ?? '')?.[1] ?? '.git');
}

/** The worktree that an admin folder (`.git/worktrees/NAME`) is registered for. */
function registeredPath(adminDir: string): string | undefined {
  const link = readIfExists(path.join(adminDir, 'gitdir'))?.trimEnd();
  return link && path.dirname(path.resolve(adminDir, link));
}

/**
 * Returns a worktree's admin folder, but only if `worktree` really is a worktree of `gitDir`.
 * Without that test git would search upwards, and might act on some other repository.
 */
export function adminDirOf(gitDir: string, worktree: string): string | undefined {
  const adminDir = realPathIfExists(adminDirAt(worktree));
  if (!adminDir || path.dirname(adminDir) !== path.join(gitDir, 'worktrees')) return undefined;
  const registered = registeredPath(adminDir);
  return registered && realPathIfExists(registered) === realPathIfExists(worktree) ? adminDir : undefined;
}

function listAdminDirs(gitDir: string): string[] {
  const parent = path.join(gitDir, 'worktrees');
  return listIfExists(parent).map((name) => path.join(parent, name));
}

/** Finds a worktree's admin folder from the repository's side, for when the worktree itself is gone. */
export function findAdminDir(gitDir: string, worktree: string): string | undefined {
  const usual = path.join(gitDir, 'worktrees', path.basename(worktree));
  if (registeredPath(usual) === worktree) return usual;
  return listAdminDirs(gitDir).find((adminDir) => registeredPath(adminDir) === worktree);
}

const OPERATION_MARKERS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_LOG: 'bisect',
};

/** These markers are refs. A reftable repository keeps them in its tables, not as files. */
const REF_MARKERS = ['CHERRY_PICK_HEAD', 'REVERT_HEAD'] as const;

/** The git operation that the checkout with this admin folder is in the middle of. */
export async function operationInProgress(at: Place, adminDir: string): Promise<string | undefined> {
  const has = (file: string) => fs.existsSync(path.join(adminDir, file));
  const operation = Object.entries(OPERATION_MARKERS).find(([file]) => has(file))?.[1];
  if (operation) return operation;
  // Between two commits of a longer cherry-pick or revert, only the list of those still to do is left.
  const todo = readPlainFile(path.join(adminDir, 'sequencer/todo'));
  if (todo) return todo.startsWith('revert') ? 'revert' : 'cherry-pick';
  for (const ref of has('reftable') ? REF_MARKERS : []) {
    const id = await askGit(at, ['rev-parse', '--verify', '--quiet', ref], { env: { GIT_DIR: adminDir } });
    if (id) return OPERATION_MARKERS[ref];
  }
  return undefined;
}

/** Lists the commits that an open merge is bringing in. git keeps these in a file, even in a reftable repository. */
export function mergeHeads(adminDir: string): string[] {
  return readPlainFile(path.join(adminDir, 'MERGE_HEAD'))?.match(/^[0-9a-f]{40,64}$/gm) ?? [];
}

/** Returns the branch that a rebase or bisect in progress has left, and to which it will return HEAD. */
export function suspendedBranch(adminDir: string): string | undefined {
  for (const file of ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START']) {
    const name = readPlainFile(path.join(adminDir, file));
    if (name) return shortRef(name.trim());
  }
  return undefined;
}

/** The branch that a worktree is on, or will return to after a rebase or bisect. git runs only if HEAD is no plain file. */
export async function branchAt(worktree: Place & { adminDir: string }): Promise<string | undefined> {
  const [, named] =
    /^ref: refs\/heads\/(.+)/.exec(readPlainFile(path.join(worktree.adminDir, 'HEAD')) ?? '') ?? [];
  // A reftable repository has this placeholder there.
  const branch = named === '.invalid' ? await currentBranch(worktree) : named;
  const suspended = branch ? undefined : suspendedBranch(worktree.adminDir);
  // An operation that began on a detached HEAD names no branch.
  return branch ?? (/^(detached HEAD|[0-9a-f]{40,64})$/.test(suspended ?? '') ? undefined : suspended);
}
