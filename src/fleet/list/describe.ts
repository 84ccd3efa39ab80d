import pLimit from 'p-limit';
import { readAutoModes } from '../../state/background-auto.ts';
import type { Agent } from '../../state/record.ts';
import { conflictMarks } from '../conflicts/ls-marks.ts';
import { type Context, parallelism } from '../context.ts';
import { type AgentJson, type Measurements, toAgentJson } from '../status/agent-json.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { type Measured, sharedTips } from '../work/read-work.ts';
import { measure } from './measure.ts';

/** A way to get current measurements: from git, or from a `Measurer` that knows what hasn't changed. */
export type Measure = {
  agents(ctx: Context, agents: readonly Agent[], usage: boolean): Promise<Measurements[]>;
  statuses(ctx: Context, agents: readonly Agent[]): Promise<AgentStatus[]>;
  conflicts(ctx: Context, works: Measured[], checkout: string | undefined): Promise<Map<string, string[]>>;
};

const AFRESH: Measure = {
  agents(ctx, agents, usage) {
    // More agents are measured at once than there are cores, so that the cores have work while this process is busy.
    const limit = pLimit(parallelism() * 3);
    const tipOf = sharedTips();
    return Promise.all(
      agents.map((agent) =>
        agent.host ? measure(ctx, agent, usage) : limit(measure, ctx, agent, usage, tipOf),
      ),
    );
  },
  statuses: readAgentStatuses,
  conflicts: async (ctx, works, checkout) => (await conflictMarks(ctx, works, checkout)).marks,
};

/**
 * Builds the rows of `ls`: each agent's status, measurements and conflicts. Conflicts are predicted against the
 * branch of `checkout`, or without one, against the branch of the checkout that each agent was started from.
 */
export async function describeAgents(
  ctx: Context,
  agents: readonly Agent[],
  usage: boolean,
  checkout: string | undefined,
  source = AFRESH,
): Promise<AgentJson[]> {
  const measurements = await source.agents(ctx, agents, usage);
  const works = measurements.flatMap(({ work }) => work ?? []);
  // The statuses are read after the measurements, because they go out of date sooner.
  const [marks, statuses] = await Promise.all([
    source.conflicts(ctx, works, checkout),
    source.statuses(ctx, agents),
  ]);
  const messages = usage
    ? await (await import('../session/last-message.ts')).readLastMessages(ctx, statuses)
    : [];
  const autoFor = readAutoModes(ctx.paths);
  return statuses.map((seen, n) =>
    toAgentJson(
      seen,
      { ...measurements[n], conflicts: marks.get(seen.agent.id), lastMessage: messages[n] },
      autoFor(seen.agent),
    ),
  );
}
