/** Puts a worktree in its sandbox, so that git and every other command that is given it as a place runs inside. */
import { findAdminDir } from '../../git/worktrees.ts';
import { privateGitOf } from '../../sandbox/private-git.ts';
import { confinement } from '../../sandbox/sandbox.ts';
import type { SandboxedWorkspace } from '../../sandbox/workspace.ts';
import type { Agent } from '../../state/record.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';

/** `branch` is the one branch of the repository that the sandbox may move. */
export function inSandbox(
  ctx: Context,
  worktree: Worktree,
  sandbox: Pick<SandboxedWorkspace, 'owner' | 'git_dir' | 'grants'>,
  branch?: string,
): Worktree {
  const workspace = { ...sandbox, folder: worktree.cwd, checkout: worktree.checkout };
  const limitMs = ctx.sandboxLimitMs;
  const privateGit = privateGitOf(ctx, workspace, { adminDir: worktree.adminDir, branch }, limitMs);
  const adminDir = privateGit.locate(worktree.adminDir);
  return { ...worktree, adminDir, privateGit, limitMs, confine: confinement(ctx, workspace) };
}

/** Returns the worktree as it is, unless the agent is sandboxed. */
export function inSandboxOf(ctx: Context, agent: Agent, worktree: Worktree): Worktree {
  const { id: owner, git_dir, sandbox: grants, branch_name } = agent;
  return grants ? inSandbox(ctx, worktree, { owner, git_dir, grants }, branch_name) : worktree;
}

/** Exchanges commits and refs with a sandboxed agent. This works even if its worktree's folder is gone. */
export async function exchangeWith(ctx: Context, agent: Agent): Promise<void> {
  const { id: owner, git_dir, checkout, worktree_path: folder, sandbox: grants, branch_name: branch } = agent;
  const adminDir = grants && !agent.host && findAdminDir(git_dir, folder);
  if (!grants || !adminDir) return;
  const workspace = { owner, folder, git_dir, checkout, grants };
  await privateGitOf(ctx, workspace, { adminDir, branch }, ctx.sandboxLimitMs).exchange();
}
