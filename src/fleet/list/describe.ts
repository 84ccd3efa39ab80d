import pLimit from 'p-limit';
import type { Agent } from '../../state/record.ts';
import { conflictMarks } from '../conflicts/ls-marks.ts';
import { type Context, parallelism } from '../context.ts';
import { type AgentJson, toAgentJson } from '../status/agent-json.ts';
import { sharedTips } from '../work/read-work.ts';
import { measure } from './measure.ts';

/**
 * Builds the rows of `ls`: each agent's status, measurements and conflicts. Conflicts are predicted against the
 * branch of `checkout`, or without one, against the branch of the checkout that each agent was started from.
 */
export async function describeAgents(
  ctx: Context,
  agents: readonly Agent[],
  usage: boolean,
  checkout: string | undefined,
): Promise<AgentJson[]> {
  // More agents are measured at once than there are cores, so that the cores have work while this process is busy.
  const limit = pLimit(parallelism() * 3);
  const tipOf = sharedTips();
  const measureOne = (agent: Agent) =>
    agent.host ? measure(ctx, agent, usage) : limit(measure, ctx, agent, usage, tipOf);
  const [measurements, { readAgentStatuses }] = await Promise.all([
    Promise.all(agents.map(measureOne)),
    // The adapters load while git runs.
    import('../status/read-status.ts'),
  ]);
  const works = measurements.flatMap(({ work }) => work ?? []);
  // The statuses are read after the measurements, because they go out of date sooner.
  const [marks, statuses] = await Promise.all([
    conflictMarks(ctx, works, checkout),
    readAgentStatuses(ctx, agents),
  ]);
  const messages = usage
    ? await (await import('../session/last-message.ts')).readLastMessages(ctx, statuses)
    : [];
  return statuses.map((seen, n) =>
    toAgentJson(seen, { ...measurements[n], conflicts: marks.get(seen.agent.id), lastMessage: messages[n] }),
  );
}
