/** A trial is a throwaway workspace at one commit, so that checks disturb no agent and inherit nothing from one. */

import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { listIfExists, makePrivateDir, uniqueId } from '../../base/files.ts';
import { confirmLock, isLocked, withLock } from '../../base/lock.ts';
import type { Config } from '../../config/load.ts';
import { trialLock } from '../../state/locks.ts';
import type { SandboxGrants } from '../../state/sandbox-grants.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Context } from '../context.ts';
import { workspaceEnvironment } from './environment.ts';
import { repointEnvironment } from './repoint-environment.ts';
import {
  discardWorkspace,
  type FailedCommand,
  fillWorkspace,
  registerDetached,
  runSetup,
  runTeardown,
} from './workspace.ts';

/** What it takes to make a worktree of this repository ready to run. */
export type WorkspaceSettings = {
  git_dir: string;
  checkout: string;
  config: Config;
  copied: string[];
  /** Set if the code to be run is a sandboxed agent's. */
  sandbox?: SandboxGrants | undefined;
};

export class SetupError extends MusterError {
  constructor(readonly failed: FailedCommand) {
    super('check', `setup (${failed.command}) failed in a fresh worktree.`, {
      output: failed.outcome.output,
    });
  }
}

const trialsDir = (ctx: Context, gitDir: string) => path.join(ctx.paths.repository(gitDir), 'trials');

/** The folders of the trials whose muster command has died, as their free locks show. */
export function abandonedTrials(ctx: Context, gitDir: string): string[] {
  const dir = trialsDir(ctx, gitDir);
  return listIfExists(dir)
    .filter((name) => !isLocked(trialLock(ctx.paths, name)))
    .map((name) => path.join(fs.realpathSync.native(dir), name));
}

export async function sweepTrials(ctx: Context, gitDir: string): Promise<void> {
  for (const folder of abandonedTrials(ctx, gitDir)) await discardWorkspace(ctx, gitDir, folder);
}

/** A trial has its own name and ports, so that its setup and teardown can't touch what belongs to an agent. */
async function trialEnvironment(ctx: Context, settings: WorkspaceSettings, folder: string): Promise<Env> {
  const { default: getPort } = await import('get-port');
  const port = await getPort();
  const ports: Record<string, number> = {};
  for (const portName of settings.config.ports ?? []) ports[portName] = await getPort();
  const name = path.basename(folder);
  return workspaceEnvironment(ctx, { owner: name, name, folder, checkout: settings.checkout, port, ports });
}

/** Runs `action` between the trial's setup and its teardown. The teardown also follows a setup that failed. */
async function withSetup<T>(
  ctx: Context,
  trial: Worktree,
  config: Config,
  action: () => Promise<T>,
): Promise<T> {
  try {
    const failed = await runSetup(ctx, trial, config.setup ?? []);
    if (failed) throw new SetupError(failed);
    return await action();
  } finally {
    const failed = fs.existsSync(trial.cwd) && (await runTeardown(trial, config.teardown ?? []));
    if (failed) ctx.warn(`teardown (${failed.command}) failed after a check.`);
  }
}

/** Throws if the trial is no longer this command's, for a caller that uses an outcome while the trial stays open. */
export const confirmTrial = (ctx: Context, trial: Worktree) =>
  confirmLock(trialLock(ctx.paths, path.basename(trial.cwd)));

/** Makes a trial at `commit`, runs `action` in it, and removes it. Throws a `SetupError` if its setup fails. */
export async function withTrial<T>(
  ctx: Context,
  settings: WorkspaceSettings,
  commit: string,
  action: (trial: Worktree) => Promise<T>,
  beforeSetup?: (trial: Worktree) => Promise<void>,
): Promise<T> {
  const { git_dir, config } = settings;
  await sweepTrials(ctx, git_dir);
  makePrivateDir(trialsDir(ctx, git_dir));
  const name = `check-${uniqueId()}`;
  const cwd = path.join(fs.realpathSync.native(trialsDir(ctx, git_dir)), name);
  const lock = trialLock(ctx.paths, name);

  return withLock(lock, async () => {
    try {
      const env = await trialEnvironment(ctx, settings, cwd);
      const worktree = await registerDetached(ctx, settings, { cwd, env }, commit);
      await fillWorkspace(worktree, commit, { widens: true });
      const trial = { ...worktree, env: await repointEnvironment(worktree) };
      await beforeSetup?.(trial);
      return await withSetup(ctx, trial, config, () => action(trial));
    } finally {
      // A trial whose lock was lost may have been swept away under its commands, so their outcome means nothing.
      await discardWorkspace(ctx, git_dir, cwd).finally(() => confirmLock(lock));
    }
  });
}
