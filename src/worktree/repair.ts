/** Restoring the link between a worktree's folder and git's admin folder for it, after either was moved or lost. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { ignoring } from '../base/error.ts';
import { listIfExists, readIfExists, uniqueId } from '../base/files.ts';
import { git } from '../git/git.ts';
import { adminDirAt } from '../git/worktrees.ts';
import { registerWorktree } from './create.ts';

/** Joins a folder and an admin folder to each other. Unlike `git worktree repair`, it touches no other worktree. */
export function linkWorktree(folder: string, adminDir: string): void {
  fs.mkdirSync(folder, { recursive: true });
  // The old entry goes first, since it may be a link to a file of the user's.
  ignoring(['ENOENT'], () => fs.unlinkSync(path.join(folder, '.git')));
  fs.writeFileSync(path.join(folder, '.git'), `gitdir: ${adminDir}\n`, { flag: 'wx' });
  fs.writeFileSync(path.join(adminDir, 'gitdir'), `${path.join(folder, '.git')}\n`);
}

export const hasWorkingFiles = (folder: string) => listIfExists(folder).some((name) => name !== '.git');

/**
 * Makes `folder` a worktree again, keeping whatever files it has. An empty one gets the files that git
 * still knows: those of its old index if `adminDir` is left, else those of `branch`. `enter` gives the place in
 * which git works on the folder, once it is a worktree.
 */
export async function reviveWorktree(
  repository: Place,
  folder: string,
  branch: string,
  adminDir: string | undefined,
  enter: () => Place,
): Promise<void> {
  const isEmpty = !hasWorkingFiles(folder);
  if (adminDir) linkWorktree(folder, adminDir);
  else {
    // git registers only an empty folder, so an empty one is registered and the real one is linked instead.
    const standIn = `${folder}-${uniqueId()}`;
    await registerWorktree(repository, standIn, [branch]);
    linkWorktree(folder, adminDirAt(standIn));
    fs.rmSync(standIn, { recursive: true });
    // Unlike read-tree, this marks what a sparse checkout leaves out, which would otherwise count as deleted.
    await git(enter(), ['reset', '--quiet', '--mixed', '--no-recurse-submodules']);
  }
  if (isEmpty) await git(enter(), ['checkout-index', '--all', '--index']);
}

/** The commit at which a worktree's HEAD last was, according to its reflog. */
export function lastKnownHead(adminDir: string): string | undefined {
  const ids = [...(readIfExists(path.join(adminDir, 'logs/HEAD')) ?? '').matchAll(/^\w+ (\w+) /gm)].map(
    ([, id]) => id,
  );
  return ids.findLast((id) => !/^0+$/.test(id ?? ''));
}
