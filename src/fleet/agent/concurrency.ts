/** Limits how much work is done on agents at once. */

import pLimit, { type LimitFunction } from 'p-limit';
import type { Agent } from '../../state/record.ts';
import { parallelism } from '../context.ts';

/** The limit for all hosts together. Each action on a host costs this machine an ssh or kubectl process. */
const REMOTE_AT_ONCE = 24;

/** Names the machine that an agent runs on, or is undefined for this one. Every pod counts as a machine of its own. */
const machineKey = ({ id, host }: Agent) => (host && 'ssh' in host ? host.ssh : host && id);

type AgentLimit = <T>(agent: Agent, action: () => Promise<T>) => Promise<T>;

/**
 * Allows `each` actions at once on each machine, so that a slow machine doesn't keep the others waiting. If the user
 * gave `jobs`, that limits all the actions together instead.
 */
export function agentLimit(each = parallelism(), jobs?: number): AgentLimit {
  const shared = pLimit(jobs ?? REMOTE_AT_ONCE);
  const limits = new Map<string | undefined, LimitFunction>();
  return (agent, action) => {
    if (jobs !== undefined) return shared(action);
    const key = machineKey(agent);
    const limit = limits.get(key) ?? pLimit(each);
    limits.set(key, limit);
    return limit(() => (agent.host ? shared(action) : action()));
  };
}

export const mapAgents = <T>(
  agents: readonly Agent[],
  action: (agent: Agent) => Promise<T>,
  limit = agentLimit(),
) => Promise.all(agents.map((agent) => limit(agent, () => action(agent))));

export const mapStatuses = <Seen extends { agent: Agent }, T>(
  statuses: readonly Seen[],
  action: (seen: Seen) => Promise<T>,
  limit = agentLimit(),
) => Promise.all(statuses.map((seen) => limit(seen.agent, () => action(seen))));
