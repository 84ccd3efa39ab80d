/** What reflogs and muster's history say about which commits an agent made, and which it took in. */
import type { Graph } from '../../../git/graph.ts';
import type { ReflogEntry } from '../../../git/reflog.ts';
import { shortRef } from '../../../git/refs.ts';
import { type Entry, historyOf, type Landing } from '../../../state/history.ts';
import type { Paths } from '../../../state/paths.ts';
import type { Agent } from '../../../state/record.ts';

const AUTHORED = /^(commit|cherry-pick|revert|am)\b|^[^:]*\((reword|squash|fixup)\): /;
const REPLAYED = /^[^:]*\((pick|continue|edit|merge)\): |^rebase: (?!checkout|fast-forward|aborting)/;
const MERGED = /: Merge made by /;
/** muster writes this reflog message when it puts the agent on a commit that it made of the agent's work. */
const CHECKPOINTED = 'muster: checkpoint';

const isAuthored = ({ message }: ReflogEntry) =>
  AUTHORED.test(message) && !message.endsWith(': fast-forward');

/** Whether a rebase wrote this commit as a copy of another. */
export const isReplayed = ({ message }: ReflogEntry) => REPLAYED.test(message);

/**
 * What a commit has in common with the copies that a rebase makes of it. The stamp alone is not enough, because agents
 * commit under the user's name, and may do so in the same second as the user or another agent.
 */
export const identityOf = ({ stamp, subject }: { stamp: string; subject: string }) => `${stamp} ${subject}`;

/** Lists the commits that the agent created, given `moves`, the reflog of its HEAD. */
export function commitsMade(moves: readonly ReflogEntry[]): string[] {
  return moves
    .filter(
      (move) =>
        isAuthored(move) || isReplayed(move) || MERGED.test(move.message) || move.message === CHECKPOINTED,
    )
    .map(({ commit }) => commit);
}

/** Lists the commits that the agent created, without any that a rebase may have copied from someone else. */
export function commitsAuthored(moves: readonly ReflogEntry[]): string[] {
  const authored = countAuthored(moves);
  return commitsMade(moves.filter((move) => !isReplayed(move) || authored.has(identityOf(move))));
}

/** Counts, for each identity, the commits that the agent wrote directly and not by a rebase. */
export function countAuthored(moves: readonly ReflogEntry[]): Map<string, number> {
  const counts = new Map<string, number>();
  const identities = new Map(moves.filter(isAuthored).map((move) => [move.commit, identityOf(move)]));
  for (const identity of identities.values()) counts.set(identity, (counts.get(identity) ?? 0) + 1);
  return counts;
}

/** Maps each commit that an amend made to the commit that it replaced. */
export function findAmends(moves: readonly ReflogEntry[]): Map<string, string> {
  const amends = new Map<string, string>();
  moves.forEach(({ commit, message }, n) => {
    const previous = moves[n - 1]?.commit;
    if (previous && previous !== commit && message.startsWith('commit (amend)')) amends.set(commit, previous);
  });
  return amends;
}

/** The branch that a reflog entry says was merged, rebased onto or moved to. */
function sourceOf({ message }: ReflogEntry): string | undefined {
  const match =
    /^merge (\S+): /.exec(message) ??
    /^(?:reset: moving to|checkout: moving from \S+ to|[^:]*\(start\): checkout) (\S+)$/.exec(message);
  return match?.[1] && shortRef(match[1]);
}

/** Lists each time that the agent took in one of the branches `refs` by name: the `tip` it got, and where it was before. */
export function findIntakes(moves: readonly ReflogEntry[], refs: readonly string[]) {
  const names = new Set(refs.map(shortRef));
  return moves.flatMap((move, n) => {
    const from = moves[n - 1]?.commit;
    const tip = MERGED.test(move.message) ? move.parents[1] : move.commit;
    return from && tip && names.has(sourceOf(move) ?? '') ? [{ from, tip }] : [];
  });
}

/** Finds where the branches `refs` stood when they were merged. It reads merge subjects, which outlast any reflog. */
export function tipsMerged(graph: Graph, refs: readonly string[]): string[] {
  const names = new Set(refs.map(shortRef));
  return [...graph.values()].flatMap(({ subject, parents }) => {
    const name = /^Merge (?:remote-tracking )?branch '(\S+)'(?: into |$)/.exec(subject)?.[1];
    return name && names.has(shortRef(name)) ? parents.slice(1) : [];
  });
}

/** Returns the entries of a branch's reflog, starting at the one that was current when the agent was started. */
export function duringLifeOf(agent: Agent, reflog: readonly ReflogEntry[]): ReflogEntry[] {
  // Reflog times are whole seconds. For a branch that the agent continues, the second of the start counts as earlier,
  // because its commits are work even if the base had them a moment before.
  const start = Date.parse(agent.created_at) / 1000 + (agent.keeps_branch ? 1 : 0);
  return reflog.slice(
    Math.max(
      0,
      reflog.findLastIndex(({ at }) => at < start),
    ),
  );
}

/** The ranges that a branch gained when the user merged the agent's branch into it by hand. */
export function mergesOf(agent: Agent, reflog: readonly ReflogEntry[]): { from: string; to: string }[] {
  return reflog.flatMap((entry, n) => {
    const from = reflog[n - 1]?.commit;
    return from && sourceOf(entry) === agent.branch_name ? [{ from, to: entry.commit }] : [];
  });
}

/** Every agent's landings in the repository since `agent` was started, oldest first. */
export function landingsSince(paths: Paths, agent: Agent): (Landing & { is_undone: boolean })[] {
  const history = historyOf(paths, agent.git_dir);
  const entries: Entry[] = [];
  for (const id of history.ids().reverse()) {
    try {
      const entry = history.read(id);
      if (entry && entry.at < agent.created_at) break;
      if (entry) entries.push(entry);
    } catch {
      // `history` and `doctor` report an entry that can't be read. The other sources of evidence remain.
    }
  }
  const undone = new Set(entries.filter((entry) => !entry.kept_landed).map((entry) => entry.undoes));
  return entries
    .reverse()
    .flatMap(({ id, landings }) => landings.map((landing) => ({ ...landing, is_undone: undone.has(id) })));
}
