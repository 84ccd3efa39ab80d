import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { git, splitLines } from '../../git/git.ts';
import { pushBranch, type Remote } from '../../git/remotes.ts';
import type { Agent } from '../../state/record.ts';
import { hookSettings, installedHooks } from '../../worktree/hooks.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import type { Work } from '../work/read-work.ts';
import { withHookTrial } from '../workspace/hook-trial.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import type { Destination } from './destination.ts';
import { pushFromSandbox } from './sandboxed-push.ts';

/** Returns git settings that make a remote's relative path absolute, since git would resolve it from the worktree. */
async function absoluteAddresses(checkout: Place, { name }: Remote): Promise<Record<string, string>> {
  const urls = splitLines(await git(checkout, ['remote', 'get-url', '--push', '--all', '--', name]));
  const relative = urls.filter((url) => !/^([/~]|[^/]*:)/.test(url));
  return Object.fromEntries(relative.map((url) => [`url.${path.resolve(checkout.cwd, url)}.insteadOf`, url]));
}

/** Pushes `commit` to its destination. A pre-push hook tests the files around it, so it runs among the agent's. */
export async function pushWork(
  ctx: Context,
  agent: Agent,
  trialSettings: WorkspaceSettings,
  { repository, files }: Work,
  { remote, branch, fork, commit }: Destination & { commit: string },
): Promise<void> {
  const to = fork?.url ?? remote.name;
  const hooks = await installedHooks(repository, ['pre-push']);
  if (hooks.length === 0) return pushBranch(repository, to, commit, branch);
  async function pushFrom(worktree: Worktree): Promise<void> {
    if (worktree.confine)
      return pushFromSandbox(repository, worktree, { to, url: fork?.url ?? remote.url, commit, branch });
    const settings = {
      ...(await hookSettings(worktree, hooks)),
      ...(await absoluteAddresses(repository, remote)),
    };
    await pushBranch(worktree, to, commit, branch, settings);
  }
  if (files) return pushFrom(files.worktree);
  return withHookTrial(ctx, agent, trialSettings, { head: commit, tree: commit }, pushFrom);
}
