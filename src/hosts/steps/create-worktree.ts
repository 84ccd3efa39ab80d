/** Giving an agent its worktree on a host: at its start, and again from its last snapshot when that is gone. */

import pLimit from 'p-limit';
import * as z from 'zod';
import { makePrivateDir } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { withAllocator } from '../../fleet/agent/allocate.ts';
import { repositoryOf } from '../../fleet/agent/locations.ts';
import { worktreeRoot } from '../../fleet/agent/name-templates.ts';
import type { Context } from '../../fleet/context.ts';
import { discardKept } from '../../fleet/removal/keep.ts';
import { deleteAgents } from '../../fleet/removal/remove.ts';
import { restoreWorktree } from '../../fleet/undo/restore-agent.ts';
import { tryGit } from '../../git/git.ts';
import { changeRefs } from '../../git/refs.ts';
import { agentLock } from '../../state/locks.ts';
import { type Agent, agentSchema } from '../../state/record.ts';
import { patchAgents, readAgents } from '../../state/store.ts';
import { machineOf } from '../machines/find-machine.ts';
import { isGone } from '../machines/machine.ts';
import { linkTo } from '../transport/link.ts';
import type { Step } from '../transport/stream.ts';
import { discardKeptInTransit, sendKept } from './kept.ts';
import { mirrorFor, mirrorKey } from './mirror.ts';
import { filesSchema, lastFetched, lastKnown, snapshotRef } from './snapshots.ts';

/** Each pod costs this machine several kubectl processes while it starts. */
const placing = pLimit(8);

/** All of the record that a host is told. */
const travellingSchema = z.object(agentSchema.shape).pick({
  id: true,
  name: true,
  session: true,
  batch: true,
  branch_name: true,
  branch_from: true,
  prompt: true,
  prompted: true,
  model: true,
  program: true,
  base_commit: true,
  base_ref: true,
  created_at: true,
  updated_at: true,
});

const placeInput = z.object({ agent: travellingSchema, mirror: z.string(), files: filesSchema });

/** Gives the worktree's path. A twin that is there is left as it is. */
export const PLACE: Step<z.infer<typeof placeInput>, string> = {
  name: 'place',
  input: placeInput,
  output: z.string().startsWith('/'),
  run: (ctx, { agent, mirror, files }) =>
    withLock(agentLock(ctx.paths, agent.id), async () => {
      const known = readAgents(ctx.paths).find(({ id }) => id === agent.id);
      if (known?.phase === 'live') {
        discardKeptInTransit(ctx, known);
        return known.worktree_path;
      }
      const tip = files.tip ?? files.head;
      // Nothing has run in a worktree that was never finished.
      if (known) await deleteAgents(ctx, [{ agent: known, tip }]);
      const home = { git_dir: mirror, checkout: mirror };
      const repository = repositoryOf(ctx, home);
      // So that `git diff main` works there. Another agent may be setting it too.
      if (agent.base_ref)
        await tryGit(repository, ['update-ref', '--end-of-options', agent.base_ref, agent.base_commit]);
      const twin = await withAllocator(ctx, { ...repository, gitDir: mirror }, async (allocator) =>
        allocator.add({
          ...agent,
          ...home,
          git_repo: '',
          phase: 'restoring',
          session: allocator.session(agent.base_commit, agent.name, agent.session),
          branch_name: allocator.branch(agent.branch_name),
          worktree_path: allocator.folder(worktreeRoot(ctx, mirror, undefined), agent.branch_name),
        }),
      );
      makePrivateDir(ctx.paths.agent(twin.id));
      await restoreWorktree(ctx, twin, { ...files, ref: '', unlanded: true }, undefined);
      await patchAgents(ctx.paths, [twin], { phase: 'live' });
      return twin.worktree_path;
    }),
};

export function place(ctx: Context, unplaced: Agent): Promise<Agent> {
  const agent = { ...unplaced, mirror: mirrorKey(unplaced) };
  return placing(async () => {
    const machine = machineOf(ctx, agent);
    await machine.provide(ctx);
    const [mirror, { files }] = [await mirrorFor(ctx, agent), await lastKnown(ctx, agent)];
    for (const commit of new Set([agent.base_commit, files.commit])) await mirror.give(commit);
    // Before any snapshot, the ref keeps a base that no branch has, and marks the repository as this agent's.
    if (!lastFetched(ctx, agent))
      await changeRefs(repositoryOf(ctx, agent), [{ ref: snapshotRef(agent), to: files.commit }], 'start');
    const kept = await sendKept(ctx, agent, mirror.path, files.kept);
    const input = { agent: travellingSchema.parse(agent), mirror: mirror.path, files };
    const worktree_path = await linkTo(ctx, machine).ask(ctx, PLACE, input);
    await patchAgents(ctx.paths, [agent], { worktree_path, mirror: agent.mirror });
    if (kept) discardKept(ctx, kept);
    return { ...agent, worktree_path };
  });
}

/** For what needs the agent's machine. If that is known to be gone, then nothing was done, and it is made again. */
export async function whenPlaced<T>(ctx: Context, agent: Agent, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (!isGone(error)) throw error;
    ctx.progress(`Bringing ${agent.name} back on ${agent.host?.name}`);
    await place(ctx, agent);
    return action();
  }
}

/** For what reads an agent's files. Those on a volume may be newer than the last snapshot, and it takes a pod to read them. */
export const reading = <T>(ctx: Context, agent: Agent, action: () => Promise<T>) =>
  machineOf(ctx, agent).hasVolume ? whenPlaced(ctx, agent, action) : action();
