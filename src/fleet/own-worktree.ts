import path from 'node:path';
import { lstatIfExists } from '../base/files.ts';
import { findAdminDir } from '../git/worktrees.ts';
import type { Agent } from '../state/record.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { Context } from './context.ts';
import { findWorktree, metadataFile } from './places.ts';

/**
 * `findWorktree` for saving and restoring. It also finds a worktree whose `.git` the agent replaced with a repository
 * of its own, by `git init`. git is then told which repository is meant, and the other is one more thing to keep.
 */
export function findOwnWorktree(ctx: Context, agent: Agent): Worktree | undefined {
  const intact = findWorktree(ctx, agent);
  if (intact || agent.host) return intact;
  const cwd = agent.worktree_path;
  const adminDir = lstatIfExists(path.join(cwd, '.git'))?.isDirectory() && findAdminDir(agent.git_dir, cwd);
  if (!adminDir) return undefined;
  return {
    cwd,
    env: { ...ctx.env, GIT_DIR: adminDir, GIT_WORK_TREE: cwd },
    adminDir,
    scratchDir: metadataFile(ctx, agent, 'git'),
    checkout: agent.checkout,
    copied: agent.copied ?? [],
    setupRecordDir: ctx.paths.agent(agent.id),
  };
}
