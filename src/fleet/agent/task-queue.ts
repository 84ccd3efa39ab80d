import { withLock } from '../../base/lock.ts';
import { count } from '../../base/text/words.ts';
import { schedulingLock } from '../../state/locks.ts';
import { hasBacklog, withdrawWaiting } from '../../state/tasks.ts';
import type { Context } from '../context.ts';

/** Only one process at a time adds, starts or restarts a repository's tasks. */
export function withSchedulingLock<T>(ctx: Context, gitDir: string, action: () => Promise<T>): Promise<T> {
  return withLock(schedulingLock(ctx.paths, gitDir), action, {
    onWait: () => ctx.progress('Waiting for other tasks to start'),
    warn: ctx.warn,
    signal: ctx.signal,
    timeoutMs: Number.POSITIVE_INFINITY,
  });
}

/**
 * For a command that ends all of a repository's agents, whose places the next tasks would take. It waits for a start
 * that is under way, so the command must list the agents afterwards.
 */
export async function withdrawTasks(ctx: Context, gitDir: string, command: string): Promise<void> {
  if (!hasBacklog(ctx.paths, gitDir)) return;
  const withdrawn = await withSchedulingLock(ctx, gitDir, () =>
    withdrawWaiting(ctx.paths, gitDir, `muster ${command} took it off the queue`),
  );
  if (withdrawn > 0)
    ctx.warn(
      `Took ${count(withdrawn, 'task')} off the queue. Running the plan again puts back those that never started.`,
    );
}
