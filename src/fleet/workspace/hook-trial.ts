import { git } from '../../git/git.ts';
import type { Agent } from '../../state/record.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { isLocal } from '../remote-steps.ts';
import { type WorkspaceSettings, withTrial } from './trial.ts';

/**
 * Makes a trial in which `action` can run git hooks on an agent's work. The trial's HEAD is `head`, and `tree` is
 * staged and checked out.
 */
export function withHookTrial<T>(
  ctx: Context,
  agent: Agent,
  settings: WorkspaceSettings,
  { head, tree }: { head: string; tree: string },
  action: (trial: Worktree) => Promise<T>,
): Promise<T> {
  // A remote agent's code is not to be run on this machine by setup or teardown, so those two see its base instead.
  const start = isLocal(agent) ? head : agent.base_commit;
  return withTrial(ctx, { ...settings, sandbox: agent.sandbox }, start, async (trial) => {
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
