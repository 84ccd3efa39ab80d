/** Finishes or rolls back what a command set out to do to an agent. git is the truth about how far it got. */
import fs from 'node:fs';
import path from 'node:path';
import { branchRef } from '../../git/refs.ts';
import { type Entry, historyOf } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { waitForMove } from '../../worktree/move-branch.ts';
import { repositoryOf } from '../agent/locations.ts';
import { findOwnWorktree } from '../agent/own-worktree.ts';
import type { Context } from '../context.ts';
import { logStart } from '../journal/journal.ts';
import { isOnBranch, rewind, wereTakenBack } from '../journal/landing-outcome.ts';
import { discardIfUnused } from '../removal/keep.ts';
import { deleteAgents } from '../removal/remove.ts';
import { finishSync } from './finish-sync.ts';

/**
 * Says whether the worktree is complete, in which case someone may have worked in it since. git writes the index
 * last.
 */
function isWhole(ctx: Context, agent: Agent): boolean {
  // A remote worktree counts as complete, because its host may not answer and nothing is deleted on a guess. `resume`
  // and `kill` deal with whatever is there.
  if (agent.host) return true;
  const worktree = findOwnWorktree(ctx, agent);
  return worktree !== undefined && fs.existsSync(path.join(worktree.adminDir, 'index'));
}

/**
 * The caller must hold the agent's lock. Returns a list of the agent's new record, which is empty if it was removed.
 */
export async function finishInterrupted(ctx: Context, agent: Agent): Promise<Agent[]> {
  if (agent.phase === 'live') return [agent];
  const history = historyOf(ctx.paths, agent.git_dir);
  const entry = agent.operation === undefined ? undefined : history.read(agent.operation);
  const retract = (change: (entry: Entry) => unknown) => entry && history.amend(entry.id, change);
  const keep = (patch: Partial<Agent> = {}) =>
    patchAgents(ctx.paths, [agent], { ...patch, phase: 'live', operation: undefined });

  if (agent.phase === 'syncing') return keep(entry && (await finishSync(ctx, agent, entry)));

  if (agent.phase === 'landing' && entry?.undoing) {
    const isUndone = await wereTakenBack(repositoryOf(ctx, agent), entry.landings, ctx.signal);
    return keep(isUndone ? rewind(agent, entry.landings) : {});
  }

  if (agent.phase === 'landing') {
    const landing = entry?.landings.findLast(({ agent_id }) => agent_id === agent.id);
    if (!landing) return keep();
    const { branch, before, commit, head, is_partial } = landing;
    const repository = repositoryOf(ctx, agent);
    await waitForMove(repository, { branch, from: before, to: commit }, ctx.signal);
    if (await isOnBranch(repository, landing)) {
      return keep({
        landing: { branch, commit, head, is_partial },
        base_commit: head,
        base_ref: branchRef(branch),
      });
    }
    retract((stored) =>
      Object.assign(stored, { landings: stored.landings.filter((each) => each.commit !== commit) }),
    );
    return keep();
  }

  const removal = entry?.removals.find((each) => each.agent.id === agent.id);
  if (agent.phase === 'removing' && (!removal || isWhole(ctx, agent))) {
    retract((stored) =>
      Object.assign(stored, { removals: stored.removals.filter((each) => each.agent.id !== agent.id) }),
    );
    discardIfUnused(ctx, agent, removal?.saved?.kept);
    return keep();
  }
  if (isWhole(ctx, agent)) {
    if (agent.phase === 'starting') logStart(ctx, agent);
    return keep();
  }
  const tip = removal ? (removal.saved?.tip ?? removal.saved?.head) : agent.base_commit;
  // A restore has at most a part of the archived metadata and kept files, which must not replace the whole.
  const keepsMetadata = agent.phase === 'removing';
  await deleteAgents(ctx, [
    { agent, tip, keepsMetadata, kept: keepsMetadata ? removal?.saved?.kept : undefined },
  ]);
  return [];
}
