/**
 * This folder traces which part of an agent's history is its work. Ancestry alone can't say, because the user may
 * amend, reset or rebase the target, and the agent's branch then holds commits that the target no longer has.
 *
 * Each commit that the agent has and the target lacks is one of three kinds:
 * - Only the agent has had it. That is work.
 * - The target or the base has had it, and someone else made it. That is never work.
 * - The target or the base has had it, and the agent made it. That is work again unless the target has a copy.
 */
import type { Place } from '../../../base/env.ts';
import { between, type Graph, reach, readGraph } from '../../../git/graph.ts';
import { type ReflogEntry, readReflog } from '../../../git/reflog.ts';
import { shortRef } from '../../../git/refs.ts';
import { addToLedger, mergeLandings, type OwnLanding, readLedger } from '../../../state/ledger.ts';
import type { Paths } from '../../../state/paths.ts';
import type { Agent } from '../../../state/record.ts';
import { buildBase } from './base.ts';
import { type Delivery, deliveryOf, type Edited, findSettled } from './earlier-landings.ts';
import { commitsMade, duringLifeOf, findIntakes, landingsSince, mergesOf, tipsMerged } from './evidence.ts';
import type { Tip } from './fate.ts';
import { findReplays, findSquashes, restack } from './rewrites.ts';

export type Lineage = {
  /** The work is the change from this commit to the agent's files. It may be one that no branch has. */
  base: string;
  /** Commits of the work that are among the ancestors of `base`, oldest first. */
  buried: string[];
  /** Files in which the work can't be told apart from a change that is not work. */
  entangled: string[];
  /** Commits in the agent's history that have been taken off the target or the base, and must not return. */
  removed: string[];
  /** Earlier work that counts as landed, though the target has at most an edited copy of it. */
  edited?: Edited | undefined;
};

export const plainLineage = (base: string): Lineage => ({ base, buried: [], entangled: [], removed: [] });

type Subject = {
  agent: Agent;
  head: string;
  /** The reflog of the agent's HEAD. */
  moves: readonly ReflogEntry[];
  /** The agent's base branch, unless that is gone. */
  base: Tip | undefined;
  /** The branch on which the work may land. The default is the base branch. */
  onto?: Tip | undefined;
};

type Facts = Awaited<ReturnType<typeof gatherFacts>>;

async function gatherFacts(at: Place, paths: Paths, { agent, head, moves, base, onto }: Subject) {
  const target = onto ?? base ?? { ref: undefined, commit: agent.base_commit };
  const refs = [...new Set([target.ref, base?.ref])].filter((ref) => ref !== undefined);
  const reflogs = await Promise.all(refs.map(async (ref) => duringLifeOf(agent, await readReflog(at, ref))));
  const ledger = readLedger(paths, agent.id);
  const history = landingsSince(paths, agent);
  const byOthers = history.filter(({ agent_id }) => agent_id !== agent.id);
  const landings = mergeLandings(
    ledger.landings,
    history.filter(({ agent_id }) => agent_id === agent.id),
  );

  const names = new Set(refs.map(shortRef));
  const intakes = findIntakes(moves, refs);
  const taken = refs.flatMap((ref) => ledger.taken[ref] ?? []);
  const formerTips = [
    ...taken,
    ...reflogs.flat().map(({ commit }) => commit),
    ...byOthers.filter(({ branch }) => names.has(branch)).flatMap(({ before, commit }) => [before, commit]),
    ...landings.map(({ before }) => before),
  ];
  const sources = [agent.base_commit, ...(base ? [base.commit] : [])];
  const ofLandings = landings.flatMap((landing) => [landing.commit, landing.head, landing.base_before]);
  const ofIntakes = intakes.flatMap(({ from, tip }) => [from, tip]);
  const tips = [
    head,
    ...sources,
    ...formerTips,
    ...ofLandings,
    ...ofIntakes,
    ...findSquashes(moves).values(),
  ];
  const graph = await readGraph(at, tips, target.commit);
  // A tip that the agent already had is dropped: a rebase with nothing to take in logs the agent's own commit as the branch.
  const named = intakes.filter(({ from, tip }) => !reach(graph, [from]).has(tip)).map(({ tip }) => tip);
  formerTips.push(...named, ...tipsMerged(graph, refs));
  const targetLog = (target.ref && reflogs[0]) || [];
  return { target, reflogs, targetLog, ledger, landings, byOthers, named, taken, formerTips, sources, graph };
}

