/** Finds where an agent's work reached a branch without muster: by a merge, a squash or a rebase. */
import type { Place } from '../../base/env.ts';
import { readGraph } from '../../git/graph.ts';
import { isAncestor, resolveCommit, treeOf } from '../../git/refs.ts';
import type { Ledger } from '../../state/ledger.ts';
import { findFirstAbsorbing } from './lineage/fate.ts';

/** An agent's history runs from `start` to `head`. What is still its work is the change from `base` to `tree`. */
export type Trail = { ledger: Ledger; start: string; head: string; base: string; tree: string };

/**
 * For an agent that has no change left, finds the last commit in its history that holds work of its own. The ledger
 * decides, because by ancestry an agent that only pulled its base is just like one that was merged.
 */
export async function findOwnCommit(
  at: Place,
  { ledger, start, head, base }: Omit<Trail, 'tree'>,
  tip: string,
): Promise<string | undefined> {
  const made = new Set(base === head ? ledger.made : []);
  const copies = new Set(ledger.copies);
  if (made.size + copies.size === 0) return undefined;
  for (const id of (await readGraph(at, [head], start)).keys())
    if (made.has(id) || (copies.has(id) && (await isAncestor(at, id, tip)))) return id;
  return undefined;
}

/** Returns the commit of `tip` with which all of the work was there, and one from before that. */
export async function findMerge(at: Place, trail: Trail, tip: string) {
  const { start, base, tree, ledger } = trail;
  const commit =
    tree === (await treeOf(at, base))
      ? await findOwnCommit(at, trail, tip)
      : await findFirstAbsorbing(at, { base, work: tree }, tip);
  if (!commit || !(await isAncestor(at, commit, tip))) return undefined;
  const parent = ledger.made.includes(commit) ? undefined : await resolveCommit(at, `${commit}^`);
  return { commit, before: parent ?? start };
}
