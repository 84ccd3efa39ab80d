import { git } from '../../git/git.ts';
import type { Agent } from '../../state/record.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { isLocal } from '../remote-steps.ts';
import { type WorkspaceSettings, withTrial } from './trial.ts';

/** A trial in which to run hooks on an agent's work. Its HEAD is `head`, and `tree` is staged and checked out. */
export function withHookTrial<T>(
  ctx: Context,
  agent: Agent,
  recipe: WorkspaceSettings,
  { head, tree }: { head: string; tree: string },
  action: (trial: Worktree) => Promise<T>,
): Promise<T> {
  // Setup and teardown are not run here on code that was written on another machine.
  const start = isLocal(agent) ? head : agent.base_commit;
  return withTrial(ctx, recipe, start, async (trial) => {
    const checkOut = (files: string) =>
      git(trial, ['read-tree', '--reset', '-u', '--no-recurse-submodules', files]);
    try {
      await git(trial, ['update-ref', '--no-deref', 'HEAD', head]);
      await checkOut(tree);
      return await action(trial);
    } finally {
      await checkOut(start);
    }
  });
}
