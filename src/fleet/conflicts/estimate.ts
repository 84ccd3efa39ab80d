/**
 * Estimates conflicts with at most one merge and one diff for each agent, where trial-merges.ts merges every pair that
 * shares a file. That is enough to put a queue in order, since each landing then makes its own exact merge.
 */
import pLimit from 'p-limit';
import { changedPaths } from '../../git/diff.ts';
import { editsCollide, readEditedLines } from '../../git/edited-lines.ts';
import { combine } from '../../worktree/replay.ts';
import { parallelism } from '../context.ts';
import {
  type Clash,
  type Footprint,
  foldersOf,
  memoize,
  overlappingPairs,
  rivalPairs,
  type TargetTip,
} from './trial-merges.ts';

function hasFileForFolder(one: Footprint, other: Footprint): boolean {
  const files = new Set(one.paths);
  return other.paths.some((file) => foldersOf(file).some((folder) => files.has(folder)));
}

export async function estimateClashes(target: TargetTip, footprints: readonly Footprint[]): Promise<Clash[]> {
  const pairs = rivalPairs(footprints);
  const hasRival = new Set(pairs.flat());
  const movedSince = memoize((base) => changedPaths(target, base, target.tip));

  /** Reads an agent's edits by the target's line numbers, so that those of agents with different bases compare. */
  async function examine(one: Footprint) {
    const { base, paths } = one;
    const meetsTarget = base !== target.tip && overlappingPairs([paths, await movedSince(base)]).length > 0;
    if (!meetsTarget && !hasRival.has(one)) return { hitsTarget: false, edits: undefined };
    const work = await one.tree();
    const merged = meetsTarget ? await combine(target, { base, work }, target.tip) : undefined;
    const [from, to] = merged ? [target.tip, merged.tree] : [base, work];
    return {
      hitsTarget: merged !== undefined && merged.conflicts.length > 0,
      edits: hasRival.has(one) ? await readEditedLines(target, from, to) : undefined,
    };
  }
  const found = new Map(
    await pLimit(parallelism()).map(footprints, async (one) => [one, await examine(one)] as const),
  );

  function areAtOdds([a, b]: [Footprint, Footprint]): boolean {
    const ours = found.get(a)?.edits;
    const theirs = found.get(b)?.edits;
    if (!ours || !theirs) return true;
    return editsCollide(ours, theirs) || hasFileForFolder(a, b) || hasFileForFolder(b, a);
  }
  return [
    ...footprints
      .filter((one) => found.get(one)?.hitsTarget)
      .map(({ agent }) => ({ a: agent.name, b: target.branch, target: true })),
    ...pairs.filter(areAtOdds).map(([a, b]) => ({ a: a.agent.name, b: b.agent.name, target: false })),
  ];
}
