import pLimit, { type LimitFunction } from 'p-limit';
import type { Agent } from '../../state/record.ts';
import { parallelism } from '../context.ts';

/** Each costs this machine an ssh or a kubectl. */
const AWAY_AT_ONCE = 24;

/** Every pod is a machine of its own. */
const machineKey = ({ id, host }: Agent) => (host && 'ssh' in host ? host.ssh : host && id);

export type AgentLimit = <T>(agent: Agent, action: () => Promise<T>) => Promise<T>;

/**
 * Bounds the work on each machine, so that agents on one that is slow don't keep the others waiting. A user's
 * `jobs` bounds all of it together instead.
 */
export function agentLimit(each = parallelism(), jobs?: number): AgentLimit {
  const [shared, limits] = [pLimit(jobs ?? AWAY_AT_ONCE), new Map<string | undefined, LimitFunction>()];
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
  observations: readonly Seen[],
  action: (seen: Seen) => Promise<T>,
  limit = agentLimit(),
) => Promise.all(observations.map((seen) => limit(seen.agent, () => action(seen))));
