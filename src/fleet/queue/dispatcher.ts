/**
 * The queue behind `--max-running`. A queued agent has its worktree but no session. The dispatcher is a background
 * process that launches such agents when their repository has room, and ends when none is left.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import { mayBeWorking } from '../../agents/outcome.ts';
import { toProblem } from '../../base/error.ts';
import { writeAtomic } from '../../base/files.ts';
import { tryLock, withLock } from '../../base/lock.ts';
import { admissionLock, agentLock, dispatcherLock } from '../../state/locks.ts';
import { requireWholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { groupByRepository, worktreeOf } from '../agent/locations.ts';
import { dequeue, keptEnvironment, queueErrorFile } from '../agent/queued.ts';
import type { Context } from '../context.ts';
import { configOf } from '../project.ts';
import { recover, reread } from '../recovery/lock-agents.ts';
import { openAgentWindows, prepareWindows, wasPrompted } from '../session/launch.ts';
import { type AgentStatus, createStatusReader } from '../status/read-status.ts';
import { messageWithoutHint } from '../trust/refusal.ts';
import { withStoredTrustOnly } from '../trust/unattended.ts';

const EVERY_MS = 700;

const isInQueue = ({ status, agent }: AgentStatus) =>
  agent.queued_under !== undefined && (status === 'queued' || agent.phase === 'starting');

const countsAsWorking = (current: AgentStatus) => mayBeWorking(current) && !isInQueue(current);

/**
 * Launches a queued agent, and returns whether that added to the working agents. An agent whose lock another command
 * holds is left for the next round.
 */
async function launch(ctx: Context, { agent: queued, pane }: AgentStatus): Promise<boolean> {
  const lock = await tryLock(agentLock(ctx.paths, queued.id));
  try {
    const [agent] = lock ? reread(ctx, [queued]) : [];
    if (!agent?.queued_under || agent.phase !== 'live') return false;
    // A dispatcher that died may have launched the agent without taking it off the queue.
    const isNew = !pane && !wasPrompted(ctx, agent);
    if (isNew) {
      worktreeOf(ctx, agent);
      const asCaller = { ...ctx, env: keptEnvironment(ctx, agent) ?? ctx.env };
      // The dispatcher serves every repository, so trust that was given only to the command that started it must not
      // apply.
      const config = await configOf(withStoredTrustOnly(ctx), agent);
      await openAgentWindows(
        ctx,
        agent,
        prepareWindows(asCaller, agent, config, requireWholePrompt(ctx.paths, agent)),
      );
    }
    await dequeue(ctx, [agent]);
    return isNew;
  } catch (error) {
    const { output = '' } = toProblem(error);
    writeAtomic(queueErrorFile(ctx, queued), `can't start: ${messageWithoutHint(error)} ${output}`.trim());
    return false;
  } finally {
    await lock?.release();
  }
}

const isQueued = (agent: Agent) => agent.queued_under !== undefined;

/** Launches queued agents, oldest first, while their repository has room. */
export function admit(ctx: Context, readStatuses = createStatusReader(ctx)): Promise<void> {
  return withLock(admissionLock(ctx.paths), async () => {
    const repositories = groupByRepository(readAgents(ctx.paths), (agent) => agent).filter((group) =>
      group.some(isQueued),
    );
    for (const group of groupByRepository(await readStatuses(repositories.flat()), ({ agent }) => agent)) {
      let working = group.filter(countsAsWorking).length;
      for (const current of group) {
        const limit = current.agent.queued_under;
        if (limit && (current.pane || working < limit) && (await launch(ctx, current))) working++;
      }
    }
  });
}

/** Runs until nothing is queued, or returns at once if another dispatcher is running. */
export async function dispatch(ctx: Context): Promise<void> {
  const readStatuses = createStatusReader(ctx);
  const waiting = () => readAgents(ctx.paths).filter(isQueued);
  // The queue is read again after the lock is released, because a command that queued an agent just before then found
  // the lock held and started no dispatcher.
  while (waiting().length > 0) {
    const lock = await tryLock(dispatcherLock(ctx.paths));
    if (!lock) return;
    try {
      while (lock.isHeld() && waiting().length > 0) {
        await recover(ctx, waiting());
        // An error, as when tmux doesn't answer for a moment, has nobody to go to. The next round tries again.
        await admit(ctx, readStatuses).catch(() => {});
        await sleep(EVERY_MS, undefined, { signal: ctx.signal });
      }
    } finally {
      await lock.release();
    }
  }
}
