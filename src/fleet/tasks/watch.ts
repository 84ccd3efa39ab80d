/** Follows a repository's tasks, for the web page. */
import { latestOnly } from '../../base/poll.ts';
import type { Context } from '../context.ts';
import { followFleet } from '../feed/follow.ts';
import { openProject } from '../project.ts';
import { createChangeDetector } from './changes.ts';
import { listTasks } from './manage.ts';
import type { TaskJson } from './task-json.ts';

/**
 * Calls `onUpdate` whenever the tasks may have changed, until the context's signal aborts. It looks every few seconds
 * even if no task can move by itself, because the user may undo a landing.
 */
export async function watchTasks(ctx: Context, onUpdate: (tasks: TaskJson[]) => void): Promise<void> {
  const { gitDir } = await openProject(ctx);
  const detector = createChangeDetector(ctx, gitDir);
  const failed = new AbortController();
  const signal = AbortSignal.any([ctx.signal, failed.signal]);
  const look = latestOnly<void>(() => listTasks(ctx).then(onUpdate, (error) => failed.abort(error)));
  await followFleet({ ...ctx, signal }, { gitDir }, ({ statuses }) => {
    if (detector.isDue(statuses)) look();
  });
  failed.signal.throwIfAborted();
}
