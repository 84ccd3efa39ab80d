import pLimit from 'p-limit';
import { toProblem } from '../../base/error.ts';
import { portAnswers } from '../../ports/probe.ts';
import type { Agent } from '../../state/record.ts';
import { hasFiles } from '../../state/record.ts';
import { findWorktree } from '../agent/locations.ts';
import { conflictMarks } from '../conflicts/ls-marks.ts';
import { type Context, parallelism } from '../context.ts';
import { routed } from '../remote-steps.ts';
import { type AgentJson, type Measurements, toAgentJson } from '../status/agent-json.ts';
import { baseTipOf, measureAgent, sharedTips } from '../work/read-work.ts';

/** Never throws: one broken worktree must not hide the other agents. */
async function measureSize(ctx: Context, agent: Agent, tipOf = baseTipOf): Promise<Measurements> {
  if (agent.phase === 'removing' || agent.phase === 'restoring') return { fault: agent.phase };
  if (!hasFiles(agent)) return { size: { added: 0, removed: 0 } };
  try {
    const worktree = findWorktree(ctx, agent);
    if (!worktree) return { fault: 'its worktree is missing' };
    const work = await measureAgent(ctx, worktree, agent, tipOf);
    const bulk = work.isBulky ? { version: work.version, total: work.paths.length } : undefined;
    return { size: work, work, bulk };
  } catch (error) {
    const { message, output } = toProblem(error);
    return { fault: output?.trim() || message };
  }
}

async function measureHere(
  ctx: Context,
  agent: Agent,
  withUsage: boolean,
  tipOf = baseTipOf,
): Promise<Measurements> {
  return {
    ...(await measureSize(ctx, agent, tipOf)),
    answers: agent.port !== undefined && (await portAnswers(agent.port)),
    usage: withUsage ? (await import('../agent/adapter-records.ts')).usageOf(ctx, agent) : undefined,
  };
}

export const measure = routed('measure', measureHere);

/** The agents as they are now. Their conflicts are with the branch of `checkout`, or else of their own. */
export async function describeAgents(
  ctx: Context,
  agents: readonly Agent[],
  usage: boolean,
  checkout: string | undefined,
): Promise<AgentJson[]> {
  // More than the cores, so that they have work while this process is busy.
  const [limit, tipOf] = [pLimit(parallelism() * 3), sharedTips()];
  const [measurements, { readAgentStatuses }] = await Promise.all([
    Promise.all(
      agents.map((agent) =>
        agent.host ? measure(ctx, agent, usage) : limit(measure, ctx, agent, usage, tipOf),
      ),
    ),
    // The adapters load while git runs.
    import('../status/read-status.ts'),
  ]);
  const [marks, observations] = await Promise.all([
    conflictMarks(
      ctx,
      measurements.flatMap(({ work }) => work ?? []),
      checkout,
    ),
    // Last, since it goes out of date first.
    readAgentStatuses(ctx, agents),
  ]);
  return observations.map((seen, n) =>
    toAgentJson(seen, { ...measurements[n], conflicts: marks.get(seen.agent.id) }),
  );
}
