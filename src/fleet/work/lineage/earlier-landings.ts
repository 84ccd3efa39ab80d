/** Decides which of the commits that an agent has landed before must not land again on a given target. */
import type { Place } from '../../../base/env.ts';
import { between, type Graph, reach } from '../../../git/graph.ts';
import { branchRef, resolveCommit } from '../../../git/refs.ts';
import type { OwnLanding } from '../../../state/ledger.ts';
import { type Arrival, fateOf, type Tip } from './fate.ts';

/** A landing that someone has since amended, squashed or partly dropped. */
export type Edited = { branch: string; commit: string };

/** One arrival of the agent's commits on a branch, by a checkpoint or by hand. */
export type Delivery = Arrival & {
  branch: string;
  /** Whether these commits went to the target itself, as opposed to another branch. */
  wasOnTarget: boolean;
  /** The agent's own version of `commit`. The two differ if the landing rebased or squashed the work. */
  head: string;
  /** The commits that were new in this delivery, in both versions. */
  commits: Set<string>;
};

/** Describes a checkpoint as a delivery. `onTarget` has the commits that the target is known to have had. */
export async function deliveryOf(
  at: Place,
  graph: Graph,
  { branch, before, commit, base_before, head }: OwnLanding,
  target: Tip,
  onTarget: ReadonlySet<string>,
): Promise<Delivery> {
  // Once git gc has collected what landed, the agent's own version stands for it.
  const exists = graph.has(commit) || (await resolveCommit(at, commit)) !== undefined;
  return {
    ...(exists ? { commit, floors: [before] } : { commit: head, floors: [base_before] }),
    branch,
    wasOnTarget: branchRef(branch) === target.ref || onTarget.has(commit),
    head,
    commits: new Set([...between(graph, before, commit), ...between(graph, base_before, head)]),
  };
}

/** Whether the branch that a delivery went to has an edited copy of it. If so, the unedited one must not land elsewhere. */
async function wasEditedThere(at: Place, delivery: Delivery, others: ReadonlySet<string>): Promise<boolean> {
  const ref = branchRef(delivery.branch);
  const commit = await resolveCommit(at, ref);
  return commit !== undefined && (await fateOf(at, delivery, { ref, commit }, others)) === 'edited';
}

/**
 * Finds the commits that count as landed, `settled`. A delivery that the target never got, or lost whole, is work
 * again. One that the user has edited is not, because landing it again would bring back what they took out, and
 * `stale` then has the commits that the edit replaced. `deliveries` come newest first.
 */
export async function findSettled(
  at: Place,
  graph: Graph,
  deliveries: AsyncIterable<Delivery>,
  target: Tip,
  others: ReadonlySet<string>,
): Promise<{ settled: Set<string>; edited?: Edited; stale: Set<string> }> {
  const settled = new Set<string>();
  // Once a newer delivery is found to have survived a rewrite, an older one that didn't was dropped on purpose.
  let isRewritten = false;
  for await (const delivery of deliveries) {
    const { branch, commit, head, wasOnTarget } = delivery;
    const upToHere = reach(graph, [commit, head]);
    const fate = await fateOf(at, delivery, target, others);
    if (fate === 'whole') return { settled: new Set([...settled, ...upToHere]), stale: new Set() };
    if (fate === 'copied') {
      for (const id of delivery.commits) settled.add(id);
      isRewritten ||= wasOnTarget;
      continue;
    }
    const isEdited = wasOnTarget
      ? fate === 'edited' || isRewritten
      : await wasEditedThere(at, delivery, others);
    if (isEdited)
      return { settled: new Set([...settled, ...upToHere]), edited: { branch, commit }, stale: upToHere };
  }
  return { settled, stale: new Set() };
}
