/**
 * An agent that rewrites its own history can fold in commits that were never its work, so that ancestry no longer
 * shows them. Its reflog still does.
 */
import type { Place } from '../../../base/env.ts';
import { type Graph, reach } from '../../../git/graph.ts';
import type { ReflogEntry } from '../../../git/reflog.ts';
import { mergeBases } from '../../../git/refs.ts';
import { countAuthored, findAmends, identityOf, isReplayed } from './evidence.ts';
import { absorbs } from './fate.ts';

/** Maps each commit into which a reset or a rebase may have squashed the agent's history to where the agent was before. */
export function findSquashes(moves: readonly ReflogEntry[]): Map<string, string> {
  const squashes = new Map<string, string>();
  let beforeRebase: string | undefined;
  let hasSquashed = false;
  for (const [n, { commit, message }] of moves.entries()) {
    const beforeReset = moves[n - 1]?.message.startsWith('reset: ') ? moves[n - 2]?.commit : undefined;
    if (beforeReset && message.startsWith('commit: ')) squashes.set(commit, beforeReset);
    const step = /^[^:]*\((\w+)\): /.exec(message)?.[1];
    if (step === 'start') {
      beforeRebase = moves[n - 1]?.commit;
      hasSquashed = false;
    }
    if (step === 'squash' || step === 'fixup') hasSquashed = true;
    if (step === 'finish' && hasSquashed && beforeRebase) squashes.set(commit, beforeRebase);
  }
  return squashes;
}

/**
 * Returns the graph with each amended or squashed commit given the `shared` commits that it swallowed as parents, so that
 * only what the agent added counts as work.
 */
export async function restack(
  at: Place,
  graph: Graph,
  moves: readonly ReflogEntry[],
  shared: ReadonlySet<string>,
): Promise<Graph> {
  const amends = findAmends(moves);
  const squashes = findSquashes(moves);
  const restacked = new Map(graph);
  for (const [id, node] of graph) {
    const versions = new Set([id]);
    for (let older = amends.get(id); older && !versions.has(older); older = amends.get(older))
      versions.add(older);
    const original = [...versions].slice(1).find((version) => shared.has(version));
    if (original) {
      restacked.set(id, { ...node, parents: [original] });
      continue;
    }
    const first = [...versions].at(-1) ?? id;
    const former = squashes.get(first);
    if (!former) continue;
    const swallowed = [...reach(graph, [former], reach(graph, [id]))].filter((each) => shared.has(each));
    if (swallowed.length === 0) continue;
    // A reflog doesn't say whether a reset kept the files. If it didn't, the commit swallowed nothing.
    const [fork] = await mergeBases(at, first, [former]);
    if (!fork || !(await absorbs(at, first, { base: fork, work: former }))) continue;
    const older = new Set(swallowed.flatMap((each) => graph.get(each)?.parents ?? []));
    const parents = [...swallowed, ...node.parents].filter((each) => !older.has(each));
    restacked.set(id, { ...node, parents });
  }
  return restacked;
}

/**
 * When the agent rebases onto a rewritten target, git replays the commits that the target lost as if they were
 * the agent's. This maps each such copy to its original.
 */
export function findReplays(
  graph: Graph,
  moves: readonly ReflogEntry[],
  excluded: ReadonlySet<string>,
  own: ReadonlySet<string>,
): Map<string, string> {
  const originals = new Map<string, string>();
  for (const id of excluded) {
    const node = graph.get(id);
    if (node) originals.set(identityOf(node), id);
  }
  const authored = countAuthored(moves);
  const replays = new Map<string, string>();
  for (const move of moves.filter(isReplayed)) {
    const identity = identityOf(move);
    const original = originals.get(identity);
    if (!original || original === move.commit || !graph.has(move.commit)) continue;
    // Any further commit that the agent wrote with this identity may be what was replayed.
    if ((authored.get(identity) ?? 0) <= (own.has(original) ? 1 : 0)) replays.set(move.commit, original);
  }
  return replays;
}
