import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { type Entry, historyOf, namesIn } from '../../state/history.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import type { Project } from '../project.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { OvertakenError, takeBackSync } from '../sync/take-back.ts';

/** An agent whose sync was taken back. `saved` is a ref to its work as it was just before the undo. */
export type Unsynced = { name: string; base: string; saved: string };

/** Takes back each of an entry's syncs that can be. The entry counts as undone once none is left. */
export async function undoSyncs(ctx: Context, { gitDir, checkout }: Project, entry: Entry) {
  const history = historyOf(ctx.paths, gitDir);
  const markUndoing = (undoing: Entry['undoing']) =>
    history.amend(entry.id, (stored) => Object.assign(stored, { undoing }));
  const unsynced: Unsynced[] = [];
  const problems: Problem[] = [];
  const stuck = new Set<string>();
  let mayWorkLater = false;

  markUndoing({ checkout, keep_landed: false });
  for (const sync of (entry.syncs ?? []).toReversed()) {
    const { agent_id, name, base, is_undone } = sync;
    if (is_undone || stuck.has(agent_id)) continue;
    try {
      const agent = readAgents(ctx.paths).find(({ id }) => id === agent_id);
      if (!agent) {
        throw new MusterError('failed', `${name} has been removed since its sync.`, {
          hint: 'undo that first; see: muster history',
        });
      }
      const saved = await withAgent(ctx, agent, (current) => takeBackSync(ctx, current, entry, sync));
      unsynced.push({ name, base, saved });
    } catch (error) {
      ctx.signal.throwIfAborted();
      stuck.add(agent_id);
      mayWorkLater ||= !(error instanceof OvertakenError);
      problems.push(toProblem(error));
    }
  }
  if (problems.length > 0) markUndoing(undefined);
  else history.add('undo', { names: namesIn(entry), undoes: entry.id });
  if (problems.length > 0 && !mayWorkLater) {
    history.amend(entry.id, (stored) => Object.assign(stored, { is_overtaken: true }));
    ctx.warn(`From now on, an undo with no id passes over entry ${entry.id}.`);
  }
  return { unsynced, problems };
}
