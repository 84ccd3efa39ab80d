/**
 * Gives a task's agents another turn: to mend their work, or to go on after a reboot cut them off. The messages are
 * recorded before they are sent, because an agent whose relaunch dies halfway looks as if it had failed.
 */
import { mayBeWorking } from '../../agents/outcome.ts';
import { toError } from '../../base/error.ts';
import type { Message } from '../../state/task-record.ts';
import { updateTask } from '../../state/tasks.ts';
import type { Context } from '../context.ts';
import { handBack } from '../landing/send-back.ts';
import { wasPrompted } from '../session/launch.ts';
import { resumeAgents } from '../session/resume.ts';
import { needsReviving, type Standing } from './decide.ts';
import { lostEnvironment, recordSetback } from './setback.ts';
import { agentsOf, asCallerOf } from './survey.ts';

const AFTER_RESTART =
  'You were cut off by a restart. See what you have already done in this folder, and finish the task.';

export function queueRevival(ctx: Context, gitDir: string, { task, run, agents }: Standing): Promise<void> {
  const outbox = agents
    .filter((seen) => needsReviving(task, run, seen))
    .map(({ id, wasPrompted }) => ({ agent_id: id, text: wasPrompted ? AFTER_RESTART : undefined }));
  return updateTask(ctx.paths, gitDir, task.id, (current) =>
    Object.assign(current, { outbox, revivals: current.revivals + 1 }),
  );
}

async function send(ctx: Context, { task, agents }: Standing, { agent_id, text }: Message): Promise<void> {
  const agent = agentsOf(ctx, task).find(({ id }) => id === agent_id);
  // An agent that is at work was given the message by a service that then died.
  if (!agent || agents.some((seen) => seen.id === agent_id && mayBeWorking(seen))) return;
  if (text !== undefined) return handBack(ctx, agent, text);
  const [resumed] = wasPrompted(ctx, agent) ? [] : await resumeAgents(ctx, { names: [agent.id] });
  if (resumed?.problem) throw toError(resumed.problem);
}

export async function sendOutbox(service: Context, gitDir: string, standing: Standing): Promise<void> {
  const { task, run } = standing;
  const ctx = asCallerOf(service, gitDir, run);
  const results = await Promise.allSettled(
    (task.outbox ?? []).map((message) =>
      ctx ? send(ctx, standing, message) : Promise.reject(lostEnvironment(task)),
    ),
  );
  if (service.signal.aborted) return;
  const failures = results.filter((result) => result.status === 'rejected');
  await updateTask(service.paths, gitDir, task.id, (current) => {
    // One attempt that got its message may still settle the task.
    if (failures[0] && failures.length === results.length)
      recordSetback(current, 'unlandable', failures[0].reason);
    else current.delay = undefined;
    if (!current.delay) current.outbox = undefined;
  });
}
