/** A trial is a throwaway worktree of one commit, so that checks disturb no agent and inherit nothing. */

import fs from 'node:fs';
import path from 'node:path';
import { endOwnedProcesses, OWNER_VARIABLE } from '../../agents/owned-processes.ts';
import { type Env, omitEnv } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { listIfExists, makePrivateDir, uniqueId } from '../../base/files.ts';
import { confirmLock, isLocked, withLock } from '../../base/lock.ts';
import { type CommandOutcome, runCommandLine } from '../../base/run-command.ts';
import type { Config } from '../../config/load.ts';
import { adminDirAt } from '../../git/worktrees.ts';
import { copyInto } from '../../worktree/copy.ts';
import { fillWorktree, registerWorktree } from '../../worktree/create.ts';
import { widenToChanges } from '../../worktree/sparse.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { discardWorktree, repositoryOf, withWorktreeList } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { repointEnvironment } from './repoint-environment.ts';

/** What it takes to make a worktree of this repository ready to run. */
export type WorkspaceSettings = { git_dir: string; checkout: string; config: Config; copied: string[] };

const SETUP_TIMEOUT_MS = 30 * 60_000;
const TEARDOWN_TIMEOUT_MS = 5 * 60_000;

const trialsDir = (ctx: Context, gitDir: string) => path.join(ctx.paths.repository(gitDir), 'trials');

async function removeTrial(ctx: Context, gitDir: string, folder: string): Promise<void> {
  await endOwnedProcesses([path.basename(folder)], []);
  await discardWorktree(ctx, gitDir, folder);
}

/** Trials whose command died. */
export function abandonedTrials(ctx: Context, gitDir: string): string[] {
  const dir = trialsDir(ctx, gitDir);
  return listIfExists(dir)
    .filter((name) => !isLocked(ctx.paths.lock(name)))
    .map((name) => path.join(fs.realpathSync.native(dir), name));
}

export async function sweepTrials(ctx: Context, gitDir: string): Promise<void> {
  for (const folder of abandonedTrials(ctx, gitDir)) await removeTrial(ctx, gitDir, folder);
}

/** Its own name and ports, so that its setup and teardown can't touch what belongs to an agent. */
async function environmentFor(
  ctx: Context,
  { checkout, config }: WorkspaceSettings,
  folder: string,
): Promise<Env> {
  const { default: getPort } = await import('get-port');
  const ports: Record<string, string> = {};
  for (const suffix of ['', ...(config.ports ?? []).map((name) => `_${name.toUpperCase()}`)])
    ports[`PORT${suffix}`] = String(await getPort());
  const name = path.basename(folder);
  const own = {
    [OWNER_VARIABLE]: name,
    MUSTER_AGENT: name,
    MUSTER_WORKTREE: folder,
    MUSTER_CHECKOUT: checkout,
  };
  return {
    ...omitEnv(ctx.env, (variable) => /^(MUSTER_(PROMPT_FILE|HOOK|RESUMED)|PWD)$/.test(variable)),
    ...own,
    ...ports,
  };
}

export class SetupError extends MusterError {
  constructor(
    readonly command: string,
    readonly outcome: CommandOutcome,
  ) {
    super('check', `setup (${command}) failed in a fresh worktree.`, { output: outcome.output });
  }
}

export async function withTrial<T>(
  ctx: Context,
  recipe: WorkspaceSettings,
  commit: string,
  action: (trial: Worktree) => Promise<T>,
): Promise<T> {
  const { git_dir, checkout, config, copied } = recipe;
  await sweepTrials(ctx, git_dir);
  makePrivateDir(trialsDir(ctx, git_dir));
  const name = `check-${uniqueId()}`;
  const cwd = path.join(fs.realpathSync.native(trialsDir(ctx, git_dir)), name);

  async function runTrial(): Promise<T> {
    let env = await environmentFor(ctx, recipe, cwd);
    let teardown: string[] = [];
    try {
      await withWorktreeList(ctx, git_dir, () =>
        registerWorktree(repositoryOf(ctx, recipe), cwd, ['--detach', commit]),
      );
      const adminDir = adminDirAt(cwd);
      const worktree = { cwd, env, adminDir, scratchDir: path.join(adminDir, 'muster'), checkout, copied };
      await fillWorktree(worktree, commit);
      await widenToChanges(worktree, commit);
      await copyInto(worktree);
      env = await repointEnvironment(worktree);
      const trial = { ...worktree, env };
      teardown = config.teardown ?? [];
      for (const command of config.setup ?? []) {
        // Unlike a check, setup may leave a service running for what follows.
        const outcome = await runCommandLine(trial, command, {
          timeoutMs: SETUP_TIMEOUT_MS,
          signal: ctx.signal,
          sparesChildren: true,
        });
        if (outcome.exitCode !== 0) throw new SetupError(command, outcome);
      }
      return await action(trial);
    } finally {
      for (const command of fs.existsSync(cwd) ? teardown : []) {
        const { exitCode } = await runCommandLine({ cwd, env }, command, { timeoutMs: TEARDOWN_TIMEOUT_MS });
        if (exitCode !== 0) ctx.warn(`teardown (${command}) failed after a check.`);
      }
      await removeTrial(ctx, git_dir, cwd);
    }
  }

  // A trial whose lock was lost may have been swept away under its commands, so their outcome means nothing.
  const lock = ctx.paths.lock(name);
  return withLock(lock, () => runTrial().finally(() => confirmLock(lock)));
}
