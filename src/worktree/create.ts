/** Making a worktree in steps, either from a commit or from a snapshot. */

import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { MusterError, toProblem } from '../base/error.ts';
import { readIfExists, removeAll } from '../base/files.ts';
import { readPlainFile } from '../base/plain-file.ts';
import { lastLines } from '../base/text/words.ts';
import { changedPaths } from '../git/diff.ts';
import { askGit, type GitOptions, git, splitNul, tryGit } from '../git/git.ts';
import { shareCryptKeys } from '../git/git-crypt.ts';
import { mayHaveHook } from './hooks.ts';
import type { Snapshot } from './snapshot.ts';
import type { Worktree } from './worktree.ts';

/**
 * Tells git about a worktree, without its files. That is quick, and must be done one at a time: git reads
 * every worktree's admin folder here, and fails on one that is half made.
 */
export async function registerWorktree(repository: Place, folder: string, checkout: string[]): Promise<void> {
  // The worktree's reflog tells an agent's own commits from those it took in. git adds to a reflog that exists, even
  // where the user has turned reflogs off.
  const config = { 'core.logAllRefUpdates': 'true' };
  try {
    await git(repository, ['worktree', 'add', '--quiet', '--no-checkout', folder, ...checkout], { config });
  } catch (error) {
    // git's own failure is the one to report, whether or not the tidying works.
    await removeHalfRegistration(repository, folder).catch(() => {});
    throw error;
  }
  shareCryptKeys(repository.cwd, folder);
}

/**
 * A signal can stop `git worktree add` while the admin folder exists without its `gitdir` file. Only that file says
 * which worktree the folder is for, so no later removal would find it.
 */
async function removeHalfRegistration(repository: Place, folder: string): Promise<void> {
  const gitDir = await git(repository, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
  const adminDir = path.join(gitDir, 'worktrees', path.basename(folder));
  if (!readIfExists(path.join(adminDir, 'gitdir'))) removeAll(adminDir);
}

/** The arguments for a worktree on a new branch. It tracks nothing, as that would write to the shared git config. */
export const onNewBranch = (branch: string, commit: string) => ['--no-track', '-b', branch, commit];

/** Writes the files of a registered worktree. Many can be filled at once. */
export async function fillWorktree(worktree: Place): Promise<void> {
  const checkout = await tryGit(worktree, ['reset', '--hard', '--quiet', '--no-recurse-submodules']);
  if (checkout.code !== 0)
    throw new MusterError('failed', "git couldn't check out the files.", { output: checkout.stderr });
}

/** Runs the post-checkout hook. It returns false only if there is certainly none. */
export async function runCheckoutHook(worktree: Worktree, from: string, to: string): Promise<boolean> {
  if (!(await mayHaveHook(worktree, 'post-checkout'))) return false;
  const hook = await tryGit(worktree, [
    'hook',
    'run',
    '--ignore-missing',
    'post-checkout',
    '--',
    from,
    to,
    '1',
  ]);
  if (hook.code !== 0)
    throw new MusterError('failed', "The repository's post-checkout hook failed.", { output: hook.stderr });
  return true;
}

/**
 * Puts a detached worktree that nobody is using on the branch `ref`. Where HEAD is a plain file, it is replaced as git
 * would replace it, which saves a process.
 */
export async function attachHead(worktree: Worktree, ref: string): Promise<void> {
  const head = path.join(worktree.adminDir, 'HEAD');
  // A reftable repository has a placeholder in this file, and never a commit's id.
  if (/^[0-9a-f]+\n$/.test(readPlainFile(head) ?? '')) {
    fs.writeFileSync(`${head}.lock`, `ref: ${ref}\n`, { flag: 'wx' });
    fs.renameSync(`${head}.lock`, head);
  } else {
    await git(worktree, ['symbolic-ref', 'HEAD', ref]);
  }
}

/** Makes the files those of `commit` and the index that of `staged`, either of which may be a tree. HEAD stays. */
export async function checkOutSnapshot(
  worktree: Worktree,
  { commit, head, staged }: Snapshot,
  options: GitOptions = {},
) {
  await git(worktree, ['read-tree', '--reset', '-u', '--no-recurse-submodules', commit], options);
  // A sparse checkout leaves out the work that lies beyond its patterns.
  const work = await changedPaths(worktree, head, commit, 'AMT');
  const input = work.map((file) => `${file}\0`).join('');
  const write = ['checkout-index', '--force', '--ignore-skip-worktree-bits', '-z', '--stdin'];
  await git(worktree, write, { ...options, input });
  await git(worktree, ['read-tree', '--reset', '--no-recurse-submodules', staged ?? head], options);
}

/** The git settings that make git write a file as it is stored, instead of stopping, when the file's filter fails. */
async function forgivingFilters(worktree: Place): Promise<Record<string, string>> {
  const keys = await askGit(worktree, [
    'config',
    '-z',
    '--name-only',
    '--get-regexp',
    '^filter\\..*\\.required$',
  ]);
  // Without this, Git LFS exits at the first content that it can't get.
  const settings = { 'lfs.skipDownloadErrors': 'true' };
  return { ...settings, ...Object.fromEntries(splitNul(keys ?? '').map((key) => [key, 'false'])) };
}

const unfinishedIndex = ({ adminDir }: Worktree) => path.join(adminDir, 'index.restoring');

/**
 * Writes a snapshot's files into a registered worktree. Call `finishRestore` next. A filter that fails doesn't stop
 * the restore. Its files are then written as git stores them, and git's complaint is returned.
 */
export async function restoreFiles(worktree: Worktree, snapshot: Snapshot): Promise<string | undefined> {
  const index = unfinishedIndex(worktree);
  try {
    await checkOutSnapshot(worktree, snapshot, { index });
    return undefined;
  } catch (error) {
    const { kind, message, output } = toProblem(error);
    if (kind === 'interrupted') throw error;
    await checkOutSnapshot(worktree, snapshot, { index, config: await forgivingFilters(worktree) });
    return lastLines(output ?? message, 1);
  }
}

/**
 * Gives the worktree its index, which is the file `kept` if there is one and else the snapshot's. This is the last
 * step, so a worktree without an index is known to be an interrupted restore.
 */
export function finishRestore(worktree: Worktree, kept?: string): void {
  if (kept) {
    fs.unlinkSync(unfinishedIndex(worktree));
    fs.copyFileSync(kept, unfinishedIndex(worktree), fs.constants.COPYFILE_EXCL);
  }
  fs.renameSync(unfinishedIndex(worktree), path.join(worktree.adminDir, 'index'));
}
