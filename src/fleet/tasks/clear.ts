/** Removes the agents of a task that the service has landed. */
import { updateTask } from '../../state/tasks.ts';
import type { Context } from '../context.ts';
import { openJournal } from '../journal/journal.ts';
import { removeAgents } from '../kill/kill.ts';
import { withoutWorking } from '../landing/finished-work.ts';
import { killsAfterLanding } from '../landing/move-target.ts';
import { withAgents } from '../recovery/lock-agents.ts';
import { LAND_ACTION } from './reconcile.ts';
import { agentsOf, recordCosts, surveyTasks } from './survey.ts';

/** The removal joins the landing's history entry, so one undo reverses both. The caller holds the landing lock. */
export async function clearLanded(ctx: Context, gitDir: string, taskId: number): Promise<void> {
  const { backlog } = await surveyTasks(ctx, gitDir);
  const task = backlog.tasks.find(({ id }) => id === taskId);
  if (!task?.landed?.clears || task.landed.entry === undefined) return;
  const agents = agentsOf(ctx, task);
  await recordCosts(ctx, gitDir, agents);
  const journal = openJournal(ctx, LAND_ACTION, new Map([[gitDir, task.landed.entry]]));
  const kills = await killsAfterLanding(agents, () =>
    withAgents(ctx, agents, async (current) =>
      removeAgents(ctx, await withoutWorking(ctx, current), { force: false, journal }),
    ),
  );
  ctx.signal.throwIfAborted();
  for (const { problem } of kills) if (problem) ctx.warn(problem.message);
  await updateTask(ctx.paths, gitDir, taskId, ({ landed }) => landed && delete landed.clears);
}
