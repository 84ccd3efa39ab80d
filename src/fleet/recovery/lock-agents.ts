/**
 * This folder makes commands safe against crashes. Only one command at a time changes an agent, and whoever gets the
 * agent's lock first finishes or rolls back what a dead command left.
 */

import { MusterError, toProblem } from '../../base/error.ts';
import { acquireLock, holdingLocks, tryLock } from '../../base/lock.ts';
import { agentLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { followRename } from '../agent/branch.ts';
import type { Context } from '../context.ts';
import { finishInterrupted } from './finish-interrupted.ts';

export const isInterrupted = (agent: Agent) => agent.phase !== 'live';

export function reread(ctx: Context, agents: readonly Agent[]): Agent[] {
  const current = new Map(readAgents(ctx.paths).map((agent) => [agent.id, agent]));
  return agents.flatMap(({ id }) => current.get(id) ?? []);
}

/** Finishes or rolls back the interrupted commands on `agents`. An agent that a live command holds is skipped. */
export async function recover(ctx: Context, agents: readonly Agent[]): Promise<void> {
  for (const agent of agents.filter(isInterrupted)) {
    const lock = await tryLock(agentLock(ctx.paths, agent.id));
    try {
      for (const current of lock ? reread(ctx, [agent]) : []) await finishInterrupted(ctx, current);
    } catch (error) {
      ctx.warn(`Couldn't finish an interrupted command on ${agent.name}: ${toProblem(error).message}`);
    } finally {
      await lock?.release();
    }
  }
}

/** Waits for sole use of the agents, and gives `action` the current records of those that are left. */
export async function withAgents<T>(
  ctx: Context,
  agents: readonly Agent[],
  action: (agents: Agent[]) => Promise<T>,
): Promise<T> {
  return holdingLocks(async (hold) => {
    // The locks are always taken in one order, so that two commands can't each hold what the other waits for.
    for (const { id, name } of agents.toSorted((a, b) => a.id.localeCompare(b.id))) {
      const onWait = () => ctx.progress(`Waiting for another command to finish with ${name}`);
      hold(
        await acquireLock(agentLock(ctx.paths, id), {
          onWait,
          warn: ctx.warn,
          signal: ctx.signal,
          timeoutMs: Number.POSITIVE_INFINITY,
        }),
      );
    }
    const current: Agent[] = [];
    for (const agent of reread(ctx, agents)) current.push(...(await finishInterrupted(ctx, agent)));
    return action(await Promise.all(current.map((agent) => followRename(ctx, agent))));
  });
}

export function withAgent<T>(ctx: Context, agent: Agent, action: (agent: Agent) => Promise<T>): Promise<T> {
  return withAgents(ctx, [agent], ([current]) => {
    if (!current)
      throw new MusterError('failed', `${agent.name} has been removed.`, { hint: 'see: muster ls' });
    return action(current);
  });
}
