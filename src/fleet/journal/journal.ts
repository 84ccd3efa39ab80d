/**
 * This folder writes and interprets a repository's history, which `state/history.ts` stores. This file adds and reads
 * entries.
 */

import { toProblem } from '../../base/error.ts';
import { groupBy } from '../../base/group.ts';
import { type Entry, type History, historyOf, namesIn } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';

export type Journal = ReturnType<typeof openJournal>;

/**
 * Gives one command an entry in each repository that it touches. One `undo` reverses everything in an entry. `ids`
 * has the entries to go on with, by git folder.
 */
export function openJournal(ctx: Context, action: string, ids = new Map<string, number>()) {
  function idFor(gitDir: string): number {
    const id = ids.get(gitDir) ?? historyOf(ctx.paths, gitDir).add(action);
    ids.set(gitDir, id);
    return id;
  }
  const amend = (gitDir: string, change: (entry: Entry) => unknown) =>
    historyOf(ctx.paths, gitDir).amend(idFor(gitDir), change);
  return { idFor, amend };
}

/** Records an action that can't be undone. */
export function logAction(ctx: Context, action: string, agents: readonly Agent[]): void {
  for (const group of groupBy(agents, (agent) => agent.git_dir)) {
    historyOf(ctx.paths, group[0].git_dir).add(action, { names: group.map((agent) => agent.name) });
  }
}

/** Returns the entries in which something happened, oldest first. One that can't be read is skipped with a warning. */
export function readEntries(ctx: Context, history: History): Entry[] {
  const entries = history.ids().flatMap((id) => {
    try {
      const entry = history.read(id);
      return entry && namesIn(entry).length > 0 ? [entry] : [];
    } catch (error) {
      ctx.warn(toProblem(error).message);
      return [];
    }
  });
  // Only the undo's own entry records it, so that no crash can leave two entries that disagree.
  const undos = new Map(entries.map((entry) => [entry.undoes, entry]));
  return entries.map((entry) => {
    const undo = undos.get(entry.id);
    return undo ? { ...entry, undone_by: undo.id, kept_landed: undo.kept_landed } : entry;
  });
}

export const readHistory = (ctx: Context, gitDir: string): Entry[] =>
  readEntries(ctx, historyOf(ctx.paths, gitDir));

/** Records the start of an agent whose `prompt` died, unless that command had already recorded it. */
export function logStart(ctx: Context, agent: Agent): void {
  const isNoted = readHistory(ctx, agent.git_dir).some(
    ({ action, names, at }) => action === 'prompt' && names.includes(agent.name) && at >= agent.created_at,
  );
  if (!isNoted) logAction(ctx, 'prompt', [agent]);
}
