/** Measures the slow parts of an agent's row: the size of its work, whether its port answers, and its usage. */

import { readJobProgress } from '../../agents/job.ts';
import { ownedProcesses } from '../../agents/owned-processes.ts';
import { toProblem } from '../../base/error.ts';
import { listProcesses } from '../../base/processes.ts';
import { system } from '../../base/system/index.ts';
import { portAnswers } from '../../ports/probe.ts';
import type { Agent } from '../../state/record.ts';
import { hasFiles } from '../../state/record.ts';
import { findWorktree } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import type { Measurements } from '../status/agent-json.ts';
import { baseTipOf, measureAgent } from '../work/read-work.ts';

/** A sandboxed agent chooses the filters that git runs on its files, and must not hold up the listing with one. */
export const SANDBOX_LIMIT_MS = 10_000;

export const forListing = (ctx: Context): Context => ({ sandboxLimitMs: SANDBOX_LIMIT_MS, ...ctx });

/** Returns a failure as a `fault` and never throws, because one broken worktree must not hide the other agents. */
export async function measureSize(ctx: Context, agent: Agent, tipOf = baseTipOf): Promise<Measurements> {
  if (agent.phase === 'removing' || agent.phase === 'restoring') return { fault: agent.phase };
  if (!hasFiles(agent)) return { size: { added: 0, removed: 0 } };
  try {
    const worktree = findWorktree(forListing(ctx), agent);
    if (!worktree) return { fault: 'its worktree is missing' };
    const work = await measureAgent(ctx, worktree, agent, tipOf);
    const bulk = work.isBulky ? { version: work.version, total: work.paths.length } : undefined;
    return { size: work, work, bulk, otherBranch: work.otherBranch };
  } catch (error) {
    const { message, output } = toProblem(error);
    return { fault: output?.trim() || message };
  }
}

/** Once the dev command has ended, the port may have gone to anyone, unless the agent has started its server again. */
async function devServerAnswers(ctx: Context, { id, port }: Agent): Promise<boolean> {
  if (port === undefined || !(await portAnswers(port))) return false;
  const { exitCode } = readJobProgress({ dir: ctx.paths.agent(id), agentId: id, role: 'dev' });
  if (exitCode === undefined) return true;
  return !system.isPortHeldByOther(port, () => ownedProcesses(listProcesses(), [{ id }]));
}

/** Measures what no file event tells of: whether a local agent's port answers, and its usage. */
export async function measureProgram(ctx: Context, agent: Agent, withUsage: boolean): Promise<Measurements> {
  return {
    answers: await devServerAnswers(ctx, agent),
    usage: withUsage ? (await import('../agent/adapter-records.ts')).usageOf(ctx, agent) : undefined,
  };
}

export async function measureHere(
  ctx: Context,
  agent: Agent,
  withUsage: boolean,
  tipOf = baseTipOf,
): Promise<Measurements> {
  return { ...(await measureSize(ctx, agent, tipOf)), ...(await measureProgram(ctx, agent, withUsage)) };
}

declare module '../context.ts' {
  interface Hosts {
    measure: typeof measureHere;
  }
}

export const measure = perMachine(measureHere, (hosts) => hosts.measure);
