/** Saving and removing an agent on a host, and bringing it back. */
import fs from 'node:fs';
import { MusterError, toProblem } from '../../base/error.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import { savedRef } from '../../fleet/journal/snapshot-refs.ts';
import { checkRemovable } from '../../fleet/kill/kill.ts';
import type { Elsewhere } from '../../fleet/remote-steps.ts';
import { failToKeep, openKept } from '../../fleet/removal/keep.ts';
import { deleteAgents } from '../../fleet/removal/remove.ts';
import { isUnlanded } from '../../fleet/removal/snapshot.ts';
import { endSessions } from '../../fleet/session/end-processes.ts';
import { tearDown } from '../../fleet/workspace/teardown.ts';
import { branchRef, changeRefs, listRefs, resolveCommit, treeOf } from '../../git/refs.ts';
import type { Kept } from '../../state/history.ts';
import { type Agent, timestamp } from '../../state/record.ts';
import { writeManifest } from '../../worktree/kept/manifest.ts';
import { machineOf } from '../machines/find-machine.ts';
import { AbsentError, unlessGone } from '../machines/machine.ts';
import { place, reading } from './create-worktree.ts';
import { discardKeptInTransit, fetchKept, KEEP } from './kept.ts';
import { transitRefs } from './mirror.ts';
import { configuredStep, done, nothing, twinStep } from './remote-record.ts';
import {
  describeLast,
  dropSnapshot,
  fetchSnapshot,
  fetchWithin,
  keepSnapshot,
  lastKnown,
} from './snapshots.ts';

const CHECK_REMOVABLE = twinStep({
  name: 'check-removable',
  input: nothing,
  output: nothing,
  run: (ctx, twin) => done(checkRemovable(ctx, twin)),
});

const TEARDOWN = configuredStep({
  name: 'teardown',
  input: nothing,
  output: nothing,
  run: (ctx, twin, _, config) => done(tearDown(ctx, twin, config)),
});

const REMOVE = twinStep({
  name: 'remove',
  input: nothing,
  output: nothing,
  async run(ctx, twin) {
    const repository = repositoryOf(ctx, twin);
    await endSessions(ctx, [twin]);
    await deleteAgents(ctx, [
      { agent: twin, tip: await resolveCommit(repository, branchRef(twin.branch_name)), keepsMetadata: true },
    ]);
    discardKeptInTransit(ctx, twin);
    const refs = [...(await listRefs(repository, transitRefs(twin.id))).keys()];
    return done(
      changeRefs(
        repository,
        refs.map((ref) => ({ ref, to: null })),
        'kill',
      ),
    );
  },
});

export const REMOVAL_STEPS = [CHECK_REMOVABLE, KEEP, TEARDOWN, REMOVE];

const FORCED_SAVE_MS = 60_000;

/** The agents whose last work this process has saved. Only theirs may be deleted on a host. */
const saved = new Set<string>();

/** What is on a volume is not gone with its pod, and must be read before it is deleted. */
const unlessLost = (ctx: Context, agent: Agent) => (error: unknown) =>
  machineOf(ctx, agent).hasVolume ? Promise.reject(error) : unlessGone(error);

/** If this fails, the agent's files stay on its host. */
async function keepFromHost(ctx: Context, agent: Agent, force: boolean): Promise<Kept | undefined> {
  try {
    const last = await lastKnown(ctx, agent);
    const kept = await fetchKept(ctx, agent, last.files.commit);
    // If this command dies once the host's files are gone, `resume` takes the kept ones back with the snapshot.
    if (kept) await keepSnapshot(ctx, agent, { ...last, files: { ...last.files, kept } });
    return kept;
  } catch (error) {
    saved.delete(agent.id);
    return failToKeep(ctx, agent, error, force);
  }
}

/** An agent that `undo` could not take to its host still has its kept folder here. Its time there starts afresh. */
function keptSinceUndo(ctx: Context, agent: Agent, kept: Kept | undefined): Kept | undefined {
  const waiting = openKept(ctx, agent.git_dir, kept);
  if (waiting) writeManifest(waiting.folder, waiting.manifest);
  return waiting && kept;
}

export const removal = {
  async checkRemovable(ctx, agent) {
    await reading(ctx, agent, () => CHECK_REMOVABLE.ask(ctx, agent, null))
      .catch(unlessLost(ctx, agent))
      .catch((error) => {
        if (!(error instanceof AbsentError)) throw error;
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
    let isThere = false;
    try {
      const last = { isLast: true };
      const fetch = () =>
        force ? fetchWithin(ctx, agent, FORCED_SAVE_MS, last) : fetchSnapshot(ctx, agent, last);
      const fetched = await reading(ctx, agent, fetch).catch(unlessLost(ctx, agent));
      if (!fetched)
        ctx.warn(`${agent.name} is no longer on ${agent.host?.name}, and ${describeLast(ctx, agent)}.`);
      isThere = fetched !== undefined;
      saved.add(agent.id);
    } catch (error) {
      saved.delete(agent.id);
      if (!force || ctx.signal.aborted) throw error;
      ctx.warn(
        `${agent.name}'s newest work wasn't saved, and ${describeLast(ctx, agent)}. ${toProblem(error).message}`,
      );
    }
    if (!fs.existsSync(agent.git_dir)) return undefined;
    const { files } = await lastKnown(ctx, agent);
    return {
      ...files,
      kept: isThere ? await keepFromHost(ctx, agent, force) : keptSinceUndo(ctx, agent, files.kept),
      ref: savedRef(agent.name),
      unlanded: await isUnlanded(repositoryOf(ctx, agent), agent, files.commit),
    };
  },

  async teardown(ctx, agent, config) {
    if (saved.has(agent.id)) await TEARDOWN.ask(ctx, agent, null, config).catch(unlessGone);
  },

  async deleteRemoteFiles(outer, agent) {
    // An interrupted start is rolled back too.
    const ctx = { ...outer, signal: new AbortController().signal };
    const left = (why: string) =>
      ctx.warn(`${agent.name} is left on ${agent.host?.name}, where muster doctor finds it. ${why}`.trim());
    const remove = async () =>
      (machineOf(ctx, agent).release ?? (() => REMOVE.ask(ctx, agent, null).catch(unlessGone)))();
    if (saved.delete(agent.id)) await remove().catch((error) => left(toProblem(error).message));
    // It has no work, and may have nothing there at all.
    else if (agent.phase === 'starting') await remove().catch(() => {});
    else left('');
    // A kill has given the snapshot a ref of its own by now.
    await dropSnapshot(ctx, agent).catch(() => {});
  },

  async restoreWorktree(ctx, agent, files) {
    await keepSnapshot(ctx, agent, {
      files,
      tree: await treeOf(repositoryOf(ctx, agent), files.commit),
      at: timestamp(),
    });
    return place(ctx, agent).catch((error) => {
      ctx.warn(
        `${agent.name}'s work is here, and muster resume will take it to its host. ${toProblem(error).message}`,
      );
      return agent;
    });
  },
} satisfies Partial<Elsewhere>;
