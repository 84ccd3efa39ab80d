/**
 * An agent may commit where the repository's hooks can't run: on a host, or in a worktree that lacks them. This file
 * runs the hooks on such commits before they land or are pushed.
 */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { listCommits } from '../../git/commits.ts';
import { changedPaths } from '../../git/diff.ts';
import { git } from '../../git/git.ts';
import { shortId } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { runHook, runMessageHook } from '../../worktree/commit.ts';
import { findMissedHooks, installedHooks } from '../../worktree/hooks.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { findWorktree } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import type { Work } from '../work/read-work.ts';
import { withHookTrial } from '../workspace/hook-trial.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';

type Purpose = {
  /** False for a squash, which drops the commits' messages, so that commit-msg need not judge them. */
  keepsMessages: boolean;
  /** What a refusal says has not happened. */
  undone: 'landed' | 'pushed';
};

/** Runs pre-commit. The hook sees all the work as one staged change, so a later commit or edit can put right an earlier one. */
async function runPreCommit(ctx: Context, { name }: Agent, trial: Worktree, work: Work, { undone }: Purpose) {
  await git(trial, ['update-ref', '--no-deref', 'HEAD', work.base]);
  const ran = await runHook(trial, 'pre-commit');
  if (ran.code !== 0) {
    throw new MusterError(
      'failed',
      `${name} committed without the repository's hooks, and pre-commit ${ran.timedOut ? 'timed out on' : 'refuses'} its work.`,
      {
        outcome: `nothing-${undone}`,
        output: ran.stderr,
        hint: `have ${name} fix what the hook reports; if the hook lacks a program, provide that with setup: or copy: in muster.yaml`,
      },
    );
  }
  const edited = await changedPaths(trial, work.tree, await git(trial, ['write-tree']));
  if (edited.length > 0)
    ctx.warn(
      `The pre-commit hook would have edited ${listed(edited, 3)}, which ${name} committed without it.`,
    );
}

export async function runMissedHooks(
  ctx: Context,
  agent: Agent,
  trialSettings: WorkspaceSettings,
  work: Work,
  purpose: Purpose,
): Promise<void> {
  if (work.head === work.base) return;
  const hooks = await installedHooks(work.repository, [
    'pre-commit',
    ...(purpose.keepsMessages ? ['commit-msg'] : []),
  ]);
  if (hooks.length === 0) return;
  const worktree = findWorktree(ctx, agent);
  if (worktree && !(await findMissedHooks(worktree, hooks))) return;
  // Commits that a remote already has can't be reworded, and git writes a merge's message, so both are skipped.
  const commits = await listCommits(work.repository, work.head, [work.base, '--remotes']);
  const own = commits.filter(({ parents }) => parents.length === 1);
  if (commits.length === 0) return;

  ctx.progress(`Running the repository's hooks on ${agent.name}'s commits`);
  await withHookTrial(ctx, agent, trialSettings, work, async (trial) => {
    if (hooks.includes('pre-commit')) await runPreCommit(ctx, agent, trial, work, purpose);
    for (const { id, message } of hooks.includes('commit-msg') ? own : []) {
      const { ran } = await runMessageHook(trial, trial.scratchDir, message);
      if (ran.code === 0) continue;
      throw new MusterError(
        'failed',
        `${agent.name} committed without the repository's hooks, and commit-msg refuses the message of ${shortId(id)}.`,
        {
          outcome: `nothing-${purpose.undone}`,
          output: ran.stderr,
          hint: `have ${agent.name} reword it${purpose.undone === 'landed' ? ', or land with --squash and a message' : ''}`,
        },
      );
    }
  });
}
