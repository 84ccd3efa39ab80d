/** Turns an agent's uncommitted work into a commit, with the repository's hooks and signing. */

import type { Signing } from '../../git/commits.ts';
import { changedPaths } from '../../git/diff.ts';
import { git, tryGit } from '../../git/git.ts';
import { treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { commitWork } from '../../worktree/commit.ts';
import { COMMIT_HOOKS, installedHooks } from '../../worktree/hooks.ts';
import { isDirty, surveyWorktree } from '../../worktree/survey.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import type { Work } from '../work/read-work.ts';
import { withHookTrial } from '../workspace/hook-trial.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';

/** Commits what is pending in the agent's worktree, and returns its last commit. */
export async function commitPending(work: Work, message: string, signing: Signing): Promise<string> {
  if (!work.files) return work.head;
  const { worktree, survey } = work.files;
  if (!isDirty(survey)) return work.head;
  await commitWork(worktree, survey, message, signing);
  return git(worktree, ['rev-parse', 'HEAD']);
}

/**
 * Commits work that is on another machine, or that the agent's worktree has moved on from, and returns the commit.
 * Hooks need the files, so the commit is made in a trial worktree.
 */
export async function commitElsewhere(
  ctx: Context,
  agent: Agent,
  trialSettings: WorkspaceSettings,
  work: Work,
  message: string,
  signing: Signing,
): Promise<string> {
  if ((await treeOf(work.repository, work.head)) === work.tree) return work.head;
  const bare = { ...trialSettings, copied: [], config: { ...trialSettings.config, setup: [], teardown: [] } };
  // Setup is skipped if there are no hooks, because only a hook could need what it makes.
  const hasHooks = (await installedHooks(work.repository, COMMIT_HOOKS)).length > 0;
  return withHookTrial(ctx, agent, hasHooks ? trialSettings : bare, work, async (trial) => {
    // Any untracked file in the trial came from setup, and must not be committed.
    const survey = await surveyWorktree(trial);
    await commitWork(
      trial,
      { ...survey, provisions: [...survey.provisions, ...survey.untracked] },
      message,
      signing,
    );
    return git(trial, ['rev-parse', 'HEAD']);
  });
}

/**
 * Puts a commit from `commitElsewhere` under the agent's later edits, which stay as they are, so that they
 * don't conflict with it at the next checkpoint. Returns false if the agent has committed since.
 */
async function adoptCommitHere(
  _: Context,
  __: Agent,
  { files, unfinished }: Work,
  parent: string,
  commit: string,
): Promise<boolean> {
  // Moving HEAD and resetting the index would wreck a merge or rebase that the agent has begun since.
  if (!files || unfinished) return false;
  if (
    (await tryGit(files.worktree, ['update-ref', '-m', 'muster: checkpoint', 'HEAD', commit, parent]))
      .code !== 0
  )
    return false;
  // What the agent has staged in other files stays staged. An ignored file is its work only as long as it is.
  const paths = await changedPaths(files.worktree, parent, commit);
  const reset = ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'];
  if (paths.length > 0) await tryGit(files.worktree, reset, { input: paths.join('\0') });
  return true;
}

declare module '../context.ts' {
  interface Hosts {
    adoptCommit: typeof adoptCommitHere;
  }
}

export const adoptCommit = perMachine(adoptCommitHere, (hosts) => hosts.adoptCommit);
