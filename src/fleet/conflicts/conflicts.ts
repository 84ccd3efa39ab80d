/** This folder predicts which agents' work would conflict, for `muster conflicts`, `ls` and `checkpoint --all`. */

import * as z from 'zod';
import { type Problem, toProblem } from '../../base/error.ts';
import { groupBy } from '../../base/group.ts';
import { changedPaths } from '../../git/diff.ts';
import { type Agent, hasFiles } from '../../state/record.ts';
import { agentLimit, mapAgents } from '../agent/concurrency.ts';
import { findWorktree } from '../agent/locations.ts';
import { type Context, parallelism } from '../context.ts';
import { parseInput } from '../input.ts';
import { openProject } from '../project.ts';
import { measureAgent, readWork, sharedTips } from '../work/read-work.ts';
import { resolveTarget, type Target, tipAt, tipOf } from '../work/target-branch.ts';
import { estimateClashes } from './estimate.ts';
import {
  type Clash,
  type Conflict,
  type Footprint,
  forecastConflicts,
  landingOrder,
} from './trial-merges.ts';

export const conflictsInput = z.object({ into: z.string().optional() });

export type ConflictReport = {
  conflicts: Conflict[];
  /** The agents that have work, in the order to land them. Each inner list holds the attempts at one task. */
  order: string[][];
  /** How many merges were made now, as opposed to read from the cache. */
  merges: number;
  /** By name, the agents whose work couldn't be read. */
  problems: Record<string, Problem>;
};

async function readFootprints(
  ctx: Context,
  agents: readonly Agent[],
  target: Target,
  included: readonly string[] = [],
) {
  const tip = await tipOf(target);
  const baseTips = sharedTips();
  const onto = tipAt(target, tip);
  const problems: Record<string, Problem> = {};
  async function footprintOf(agent: Agent): Promise<Footprint[]> {
    try {
      const worktree = findWorktree(ctx, agent);
      if (worktree)
        return [
          await measureAgent(
            ctx,
            { ...worktree, included },
            agent,
            baseTips,
            agent.base_ref === onto.ref ? undefined : onto,
          ),
        ];
      const { base, tree } = await readWork(ctx, agent, onto, included);
      return [{ agent, base, paths: await changedPaths(target, base, tree), tree: async () => tree }];
    } catch (error) {
      problems[agent.name] = toProblem(error);
      return [];
    }
  }
  const footprints = (
    await mapAgents(agents.filter(hasFiles), footprintOf, agentLimit(parallelism() + 1))
  ).flat();
  return { targetTip: { ...target, tip, gitDir: agents[0]?.git_dir ?? '' }, footprints, problems };
}

function orderTasks(footprints: readonly Footprint[], clashes: readonly Clash[]): string[][] {
  const withWork = footprints.filter(({ paths }) => paths.length > 0).map(({ agent }) => agent);
  const tasks = groupBy(landingOrder(withWork, clashes), ({ batch }) => batch);
  return tasks.map((attempts) => attempts.map(({ name }) => name));
}

/** Puts the agents' tasks in the order to land them, at a cost that grows in step with their number. */
export async function planLandingOrder(
  ctx: Context,
  agents: readonly Agent[],
  target: Target,
  included: readonly string[],
): Promise<Pick<ConflictReport, 'order' | 'problems'>> {
  const { targetTip, footprints, problems } = await readFootprints(ctx, agents, target, included);
  return { order: orderTasks(footprints, await estimateClashes(targetTip, footprints)), problems };
}

/** Finds which agents would conflict with the target and with each other, uncommitted work included. */
export async function findConflicts(
  ctx: Context,
  input: z.input<typeof conflictsInput>,
): Promise<ConflictReport> {
  const { into } = parseInput(conflictsInput, input);
  const { agents } = await openProject(ctx);
  const [first] = agents;
  if (!first) return { conflicts: [], order: [], merges: 0, problems: {} };
  const target = await resolveTarget(ctx, first, into);
  const { targetTip, footprints, problems } = await readFootprints(ctx, agents, target);
  const { conflicts, merges } = await forecastConflicts(ctx, targetTip, footprints);
  return { conflicts, order: orderTasks(footprints, conflicts), merges, problems };
}
