/** Saving and removing an agent on a host, and bringing it back. */

import fs from 'node:fs';
import { MusterError, toProblem } from '../../base/error.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import type { Context, Hosts } from '../../fleet/context.ts';
import { savedRef } from '../../fleet/journal/snapshot-refs.ts';
import { checkRemovable } from '../../fleet/kill/kill.ts';
import { defineStep, nothing } from '../../fleet/remote-steps.ts';
import { failToKeep, openKept } from '../../fleet/removal/keep.ts';
import { deleteAgents } from '../../fleet/removal/remove.ts';
import { isUnlanded } from '../../fleet/removal/snapshot.ts';
import { endSessions } from '../../fleet/session/end-processes.ts';
import { withArchivedMetadata } from '../../fleet/undo/restore-agent.ts';
import { tearDown } from '../../fleet/workspace/teardown.ts';
import { branchRef, changeRefs, listRefs, resolveCommit, treeOf } from '../../git/refs.ts';
import type { Kept } from '../../state/history.ts';
import { type Agent, timestamp } from '../../state/record.ts';
import { writeManifest } from '../../worktree/kept/manifest.ts';
import { machineOf } from '../machines/find-machine.ts';
import { NoAnswerError, unlessGone } from '../machines/machine.ts';
import { defineConfiguredStep } from './agent-step.ts';
import { createRemoteWorktree, withRemoteFiles } from './create-worktree.ts';
import { discardKeptInTransit, fetchKept } from './kept.ts';
import { transitRefs } from './mirror.ts';
import {
  describeLast,
  dropSnapshot,
  fetchSnapshot,
  fetchWithin,
  keepSnapshot,
  lastKnown,
} from './snapshots.ts';

const checkRemovableOnHost = defineStep({
  name: 'check-removable',
  input: nothing,
  output: nothing,
  run: checkRemovable,
});

const tearDownOnHost = defineConfiguredStep({
  name: 'teardown',
  input: nothing,
  output: nothing,
  run: (ctx, agent, _, config) => tearDown(ctx, agent, config),
});

const removeOnHost = defineStep({
  name: 'remove',
  input: nothing,
  output: nothing,
  async run(ctx, agent) {
    const repository = repositoryOf(ctx, agent);
    await endSessions(ctx, [agent]);
    await deleteAgents(ctx, [
      {
        agent: agent,
        tip: await resolveCommit(repository, branchRef(agent.branch_name)),
        keepsMetadata: true,
      },
    ]);
    discardKeptInTransit(ctx, agent);
    const refs = [...(await listRefs(repository, transitRefs(agent.id))).keys()];
    await changeRefs(
      repository,
      refs.map((ref) => ({ ref, to: null })),
      'kill',
    );
  },
});

export const REMOVAL_STEPS = [checkRemovableOnHost, tearDownOnHost, removeOnHost];

const FORCED_SAVE_MS = 60_000;

/**
 * A `catch` handler like `unlessGone`, except that files on a volume outlast their pod, and must be read
 * before they are deleted.
 */
const unlessLost = (ctx: Context, agent: Agent) => (error: unknown) =>
  machineOf(ctx, agent).hasVolume ? Promise.reject(error) : unlessGone(error);

/** Fetches the files that the agent's last snapshot can't hold, and notes them beside that snapshot. */
async function keepFromHost(ctx: Context, agent: Agent): Promise<Kept | undefined> {
  const last = await lastKnown(ctx, agent);
  const kept = await fetchKept(ctx, agent, last.files.commit);
  // If this command dies once the host's files are gone, `resume` takes the kept ones back with the snapshot.
  if (kept) await keepSnapshot(ctx, agent, { ...last, files: { ...last.files, kept } });
  return kept;
}

/**
 * Ends the agent's processes and fetches its final snapshot. The result is `lost` if the host no longer has the
 * agent, and `failed` if the host may have newer work than was fetched, which only `force` allows.
 */
