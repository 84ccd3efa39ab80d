import fs from 'node:fs';
import path from 'node:path';
import { lstatIfExists } from '../base/files.ts';
import { changedPaths } from '../git/diff.ts';
import { git } from '../git/git.ts';
import { resolveCommit } from '../git/refs.ts';
import { makeRoomFor } from './kept/link-tree.ts';
import type { Worktree } from './worktree.ts';

const PATTERNS = 'info/sparse-checkout';

export const isSparse = ({ adminDir }: Worktree) => fs.existsSync(path.join(adminDir, PATTERNS));

/**
 * Gives a sparse worktree all of its files if `commit` changes any that its patterns leave out. A check would
 * otherwise pass without having seen that part of the work. Other worktrees keep their patterns.
 */
export async function widenToChanges(worktree: Worktree, commit: string): Promise<void> {
  const parent = isSparse(worktree) && (await resolveCommit(worktree, `${commit}^`));
  if (!parent) return;
  const changed = await changedPaths(worktree, parent, commit, 'AMT');
  if (changed.every((file) => lstatIfExists(path.join(worktree.cwd, file)))) return;
  fs.writeFileSync(makeRoomFor(worktree.adminDir, PATTERNS), '/*\n', { flag: 'wx' });
  await git(worktree, ['read-tree', '-m', '-u', '--no-recurse-submodules', 'HEAD']);
}
