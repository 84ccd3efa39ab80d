/** Finds an agent's worktree even when it is damaged, so that what is left of it can be saved. */

import path from 'node:path';
import { listIfExists, lstatIfExists, makePrivateDir, writeAtomic } from '../../base/files.ts';
import { findAdminDir } from '../../git/worktrees.ts';
import type { Agent } from '../../state/record.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { inSandboxOf } from './in-sandbox.ts';
import { findWorktree, metadataFile } from './locations.ts';

/** A worktree in which git can't find the admin folder by itself, and is told where that is. */
function directedWorktree(ctx: Context, agent: Agent, cwd: string, adminDir: string): Worktree {
  return inSandboxOf(ctx, agent, {
    cwd,
    env: { ...ctx.env, GIT_DIR: adminDir, GIT_WORK_TREE: cwd },
    adminDir,
    scratchDir: metadataFile(ctx, agent, 'git'),
    checkout: agent.checkout,
    copied: agent.copied ?? [],
    setupRecordDir: ctx.paths.agent(agent.id),
  });
}

/**
 * Like `findWorktree`, but also finds a worktree whose `.git` the agent replaced by running `git init`. That new
 * repository is then one more thing to keep.
 */
export function findOwnWorktree(ctx: Context, agent: Agent): Worktree | undefined {
  const intact = findWorktree(ctx, agent);
  if (intact || agent.host) return intact;
  const folder = agent.worktree_path;
  const adminDir =
    lstatIfExists(path.join(folder, '.git'))?.isDirectory() && findAdminDir(agent.git_dir, folder);
  return adminDir ? directedWorktree(ctx, agent, folder, adminDir) : undefined;
}

/** Makes an empty stand-in for a worktree whose folder was deleted, so that its remaining git state can be read. */
export function standInWorktree(ctx: Context, agent: Agent): Worktree | undefined {
  const adminDir = findAdminDir(agent.git_dir, agent.worktree_path);
  if (!adminDir || listIfExists(agent.worktree_path).length > 0) return undefined;
  const folder = metadataFile(ctx, agent, 'git/stand-in');
  makePrivateDir(folder);
  // A sandbox goes by this file to put the private admin folder in the real one's place.
  if (agent.sandbox) writeAtomic(path.join(folder, '.git'), `gitdir: ${adminDir}\n`);
  return directedWorktree(ctx, agent, folder, adminDir);
}
