/** Gives a reserved agent, for which there is no spare, its branch and its worktree. */
import type { LimitFunction } from 'p-limit';
import { git } from '../../git/git.ts';
import { branchRef, changeRefs } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { onNewBranch } from '../../worktree/create.ts';
import { repositoryOf, worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { fillWorkspace, registerWorkspace } from '../workspace/workspace.ts';
import type { Base } from './base-commit.ts';

type Start = Pick<Base, 'branch' | 'tip' | 'formerTip'>;

/** Makes the branch, and a worktree that has no files yet. */
export async function register(ctx: Context, agent: Agent, base: Start): Promise<void> {
  const { branch_name: branch, keeps_branch } = agent;
  if (agent.keeps_worktree) {
    // An adopted worktree with a detached HEAD gets a branch where it stands. No file changes.
    if (base.branch === undefined)
      await git(worktreeOf(ctx, agent), ['switch', '--quiet', '--no-track', '-c', branch]);
    return;
  }
  if (keeps_branch && base.tip) {
    const move = { ref: branchRef(branch), from: base.formerTip ?? null, to: base.tip };
    await changeRefs(repositoryOf(ctx, agent), [move], 'prompt');
  }
  const start = base.tip ?? agent.base_commit;
  await registerWorkspace(
    ctx,
    agent,
    agent.worktree_path,
    keeps_branch ? [branch] : onNewBranch(branch, start),
  );
}

/** Writes the files of a worktree that `register` has made. */
export async function checkOut(ctx: Context, agent: Agent, base: Start, limit: LimitFunction): Promise<void> {
  const { keeps_branch, keeps_worktree } = agent;
  if (keeps_worktree) return;
  const start = base.tip ?? agent.base_commit;
  await limit(async () => {
    ctx.signal.throwIfAborted();
    const worktree = worktreeOf(ctx, agent);
    await fillWorkspace(worktree, keeps_branch ? await git(worktree, ['rev-parse', 'HEAD']) : start);
  });
}