async function fetchFinalSnapshot(
  ctx: Context,
  agent: Agent,
  force: boolean,
): Promise<'fetched' | 'lost' | 'failed'> {
  const last = { isLast: true };
  const fetch = () =>
    force ? fetchWithin(ctx, agent, FORCED_SAVE_MS, last) : fetchSnapshot(ctx, agent, last);
  try {
    if (await withRemoteFiles(ctx, agent, fetch).catch(unlessLost(ctx, agent))) return 'fetched';
    ctx.warn(`${agent.name} is no longer on ${agent.host?.name}, and ${describeLast(ctx, agent)}.`);
    return 'lost';
  } catch (error) {
    if (!force || ctx.signal.aborted) throw error;
    ctx.warn(
      `${agent.name}'s newest work wasn't saved, and ${describeLast(ctx, agent)}. ${toProblem(error).message}`,
    );
    return 'failed';
  }
}

/**
 * If `undo` could not take an agent to its host, its kept folder is still here. This restarts that folder's
 * `keepDays`.
 */
function keptSinceUndo(ctx: Context, agent: Agent, kept: Kept | undefined): Kept | undefined {
  const waiting = openKept(ctx, agent.git_dir, kept);
  if (waiting) writeManifest(waiting.folder, waiting.manifest);
  return waiting && kept;
}

export const removal = {
  async checkRemovable(ctx, agent) {
    await withRemoteFiles(ctx, agent, () => checkRemovableOnHost(ctx, agent))
      .catch(unlessLost(ctx, agent))
      .catch((error) => {
        if (!(error instanceof NoAnswerError)) throw error;
        throw new MusterError(
          error.kind,
          `${agent.name} was not removed, since its work can't be saved. ${error.message}`,
          {
            hint: `try again later, or forget it (${describeLast(ctx, agent)}): muster kill ${agent.name} --force`,
          },
        );
      });
  },

  async save(ctx, agent, force) {
    const outcome = await fetchFinalSnapshot(ctx, agent, force);
    if (!fs.existsSync(agent.git_dir)) return { saved: undefined, leavesWorkOnHost: true };
    const { files } = await lastKnown(ctx, agent);
    const unlanded = await isUnlanded(repositoryOf(ctx, agent), agent, files.commit);
    const saved = { ...files, ref: savedRef(agent.name), unlanded };
    if (outcome !== 'fetched') {
      const kept = keptSinceUndo(ctx, agent, files.kept);
      return { saved: { ...saved, kept }, leavesWorkOnHost: outcome === 'failed' };
    }
    return keepFromHost(ctx, agent).then(
      (kept) => ({ saved: { ...saved, kept }, leavesWorkOnHost: false }),
      (error) => ({
        saved: { ...saved, kept: failToKeep(ctx, agent, error, force) },
        leavesWorkOnHost: true,
      }),
    );
  },

  tearDown: (ctx, agent, config) => tearDownOnHost(ctx, agent, undefined, config).catch(unlessGone),

  async deleteRemoteFiles(outer, agent, fullSnapshot) {
    // The caller's signal is ignored, because a start that was interrupted must still be rolled back.
    const ctx = { ...outer, signal: new AbortController().signal };
    const left = (why: string) =>
      ctx.warn(`${agent.name} is left on ${agent.host?.name}, where muster doctor finds it. ${why}`.trim());
    const remove = async () =>
      (machineOf(ctx, agent).release ?? (() => removeOnHost(ctx, agent).catch(unlessGone)))();
    if (fullSnapshot) await remove().catch((error) => left(toProblem(error).message));
    // An agent that failed to start has no work, and may have nothing on the host at all.
    else if (agent.phase === 'starting') await remove().catch(() => {});
    else left('');
    // A kill has given the snapshot a ref of its own by now.
    await dropSnapshot(ctx, agent).catch(() => {});
  },

  async restoreWorktree(ctx, agent, files) {
    const tree = await treeOf(repositoryOf(ctx, agent), files.commit);
    await withArchivedMetadata(ctx, agent, () => keepSnapshot(ctx, agent, { files, tree, at: timestamp() }));
    return createRemoteWorktree(ctx, agent).catch((error) => {
      ctx.warn(
        `${agent.name}'s work is here, and muster resume will take it to its host. ${toProblem(error).message}`,
      );
      return agent;
    });
  },
} satisfies Partial<Hosts>;
