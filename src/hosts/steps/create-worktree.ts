/**
 * Creates an agent's worktree on its host: when it starts, and again from its last snapshot if that worktree
 * is lost.
 */

import pLimit from 'p-limit';
import * as z from 'zod';
import { endingSchema, readFinalEnding, storeFinalEnding } from '../../agents/stored-ending.ts';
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
import { findWholePrompt } from '../../state/long-prompts.ts';
import { type Agent, agentSchema } from '../../state/record.ts';
import { patchAgents, readAgents } from '../../state/store.ts';
import { machineOf } from '../machines/find-machine.ts';
import { isGone } from '../machines/machine.ts';
import { linkTo } from '../transport/link.ts';
import type { Step } from '../transport/stream.ts';
import { discardKeptInTransit, sendKept } from './kept.ts';
import { mirrorFor, mirrorKey } from './mirror.ts';
import { filesSchema, lastFetched, lastKnown, snapshotRef } from './snapshots.ts';

/**
 * Only a few are created at once, because each pod costs this machine several kubectl processes while it
 * starts.
 */
const creating = pLimit(8);

/** The only fields of an agent's record that its host is sent. */
const sentRecordSchema = z.object(agentSchema.shape).pick({
  id: true,
  name: true,
  session: true,
  batch: true,
  branch_name: true,
  branch_from: true,
  prompt: true,
  prompt_digest: true,
  prompted: true,
  model: true,
  program: true,
  base_commit: true,
  base_ref: true,
  created_at: true,
  updated_at: true,
});

/** The host is sent the whole prompt. If that is lost, the host's record too says that it holds only the start. */
function recordToSend(ctx: Context, agent: Agent): z.infer<typeof sentRecordSchema> {
  const prompt = findWholePrompt(ctx.paths, agent);
  return sentRecordSchema.parse(
    prompt === undefined ? agent : { ...agent, prompt, prompt_digest: undefined },
  );
}

const createInput = z.object({
  agent: sentRecordSchema,
  mirror: z.string(),
  files: filesSchema,
  ending: endingSchema.optional(),
});

/**
 * Records the agent on the host and creates its worktree, unless it is there already. Gives the worktree's
 * path.
 */
export const CREATE_WORKTREE: Step<z.infer<typeof createInput>, string> = {
  name: 'create-worktree',
  input: createInput,
  output: z.string().startsWith('/'),
  run: (ctx, { agent, mirror, files, ending }) =>
    withLock(agentLock(ctx.paths, agent.id), async () => {
      const known = readAgents(ctx.paths).find(({ id }) => id === agent.id);
      if (known?.phase === 'live') {
        discardKeptInTransit(ctx, known);
        return known.worktree_path;
      }
      const tip = files.tip ?? files.head;
      // An earlier attempt was cut short. Nothing has run in its worktree, so that can be deleted.
      if (known) await deleteAgents(ctx, [{ agent: known, tip }]);
      const home = { git_dir: mirror, checkout: mirror };
      const repository = repositoryOf(ctx, home);
      // This lets `git diff main` work on the host. It may fail, because another agent may be setting the
      // same ref.
      if (agent.base_ref)
        await tryGit(repository, ['update-ref', '--end-of-options', agent.base_ref, agent.base_commit]);
      const record = await withAllocator(ctx, { ...repository, gitDir: mirror }, async (allocator) =>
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
      makePrivateDir(ctx.paths.agent(record.id));
      await restoreWorktree(ctx, record, { ...files, ref: '', unlanded: true }, undefined);
      if (ending) storeFinalEnding(ctx.paths.agent(record.id), ending);
      await patchAgents(ctx.paths, [record], { phase: 'live' });
      return record.worktree_path;
    }),
};

/** Sends the agent's last snapshot, or else its base commit, to its machine, and creates its worktree there. */
export function createRemoteWorktree(ctx: Context, stored: Agent): Promise<Agent> {
  const agent = { ...stored, mirror: mirrorKey(stored) };
  return creating(async () => {
    const machine = machineOf(ctx, agent);
    await machine.provide(ctx);
    const mirror = await mirrorFor(ctx, agent);
    const { files } = await lastKnown(ctx, agent);
    for (const commit of new Set([agent.base_commit, files.commit])) await mirror.sendCommit(commit);
    // Before any snapshot, the ref keeps a base that no branch has, and marks the repository as this agent's.
    if (!lastFetched(ctx, agent))
      await changeRefs(repositoryOf(ctx, agent), [{ ref: snapshotRef(agent), to: files.commit }], 'start');
    const kept = await sendKept(ctx, agent, mirror.path, files.kept);
    const ending = readFinalEnding(ctx.paths.agent(agent.id));
    const input = { agent: recordToSend(ctx, agent), mirror: mirror.path, files, ending };
    const worktree_path = await linkTo(machine).ask(ctx, CREATE_WORKTREE, input);
    await patchAgents(ctx.paths, [agent], { worktree_path, mirror: agent.mirror });
    if (kept) discardKept(ctx, kept);
    return { ...agent, worktree_path };
  });
}

/**
 * Runs an action that needs the agent's worktree. If that turns out to be gone, the action has done nothing,
 * so the worktree is created again and the action repeated.
 */
export async function withRemoteWorktree<T>(
  ctx: Context,
  agent: Agent,
  action: () => Promise<T>,
): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (!isGone(error)) throw error;
    ctx.progress(`Bringing ${agent.name} back on ${agent.host?.name}`);
    await createRemoteWorktree(ctx, agent);
    return action();
  }
}

/**
 * Runs an action that reads the agent's files. Files on a volume may be newer than the last snapshot, so a
 * lost pod is replaced in order to read them.
 */
export const withRemoteFiles = <T>(ctx: Context, agent: Agent, action: () => Promise<T>) =>
  machineOf(ctx, agent).hasVolume ? withRemoteWorktree(ctx, agent, action) : action();
