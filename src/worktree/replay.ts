/** Rebasing an agent's work in memory. Only git objects are written, and no checkout or ref is touched. */
import type { Place } from '../base/env.ts';
import { type Commit, listCommits, type NewCommit, type Signing, writeCommit } from '../git/commits.ts';
import { type Merged, mergeTrees } from '../git/merge.ts';
import { treeOf } from '../git/refs.ts';

/** The work is the change from `base` to `work` (a tree or a commit). */
export type Change = { base: string; work: string };

/** The files that `onto` would have with the change landed on it. */
export async function combine(at: Place, { base, work }: Change, onto: string): Promise<Merged> {
  if (base === onto) return { tree: await treeOf(at, work), conflicts: [] };
  if (base === work) return { tree: await treeOf(at, onto), conflicts: [] };
  return mergeTrees(at, { base, ours: onto, theirs: work });
}

/** The commits of the change, oldest first. `buried` names the agent's own commits that are ancestors of the base. */
export async function ownCommits(
  at: Place,
  { base, work }: Change,
  onto: string,
  buried: readonly string[] = [],
): Promise<Commit[]> {
  const wanted = new Set(buried);
  const underBase = wanted.size > 0 ? await listCommits(at, base, [onto]) : [];
  return [...underBase.filter(({ id }) => wanted.has(id)), ...(await listCommits(at, work, [base, onto]))];
}

type Step = { commit: Commit; tree: string };

/**
 * Works out, in memory, each commit's tree on top of `onto`, leaving out those that would change nothing.
 * Returns undefined if the commits, taken one at a time, don't lead to the tree `expected`, as when a merge resolved
 * a conflict.
 */
export async function planRebase(
  at: Place,
  commits: Commit[],
  onto: string,
  expected: string,
): Promise<Step[] | undefined> {
  const steps: Step[] = [];
  let tree = await treeOf(at, onto);
  // This is the original commit whose tree equals the rebased tree so far. A child of it needs no merge.
  let unmoved: string | undefined = onto;
  for (const commit of commits) {
    const [parent, ...otherParents] = commit.parents;
    if (!parent || otherParents.length > 0) continue;
    const merged: Merged =
      parent === unmoved
        ? { tree: commit.tree, conflicts: [] }
        : await mergeTrees(at, { base: parent, ours: tree, theirs: commit.tree });
    if (merged.conflicts.length > 0) return undefined;
    unmoved = merged.tree === commit.tree ? commit.id : undefined;
    if (merged.tree !== tree) steps.push({ commit, tree: merged.tree });
    tree = merged.tree;
  }
  return tree === expected ? steps : undefined;
}

/**
 * Writes the planned commits and returns the last. A commit that already has the right parent and tree is reused, unless
 * it must be signed and the commits `areUnsigned`.
 */
export async function writeRebase(
  at: Place,
  steps: Step[],
  onto: string,
  signing: Signing,
  { areUnsigned = false } = {},
): Promise<string> {
  let tip = onto;
  for (const { commit, tree } of steps) {
    const isUnchanged = commit.parents[0] === tip && commit.tree === tree;
    const copy: NewCommit = { tree, parents: [tip], message: commit.message, author: commit.author };
    tip = isUnchanged && !(signing && areUnsigned) ? commit.id : await writeCommit(at, copy, signing);
  }
  return tip;
}
