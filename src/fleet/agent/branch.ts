/** Follows an agent that has renamed the branch in its record, or has switched to another. */
import * as z from 'zod';
import { branchesRenamedFrom } from '../../git/reflog.ts';
import { branchRef, resolveCommit } from '../../git/refs.ts';
import { branchAt } from '../../git/worktrees.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { defineStep, nothing } from '../remote-steps.ts';
import { findWorktree, repositoryOf } from './locations.ts';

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

async function findNewName(ctx: Context, agent: Agent): Promise<string | undefined> {
  const { branch_name: former, created_at } = agent;
  const worktree = findWorktree(ctx, agent);
  const current = worktree && (await branchAt(worktree));
  if (!worktree || current === former) return undefined;
  const repository = repositoryOf(ctx, agent);
  const names = await branchesRenamedFrom(repository, former, Date.parse(created_at) / 1000);
  if (current !== undefined && names.includes(current)) return current;
  // The agent may have renamed its branch, and then left it.
  return (await resolveCommit(repository, branchRef(former))) ? undefined : names[0];
}

/**
 * Records the new name of a local agent's branch. Someone chose that name, so the branch is no longer muster's to
 * rewrite or delete, and nor is a later one that takes the old name. The caller holds the agent's lock.
 */
export async function followRename(ctx: Context, agent: Agent): Promise<Agent> {
  // A worktree that can't be read must not keep a command from repairing or removing it.
  const branch = await findNewName(ctx, agent).catch(() => undefined);
  if (!branch) return agent;
  const [renamed = agent] = await patchAgents(ctx.paths, [agent], {
    branch_name: branch,
    keeps_branch: true,
  });
  return renamed;
}