/** Finds the commits that the agent made, from its reflog, its checkpoints and the user's merges of its branch. */
function findOwn({ agent, moves }: Subject, { graph, ledger, landings, reflogs, formerTips, taken }: Facts) {
  const own = new Set([...ledger.made, ...commitsMade(moves)]);
  const onBranches = reach(graph, formerTips);
  for (const { before, commit, base_before, head } of landings) {
    for (const id of between(graph, before, commit)) own.add(id);
    for (const id of between(graph, base_before, head)) if (!onBranches.has(id)) own.add(id);
  }
  for (const { from, to } of reflogs.flatMap((reflog) => mergesOf(agent, reflog)))
    for (const id of reach(graph, [to], reach(graph, [from, ...taken]))) own.add(id);
  return own;
}

/** The agent's earlier landings, newest first. What the user merged by hand counts as one. */
async function* listDeliveries(
  at: Place,
  { graph, landings, target, targetLog }: Facts,
  byHand: string[],
): AsyncIterable<Delivery> {
  const [newest] = byHand;
  if (newest && target.ref) {
    const commits = new Set(byHand);
    const floors = byHand.flatMap((id) => graph.get(id)?.parents ?? []).filter((id) => !commits.has(id));
    yield { commit: newest, head: newest, floors, commits, branch: shortRef(target.ref), wasOnTarget: true };
  }
  const onTarget = reach(
    graph,
    targetLog.map(({ commit }) => commit),
  );
  for (const landing of landings.toReversed())
    if (!landing.is_undone) yield deliveryOf(at, graph, landing, target, onTarget);
}

const carriedBy = (graph: Graph, landings: readonly OwnLanding[]) =>
  reach(
    graph,
    landings.flatMap(({ commit, head }) => [commit, head]),
  );

export async function traceLineage(at: Place, paths: Paths, subject: Subject): Promise<Lineage> {
  const { agent, head, moves, base } = subject;
  const facts = await gatherFacts(at, paths, subject);
  const { landings, formerTips, sources, target } = facts;
  const own = findOwn(subject, facts);
  const carried = carriedBy(facts.graph, landings);
  const formerly = reach(facts.graph, formerTips);
  const shared = new Set([...formerly, ...carried, ...reach(facts.graph, sources)]);
  const graph = await restack(at, facts.graph, moves, shared);
  const lacking = reach(graph, [head]);

  const beforeStart = reach(graph, [agent.base_commit]);
  const onBase = reach(graph, base ? [base.commit] : []);
  const ownShared = [...graph.keys()].filter((id) => own.has(id) && shared.has(id));
  const byHand = ownShared.filter(
    (id) => lacking.has(id) && !carried.has(id) && !onBase.has(id) && !beforeStart.has(id),
  );
  const others = new Set(facts.byOthers.map(({ commit }) => commit));
  const { settled, stale, edited } = await findSettled(
    at,
    graph,
    listDeliveries(at, facts, byHand),
    target,
    others,
  );
  // Without a record of the checkpoint that moved the base past a commit, nothing says that it was lost.
  const isInterrupted = (id: string) => !settled.has(id) && (carried.has(id) || !beforeStart.has(id));
  const excluded = new Set([...shared].filter((id) => !(own.has(id) && isInterrupted(id))));
  const replays = findReplays(graph, moves, excluded, own);
  const work = new Set([...lacking].filter((id) => !excluded.has(id) && !replays.has(id)));

  const built = await buildBase(at, graph, head, work);
  addToLedger(paths, agent.id, {
    // If there is no reflog, the only sign that the agent made a commit is that it had the commit before the target did.
    made: [...commitsMade(moves), ...(moves.length === 0 ? work : [])].filter((id) => !replays.has(id)),
    taken: target.ref ? { [target.ref]: [...facts.named, ...replays.keys(), ...(built?.floors ?? [])] } : {},
    landings,
  });
  if (!built) return plainLineage(agent.base_commit);

  const isRemoved = (id: string) =>
    replays.has(id) ||
    (own.has(id) ? stale.has(id) : !onBase.has(id) && (agent.base_ref !== undefined || !beforeStart.has(id)));
  const removed = [...lacking].filter((id) => !work.has(id) && isRemoved(id));
  return { base: built.base, buried: built.buried, entangled: built.entangled, removed, edited };
}
