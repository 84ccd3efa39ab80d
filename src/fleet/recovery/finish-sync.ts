/** Records how a sync, or the undo of one, ended. git is asked, so this is right after a crash too. */
import * as z from 'zod';
import { toProblem } from '../../base/error.ts';
import { type Entry, historyOf, type Sync, shiftSchema } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { settleShift } from '../../worktree/shift.ts';
import { worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { defineStep } from '../remote-steps.ts';

export const settleAgent = defineStep({
  name: 'settle-shift',
  input: shiftSchema,
  output: z.boolean(),
  run: (ctx, agent, shift) => settleShift(worktreeOf(ctx, agent), agent.branch_name, shift, ctx.signal),
});

/** Brings the history up to date for an agent in the phase `syncing`, and returns the changes to its record. */
export async function finishSync(ctx: Context, agent: Agent, entry: Entry): Promise<Partial<Agent>> {
  const own = (entry.syncs ?? []).filter(({ agent_id }) => agent_id === agent.id);
  // With `--resolve` an agent may have two syncs in one entry. They are undone from the last to the first.
  const sync = entry.undoing ? own.find(({ undoing }) => undoing) : own.at(-1);
  const shift = entry.undoing ? sync?.undoing : sync;
  if (!sync || !shift) return {};
  const replaceBy = (...syncs: Sync[]) =>
    historyOf(ctx.paths, agent.git_dir).amend(entry.id, (stored) => {
      stored.syncs = stored.syncs?.flatMap((each) => (each.ref === sync.ref ? syncs : each));
    });

  // A failure must not keep the agent in this phase, or a lost host or worktree would stop even a kill.
  const isMade = await settleAgent(ctx, agent, shift).catch((error) => {
    ctx.signal.throwIfAborted();
    const { message } = toProblem(error);
    ctx.warn(`${agent.name}'s sync was cut short. ${message} Its work from before that is in ${sync.ref}`);
    return undefined;
  });
  if (isMade === undefined) return {};
  if (entry.undoing) {
    replaceBy({ ...sync, is_undone: isMade });
    return isMade ? sync.start_before : {};
  }
  if (!isMade) replaceBy();
  return isMade ? sync.start_after : {};
}
