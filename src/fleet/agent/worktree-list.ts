/** Changes to a repository's list of worktrees. git can't make two at once, so they take turns. */

import pLimit from 'p-limit';
import { withLock } from '../../base/lock.ts';
import { worktreeListLock } from '../../state/locks.ts';
import type { Context } from '../context.ts';

/** Callers in one process queue here, which is faster than each of them polling the lock. */
const inThisProcess = pLimit(1);

/** Runs an `action` that adds worktrees to the repository or removes some. */
export function withWorktreeList<T>(ctx: Context, gitDir: string, action: () => T | Promise<T>): Promise<T> {
  return inThisProcess(() => withLock(worktreeListLock(ctx.paths, gitDir), action));
}
