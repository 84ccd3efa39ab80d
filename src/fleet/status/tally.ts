/** `muster status`: how many agents are in each of a few states, with none of the measuring that `ls` does. */
import { needsYou } from '../../agents/outcome.ts';
import { usageLimitOf } from '../../agents/usage-limit.ts';
import { toProblem } from '../../base/error.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { findProject, recallProject } from '../project.ts';
import { type AgentStatus, readAgentStatuses } from './read-status.ts';

/** Every agent is counted exactly once. */
export type Tally = Record<
  'needsYou' | 'ready' | 'working' | 'limited' | 'queued' | 'stopped' | 'unknown',
  number
>;

export type Scope = { all?: boolean | undefined };

export function stateOf(seen: AgentStatus): keyof Tally {
  const { status, outcome } = seen;
  if (needsYou(seen) || (status === 'queued' && seen.agent.launch_error)) return 'needsYou';
  if (status === 'queued' || status === 'stopped') return status;
  if (usageLimitOf(seen)) return 'limited';
  if (outcome === 'working') return 'working';
  return status === 'ready' || outcome === 'finished' ? 'ready' : 'unknown';
}

/** A shell prompt asks in every folder, so wherever there is no checkout, the agents of all repositories count. */
export async function agentsInScope(ctx: Context, { all }: Scope): Promise<Agent[]> {
  const agents = readAgents(ctx.paths);
  if (all || agents.length === 0) return agents;
  try {
    return (recallProject(ctx) ?? (await findProject(ctx)))?.agents ?? agents;
  } catch (error) {
    if (toProblem(error).kind === 'interrupted') throw error;
    return agents;
  }
}

export async function tallyAgents(ctx: Context, scope: Scope, read = readAgentStatuses): Promise<Tally> {
  const tally = { needsYou: 0, ready: 0, working: 0, limited: 0, queued: 0, stopped: 0, unknown: 0 };
  for (const seen of await read(ctx, await agentsInScope(ctx, scope))) tally[stateOf(seen)]++;
  return tally;
}
