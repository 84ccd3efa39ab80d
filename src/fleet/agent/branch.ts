/** Follows an agent that has renamed the branch in its record, or has switched to another. */
import * as z from 'zod';
import { readReflog } from '../../git/reflog.ts';
import { branchRef } from '../../git/refs.ts';
import { branchAt } from '../../git/worktrees.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { defineStep, nothing } from '../remote-steps.ts';
import { findWorktree } from './locations.ts';

async function otherBranchHere(ctx: Context, agent: Agent): Promise<string | undefined> {
  const worktree = findWorktree(ctx, agent);
  const branch = worktree && (await branchAt(worktree));
  return branch === agent.branch_name ? undefined : branch;
}

/** The branch that the agent's worktree is on, if that is not the one in its record. */
export const readOtherBranch = defineStep({
  name: 'other-branch',
  input: nothing,
  output: z.string().optional(),
  ifGone: () => undefined,
  run: otherBranchHere,
});

/**
 * Records the new name of a local agent's branch. Someone chose that name, so the branch is no longer muster's to
 * rewrite or delete, and nor is a later one that takes the old name. The caller holds the agent's lock.
 */
export async function followRename(ctx: Context, agent: Agent): Promise<Agent> {
  // A worktree that can't be read must not keep a command from repairing or removing it.
  const branch = await otherBranchHere(ctx, agent).catch(() => undefined);
  if (!branch) return agent;
  const moves = await readReflog({ cwd: agent.worktree_path, env: ctx.env }, branchRef(branch));
  const renaming = `Branch: renamed ${branchRef(agent.branch_name)} to `;
  if (!moves.some(({ message }) => message.startsWith(renaming))) return agent;
  const [renamed = agent] = await patchAgents(ctx.paths, [agent], {
    branch_name: branch,
    keeps_branch: true,
  });
  return renamed;
}
