/** What is known of an agent's work as it would land now, without running any check. */
import * as z from 'zod';
import { treeOf } from '../../git/refs.ts';
import { combine } from '../../worktree/replay.ts';
import { findAgent } from '../agent/find.ts';
import { type CheckResult, openChecker } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { findFlags } from '../evidence/flags.ts';
import { splitWork } from '../evidence/split-work.ts';
import { parseInput } from '../input.ts';
import { readWork } from '../work/read-work.ts';
import { resolveTarget, tipAt, tipOf } from '../work/target-branch.ts';

export type KnownChecks = {
  checks: { name: string; command: string }[];
  /** The branch that the work is checked on top of. */
  target: string;
  /** The tree that would be checked now. It is null if the work conflicts with the target. */
  tree: string | null;
  conflicts: string[];
  /** Whether the work adds nothing to the target. */
  isEmpty: boolean;
  /** The flags that the change shows, and those that stored results prove. A run of the checks may find another. */
  flags: string[];
  results: CheckResult[] | null;
};

export const checksInput = z.object({ name: z.string() });

export async function recallChecks(ctx: Context, input: z.input<typeof checksInput>): Promise<KnownChecks> {
  const agent = await findAgent(ctx, parseInput(checksInput, input).name);
  const target = await resolveTarget(ctx, agent, undefined);
  const { checks, recall } = await openChecker(ctx, agent, target);
  const onto = await tipOf(target);
  const { repository, base, tree: work } = await readWork(ctx, agent, tipAt(target, onto));
  const { tree, conflicts } = await combine(repository, { base, work }, onto);
  const known = { checks, target: target.branch, conflicts, isEmpty: false, flags: [], results: null };
  if (conflicts.length > 0) return { ...known, tree: null };

  const results = recall(agent, tree) ?? null;
  if (tree === (await treeOf(target, onto))) return { ...known, tree, isEmpty: true, results };
  const run = results?.every(({ passed }) => passed)
    ? async (other: string) => recall(agent, other) ?? []
    : undefined;
  const flags = await findFlags(target, await splitWork(target, [onto, tree]), { onto, checks, run });
  return { ...known, tree, flags, results };
}
