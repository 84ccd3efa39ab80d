/**
 * This folder saves agents and then deletes them, for `kill`, `prune` and the rollback of a failed start. This file
 * does the deleting. Each step can be repeated, so a command that died halfway can be finished.
 */

import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { listIfExists, makePrivateDir, removeAll } from '../../base/files.ts';
import { branchRef, changeRefs, listRefs } from '../../git/refs.ts';
import { adminDirOf, findAdminDir, listCheckouts } from '../../git/worktrees.ts';
import { isArchived } from '../../state/agent-files.ts';
import type { Kept, Saved } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { forgetAgents } from '../../state/store.ts';
import { moveAside, sortOut } from '../../worktree/kept/set-aside.ts';
import { emptyTrash, moveToTrash } from '../../worktree/trash.ts';
import { registrationOf } from '../../worktree/worktree.ts';
import { groupByRepository, repositoryOf } from '../agent/locations.ts';
import { findOwnWorktree } from '../agent/own-worktree.ts';
import { withWorktreeList } from '../agent/worktree-list.ts';
import type { Context } from '../context.ts';
import { isLocal } from '../remote-steps.ts';
import { unmarkSandboxed } from './hand-back.ts';
import { keptFolder } from './keep.ts';

/** The branch is deleted only if it is still at `tip`, which the caller knows to be safe elsewhere. */
type Deletion = {
  agent: Agent;
  tip: string | undefined;
  keepsMetadata?: boolean;
  /** The kept folder that has been prepared for the worktree's files. */
  kept?: Kept | undefined;
  /** The snapshot that holds all of the agent's work. Without it, a remote agent's files stay on its host. */
  fullSnapshot?: Saved | undefined;
};

declare module '../context.ts' {
  interface Hosts {
    /** Deletes what the agent has on its host, if that loses no work. It never rejects, but warns of what stays. */
    deleteRemoteFiles(ctx: Context, agent: Agent, fullSnapshot: Saved | undefined): Promise<void>;
  }
}

/** Returns the worktree's admin folder, but only if the folder at the agent's path is muster's to delete. */
function ownAdminDir(ctx: Context, { agent, kept }: Deletion): string | undefined {
  // A restore that was cut short may have been in the middle of replacing `.git`.
  if (agent.phase === 'restoring') return findAdminDir(agent.git_dir, agent.worktree_path);
  // If the agent replaced `.git` with a repository of its own, the worktree is deleted only when that is being kept.
  const worktree = kept && findOwnWorktree(ctx, agent);
  return worktree ? registrationOf(worktree) : adminDirOf(agent.git_dir, agent.worktree_path);
}

function removeWorktree(ctx: Context, item: Deletion): (string | undefined)[] {
  const { id, git_dir, worktree_path, keeps_worktree } = item.agent;
  if (keeps_worktree) {
    const adopted = adminDirOf(git_dir, worktree_path);
    if (adopted) unmarkSandboxed(adopted);
    return [];
  }
  const adminDir = ownAdminDir(ctx, item);
  const kept = item.kept && keptFolder(ctx, git_dir, item.kept);
  if (adminDir && kept) moveAside(worktree_path, kept);
  const unwanted = kept && moveToTrash(ctx.paths.trash, sortOut(kept));
  const trashed = adminDir && moveToTrash(ctx.paths.trash, worktree_path);
  // Any other folder at this path is not muster's to delete, unless it is empty.
  ignoring(['ENOENT', 'ENOTEMPTY', 'ENOTDIR'], () => fs.rmdirSync(worktree_path));
  const registration =
    adminDir ?? (fs.existsSync(worktree_path) ? undefined : findAdminDir(git_dir, worktree_path));
  // The registration is moved away before it is deleted. git fails on a half-deleted one, and nothing would tell
  // whose it was.
  const aside = path.join(git_dir, `muster-removed-${id}`);
  removeAll(aside);
  if (registration) fs.renameSync(registration, aside);
  removeAll(aside);
  return [trashed, unwanted];
}

async function removeFromRepository(
  ctx: Context,
  group: [Deletion, ...Deletion[]],
): Promise<(string | undefined)[]> {
  const [{ agent: first }] = group;
  if (!fs.existsSync(first.git_dir)) return [];
  const repository = repositoryOf(ctx, first);
  return withWorktreeList(ctx, first.git_dir, async () => {
    const trashed = group.flatMap((item) => removeWorktree(ctx, item));
    const [refs, checkouts] = await Promise.all([
      listRefs(repository, 'refs/heads'),
      listCheckouts(repository),
    ]);
    const deletions = group.flatMap(({ agent, tip }) => {
      const ref = branchRef(agent.branch_name);
      if (!refs.has(ref) || tip === undefined || agent.keeps_branch) return [];
      if (refs.get(ref) === tip && !checkouts.some(({ branch }) => branch === agent.branch_name))
        return [{ ref, from: tip, to: null }];
      ctx.warn(`The branch ${agent.branch_name} is left in place: it is in use elsewhere.`);
      return [];
    });
    await changeRefs(repository, deletions, 'kill');
    return trashed;
  });
}

function archiveMetadata(ctx: Context, agent: Agent): void {
  const from = ctx.paths.agent(agent.id);
  const to = ctx.paths.archive(agent.git_dir, agent.id);
  makePrivateDir(to);
  for (const name of listIfExists(from).filter(isArchived)) {
    removeAll(path.join(to, name));
    fs.renameSync(path.join(from, name), path.join(to, name));
  }
}

/** Removes worktrees, branches, records and metadata. The caller has saved whatever was worth saving. */
export async function deleteAgents(ctx: Context, items: readonly Deletion[]): Promise<void> {
  if (items.length === 0) return;
  const trashed: (string | undefined)[] = [];
  await Promise.all(
    items.map(
      async ({ agent, fullSnapshot }) =>
        agent.host && (await ctx.hosts()).deleteRemoteFiles(ctx, agent, fullSnapshot),
    ),
  );
  for (const group of groupByRepository(
    items.filter(({ agent }) => isLocal(agent)),
    ({ agent }) => agent,
  ))
    trashed.push(...(await removeFromRepository(ctx, group)));
  for (const { agent, keepsMetadata } of items) {
    if (keepsMetadata) archiveMetadata(ctx, agent);
    trashed.push(moveToTrash(ctx.paths.trash, ctx.paths.agent(agent.id)));
    trashed.push(moveToTrash(ctx.paths.trash, ctx.paths.sandbox(agent.id)));
  }
  await forgetAgents(
    ctx.paths,
    items.map(({ agent }) => agent),
  );
  emptyTrash(ctx.env, ctx.paths.trash, trashed);
}
