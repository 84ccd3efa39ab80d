/**
 * A workspace is a worktree in which the user's commands run. It is an agent's, a trial for checks and hooks
 * (trial.ts), or a spare in the warm pool (../pool/). This file has the steps that all three go through, in order:
 * register, fill, setup, teardown, discard.
 *
 * An agent's workspace differs in two steps. Its setup is run by the launcher in its tmux window, so that `prompt`
 * need not wait, and it is deleted by ../removal/, which first saves its work.
 */
import path from 'node:path';
import { endOwnedProcesses } from '../../agents/owned-processes.ts';
import type { Place } from '../../base/env.ts';
import { removeAll } from '../../base/files.ts';
import { adminDirAt, findAdminDir } from '../../git/worktrees.ts';
import type { SandboxGrants } from '../../state/sandbox-grants.ts';
import { recordHookOutput } from '../../worktree/content/setup-record.ts';
import { copyInto } from '../../worktree/copy.ts';
import { fillWorktree, registerWorktree, runCheckoutHook } from '../../worktree/create.ts';
import { widenToChanges } from '../../worktree/sparse.ts';
import { emptyTrash, moveToTrash } from '../../worktree/trash.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { inSandbox } from '../agent/in-sandbox.ts';
import { repositoryOf } from '../agent/locations.ts';
import { withWorktreeList } from '../agent/worktree-list.ts';
import type { Context } from '../context.ts';
import { type CommandOptions, type CommandOutcome, runUserCommand } from './user-command.ts';

/** A repository's git folder, and the user's checkout of it. */
type Repository = { git_dir: string; checkout: string };

const SETUP_TIMEOUT_MINUTES = 30;
export const TEARDOWN_TIMEOUT_MINUTES = 5;

/** Tells git of a worktree in `folder`, still without files. `head` is what `git worktree add` takes after the path. */
export function registerWorkspace(
  ctx: Context,
  repository: Repository,
  folder: string,
  head: string[],
): Promise<void> {
  return withWorktreeList(ctx, repository.git_dir, () => {
    ctx.signal.throwIfAborted();
    return registerWorktree(repositoryOf(ctx, repository), folder, head);
  });
}

/** Registers the worktree of a trial or a spare. Such a worktree has no branch and no metadata folder. */
export async function registerDetached(
  ctx: Context,
  repository: Repository & { copied: readonly string[]; sandbox?: SandboxGrants | undefined },
  place: Place,
  commit: string,
): Promise<Worktree> {
  await registerWorkspace(ctx, repository, place.cwd, ['--detach', commit]);
  const adminDir = adminDirAt(place.cwd);
  const scratchDir = path.join(adminDir, 'muster');
  const { git_dir, checkout, copied, sandbox: grants } = repository;
  const worktree = { ...place, adminDir, scratchDir, checkout, copied };
  return grants ? inSandbox(ctx, worktree, { owner: path.basename(place.cwd), git_dir, grants }) : worktree;
}

/**
 * Checks `commit` out in a registered worktree, runs the post-checkout hook, and copies in the ignored files.
 * With `widens`, a sparse worktree also gets the files that `commit` changes beyond its patterns.
 */
export async function fillWorkspace(
  worktree: Worktree,
  commit: string,
  { widens = false } = {},
): Promise<{ holdsPath: boolean; hooked: boolean }> {
  await fillWorktree(worktree);
  const hooked = await runCheckoutHook(worktree, '0'.repeat(commit.length), commit);
  if (hooked) await recordHookOutput(worktree, commit);
  if (widens) await widenToChanges(worktree, commit);
  return { ...(await copyInto(worktree)), hooked };
}

export type FailedCommand = { command: string; outcome: CommandOutcome };

/** Runs commands in turn until one fails. Unlike a check, each may leave a service running for what follows. */
async function runUntilFailure(
  place: Place,
  commands: readonly string[],
  options: CommandOptions,
): Promise<FailedCommand | undefined> {
  for (const command of commands) {
    const outcome = await runUserCommand(place, command, { ...options, leavesChildren: true });
    if (outcome.exitCode !== 0) return { command, outcome };
  }
  return undefined;
}

/** Runs the `setup` commands, and returns the one that failed, if any did. */
export function runSetup(ctx: Context, place: Place, commands: readonly string[]) {
  return runUntilFailure(place, commands, { timeoutMs: SETUP_TIMEOUT_MINUTES * 60_000, signal: ctx.signal });
}

/**
 * Runs the `teardown` commands, and returns the one that failed, if any did. By default nothing cancels them, because
 * they clean up after a cancelled command too.
 */
export function runTeardown(
  place: Place,
  commands: readonly string[],
  options: Pick<CommandOptions, 'signal' | 'sharesTerminal'> = {},
) {
  return runUntilFailure(place, commands, { ...options, timeoutMs: TEARDOWN_TIMEOUT_MINUTES * 60_000 });
}

/**
 * Ends the processes of a trial or a spare, and deletes its worktree, which holds no work to save. Those processes
 * are marked with the name of the folder.
 */
export async function discardWorkspace(ctx: Context, gitDir: string, folder: string): Promise<void> {
  await endOwnedProcesses([{ id: path.basename(folder), folder }]);
  const trashed = await withWorktreeList(ctx, gitDir, () => {
    const adminDir = findAdminDir(gitDir, folder);
    if (adminDir) removeAll(adminDir);
    return moveToTrash(ctx.paths.trash, folder);
  });
  const sandbox = moveToTrash(ctx.paths.trash, ctx.paths.sandbox(path.basename(folder)));
  emptyTrash(ctx.env, ctx.paths.trash, [trashed, sandbox]);
}
