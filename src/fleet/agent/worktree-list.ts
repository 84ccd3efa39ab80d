/** Changes to a repository's list of worktrees. git can't make two at once, so they take turns. */

import pLimit from 'p-limit';
import { removeAll } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { findAdminDir } from '../../git/worktrees.ts';
import { worktreeListLock } from '../../state/locks.ts';
import { emptyTrash, moveToTrash } from '../../worktree/trash.ts';
import type { Context } from '../context.ts';

/** Callers in one process queue here, which is faster than each of them polling the lock. */
const inThisProcess = pLimit(1);

/** Runs an `action` that adds worktrees to the repository or removes some. */
export function withWorktreeList<T>(ctx: Context, gitDir: string, action: () => T | Promise<T>): Promise<T> {
  return inThisProcess(() => withLock(worktreeListLock(ctx.paths, gitDir), action));
}

/** Deletes a worktree that was never an agent's, and so holds nothing to save. */
export async function discardWorktree(ctx: Context, gitDir: string, folder: string): Promise<void> {
  const trashed = await withWorktreeList(ctx, gitDir, () => {
    const adminDir = findAdminDir(gitDir, folder);
    if (adminDir) removeAll(adminDir);
    return moveToTrash(ctx.paths.trash, folder);
  });
  emptyTrash(ctx.env, ctx.paths.trash, [trashed]);
}
