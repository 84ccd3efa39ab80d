/** Gives a new worktree what a kept folder holds. The folder stays as it is, so an interrupted undo can begin again. */
import fs from 'node:fs';
import path from 'node:path';
import { listIfExists, lstatIfExists, readIfExists, uniqueId, writeAtomic } from '../../base/files.ts';
import { onDisk } from '../../git/confined.ts';
import { git } from '../../git/git.ts';
import { branchRef } from '../../git/refs.ts';
import { registrationOf, type Worktree } from '../worktree.ts';
import { stateEntries, unpackObjects } from './git-state.ts';
import { putBackLfsContent } from './lfs.ts';
import { linkEntries } from './link-tree.ts';
import { type Manifest, partsOf } from './manifest.ts';
import { putBackSharedRefs } from './shared-refs.ts';

export type KeptFolder = { folder: string; manifest: Manifest };

/** A rebase or bisect names the branch that it will return to, and the agent may have come back on another. */
function renameSuspendedBranch(adminDir: string, from: string, to: string): void {
  const spellings = {
    'rebase-merge/head-name': branchRef,
    'rebase-apply/head-name': branchRef,
    BISECT_START: (branch: string) => branch,
  };
  for (const [name, spell] of Object.entries(spellings)) {
    const file = path.join(adminDir, name);
    if (readIfExists(file)?.trim() === spell(from)) writeAtomic(file, `${spell(to)}\n`);
  }
}

/**
 * Puts back the kept objects, refs and admin files, which may move HEAD. Call this before the files are checked out,
 * because the checkout needs the LFS content and the sparse patterns.
 */
export async function putBackGitState(
  worktree: Worktree,
  { gitDir, branch }: { gitDir: string; branch: string },
  { folder, manifest }: KeptFolder,
): Promise<void> {
  const { admin, pack, lfs } = partsOf(folder);
  await worktree.privateGit?.exchange();
  await unpackObjects(worktree, pack);
  await putBackLfsContent(worktree, gitDir, lfs);
  await putBackSharedRefs(worktree, manifest);
  const entries = stateEntries(admin).filter((name) => name !== 'index');
  linkEntries(admin, worktree.adminDir, entries);
  renameSuspendedBranch(worktree.adminDir, manifest.branch, branch);
}

/** The index as the agent left it, if it was kept. */
export function keptIndex({ folder }: KeptFolder): string | undefined {
  const index = path.join(partsOf(folder).admin, 'index');
  return lstatIfExists(index)?.isFile() ? index : undefined;
}

/** A submodule's checkout and its repository name each other, and either may have moved, so both are rewritten. */
async function rejoinSubmodule(worktree: Worktree, { folder, repository }: Manifest['submodules'][number]) {
  const checkout = path.join(worktree.cwd, folder);
  const gitDir = path.join(registrationOf(worktree), repository);
  writeAtomic(path.join(checkout, '.git'), `gitdir: ${path.relative(checkout, gitDir)}\n`);
  const config = path.join(gitDir, 'config');
  await git(worktree, ['config', '--file', config, 'core.worktree', path.relative(gitDir, checkout)]);
}

/** Registers a nested worktree again. Its old registration is used if git has neither pruned it nor given it away. */
function rejoinLinked(
  worktree: Worktree,
  { folder, name }: Manifest['linked'][number],
  keptState: string,
  gitDir: string,
): void {
  const checkout = path.join(worktree.cwd, folder);
  const registry = onDisk(worktree, path.join(gitDir, 'worktrees'));
  const owner = readIfExists(path.join(registry, name, 'gitdir'))?.trim();
  const ownerFile = owner && path.resolve(registry, name, owner);
  const headIn = (folder: string) => readIfExists(path.join(folder, 'HEAD'));
  const isOrphan =
    ownerFile && !fs.existsSync(ownerFile) && headIn(path.join(registry, name)) === headIn(keptState);
  const isOurs = ownerFile === path.join(checkout, '.git') || isOrphan;
  const isTaken = !isOurs && fs.existsSync(path.join(registry, name));
  const adminDir = path.join(registry, isTaken ? `${name}-${uniqueId()}` : name);
  if (!isOurs) linkEntries(keptState, adminDir, listIfExists(keptState));
  writeAtomic(path.join(adminDir, 'gitdir'), `${path.join(checkout, '.git')}\n`);
  writeAtomic(
    path.join(checkout, '.git'),
    `gitdir: ${path.join(gitDir, 'worktrees', path.basename(adminDir))}\n`,
  );
}

/** Puts back the kept files. Call this after the checkout and the copies, as the agent's files replace theirs. */
export async function putBackFiles(worktree: Worktree, gitDir: string, kept: KeptFolder): Promise<void> {
  const { files, linked } = partsOf(kept.folder);
  linkEntries(files, worktree.cwd, kept.manifest.paths);
  for (const submodule of kept.manifest.submodules) await rejoinSubmodule(worktree, submodule);
  for (const [n, each] of kept.manifest.linked.entries())
    rejoinLinked(worktree, each, path.join(linked, String(n)), gitDir);
}
