import { type Entry, namesIn } from '../../state/history.ts';
import type { Context } from '../context.ts';
import { readHistory } from '../journal/journal.ts';
import { openProject } from '../project.ts';
import { recover } from '../recovery/lock-agents.ts';

export type HistoryView = {
  id: number;
  action: string;
  at: string;
  agents: string[];
  landed: { name: string; into: string; before: string; after: string }[];
  /** `before` and `after` are the agent's last commits. */
  synced: { name: string; base: string; before: string; after: string }[];
  snapshots: { name: string; ref: string }[];
  undoable: boolean;
  undoes: number | null;
  undoneBy: number | null;
};

export const isUndoable = (entry: Entry) =>
  entry.landings.length + entry.removals.length + (entry.syncs?.length ?? 0) > 0 &&
  entry.undone_by === undefined;

export const describeEntry = (entry: Entry): HistoryView => ({
  id: entry.id,
  action: entry.action,
  at: entry.at,
  agents: namesIn(entry),
  landed: entry.landings.map(({ name, branch, before, commit }) => ({
    name,
    into: branch,
    before,
    after: commit,
  })),
  synced: (entry.syncs ?? []).map(({ name, base, from, to }) => ({
    name,
    base,
    before: from.head,
    after: to.head,
  })),
  snapshots: entry.removals.flatMap(({ agent, saved }) =>
    saved?.unlanded ? [{ name: agent.name, ref: saved.ref }] : [],
  ),
  undoable: isUndoable(entry),
  undoes: entry.undoes ?? null,
  undoneBy: entry.undone_by ?? null,
});

/** Lists the repository's history, newest first. */
export async function listHistory(ctx: Context): Promise<HistoryView[]> {
  const { gitDir, agents } = await openProject(ctx);
  // Interrupted commands are finished first, so that what one only set out to do is not listed as done.
  await recover(ctx, agents);
  return readHistory(ctx, gitDir).reverse().map(describeEntry);
}
