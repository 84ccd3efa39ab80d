/** Making and removing spares, so that a repository's pool has the size that the user asked for. */

import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { endOwnedProcesses } from '../../agents/owned-processes.ts';
import type { Place } from '../../base/env.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { uniqueId } from '../../base/files.ts';
import { isLocked, tryLock, withLock } from '../../base/lock.ts';
import type { Config } from '../../config/load.ts';
import { git } from '../../git/git.ts';
import { confinement } from '../../sandbox/sandbox.ts';
import { poolLock, spareLock } from '../../state/locks.ts';
import { readAgents } from '../../state/store.ts';
import { recordingSetup } from '../../worktree/content/setup-record.ts';
import { findCopiesAndHooks } from '../../worktree/copy.ts';
import { worktreeRoot } from '../agent/name-templates.ts';
import { type Context, parallelism } from '../context.ts';
import { type Project, readConfig, readSafeConfig } from '../project.ts';
import { chooseSandbox } from '../sandbox/grants.ts';
import { messageWithoutHint } from '../trust/refusal.ts';
import { SPARE_KEYS } from '../trust/uses.ts';
import { workspaceEnvironment } from '../workspace/environment.ts';
import {
  discardWorkspace,
  fillWorkspace,
  registerDetached,
  runSetup,
  runTeardown,
} from '../workspace/workspace.ts';
import { needsAgent, storesItsPath } from './setup-reuse.ts';
import {
  changePoolSettings,
  copyStamp,
  forgetSpare,
  isReady,
  isUsable,
  poolSize,
  readSpares,
  type Spare,
  writeSpare,
} from './spare-records.ts';

/** Where a spare's commands run. A spare belongs to no agent yet, so they are given no name and no port. */
function placeOf(ctx: Context, { id: owner, folder, git_dir, checkout, sandbox: grants }: Spare): Place {
  return {
    cwd: folder,
    env: workspaceEnvironment(ctx, { owner, folder, checkout }),
    confine: grants && confinement(ctx, { owner, folder, git_dir, checkout, grants }),
  };
}

/** Tears a spare down, if setup was run in it, and deletes it. The caller holds the spare's lock. */
async function removeSpare(ctx: Context, spare: Spare): Promise<void> {
  const { git_dir, folder } = spare;
  // After an interrupted takeover the folder may be an agent's already, and then only the spare's record goes.
  if (!readAgents(ctx.paths).some((agent) => agent.worktree_path === folder)) {
    writeSpare(ctx, { ...spare, ready: false });
    const config =
      spare.setup.length > 0 && fs.existsSync(folder)
        ? await readSafeConfig(ctx, spare.checkout, undefined, ['teardown']).catch(() => undefined)
        : undefined;
    const failed = await runTeardown(placeOf(ctx, spare), config?.teardown ?? []);
    if (failed) ctx.warn(`teardown (${failed.command}) failed in a spare worktree.`);
    await discardWorkspace(ctx, git_dir, folder);
  }
  forgetSpare(ctx, spare);
}

/** Removes each of `spares` that no command is making or taking. */
export async function removeIdleSpares(ctx: Context, spares: readonly Spare[]): Promise<void> {
  for (const spare of spares) {
    const lock = await tryLock(spareLock(ctx.paths, spare.id));
    try {
      if (lock && readSpares(ctx, spare.git_dir).some(({ id }) => id === spare.id))
        await removeSpare(ctx, spare);
    } finally {
      await lock?.release();
    }
  }
}

/** Whether the spare can't be used and no command is working on it, as after a crash. */
export const isAbandonedSpare = (ctx: Context, spare: Spare) =>
  !isReady(spare) && !isLocked(spareLock(ctx.paths, spare.id));

async function makeSpare(
  ctx: Context,
  config: Config,
  source: Pick<Spare, 'git_dir' | 'checkout' | 'commit' | 'copied' | 'sandbox'>,
  root: string,
): Promise<void> {
  const id = `spare-${uniqueId()}`;
  const spare: Spare = {
    version: 1,
    ...source,
    ready: false,
    setup: [],
    anchored: false,
    id,
    folder: path.join(root, id),
  };
  await withLock(spareLock(ctx.paths, spare.id), async () => {
    try {
      writeSpare(ctx, spare);
      const worktree = await registerDetached(ctx, spare, placeOf(ctx, spare), spare.commit);
      fs.writeFileSync(copyStamp(ctx, spare), '');
      const { holdsPath, hooked } = await fillWorkspace(worktree, spare.commit);

      spare.setup = needsAgent(spare.folder, config.setup ?? []) ? [] : (config.setup ?? []);
      await recordingSetup(worktree, worktree.scratchDir, spare.commit, async () => {
        const failed = await runSetup(ctx, worktree, spare.setup);
        if (!failed) return;
        const { output } = failed.outcome;
        throw new MusterError('failed', `setup (${failed.command}) failed in a spare worktree.`, { output });
      });
      await endOwnedProcesses([{ id, folder: spare.folder }]);
      writeSpare(ctx, {
        ...spare,
        ready: true,
        repointed: true,
        hooked,
        anchored: holdsPath || (spare.setup.length > 0 && (await storesItsPath(worktree, spare.setup))),
      });
    } catch (error) {
      await removeSpare(ctx, spare);
      throw error;
    }
  });
}

/**
 * Reads the config, which must be trusted only if spares are to be made. A refill in the background has nobody to tell
 * of an error, so the error is stored for `ls` and `doctor` to show.
 */
async function readPoolConfig(ctx: Context, { gitDir, checkout }: Project): Promise<Config> {
  try {
    const config = await readSafeConfig(ctx, checkout);
    return poolSize(ctx, gitDir, config) > 0
      ? await readConfig(ctx, checkout, undefined, SPARE_KEYS)
      : config;
  } catch (error) {
    changePoolSettings(ctx, gitDir, { error: messageWithoutHint(error) });
    throw error;
  }
}

async function fillLocked(ctx: Context, project: Project): Promise<void> {
  const { gitDir, checkout } = project;
  const config = await readPoolConfig(ctx, project);
  const root = worktreeRoot(ctx, checkout, config.worktreeRoot);
  // Both are read afresh each time, because other commands take spares and change the size meanwhile.
  const size = () => poolSize(ctx, gitDir, config);
  // A spare's setup runs what has landed, which with `--land` may be a sandboxed agent's code that nobody has read.
  const isSandboxed = Boolean(config.sandbox?.enabled) || project.agents.some(({ sandbox }) => sandbox);
  const usable = () =>
    readSpares(ctx, gitDir).filter((spare) => isUsable(spare, root) && (isSandboxed || !spare.sandbox));

  function removeSurplus(): Promise<void> {
    const wanted = usable().slice(0, size());
    const isSurplus = (spare: Spare) =>
      !wanted.some(({ id }) => id === spare.id) || isAbandonedSpare(ctx, spare);
    return removeIdleSpares(ctx, readSpares(ctx, gitDir).filter(isSurplus));
  }

  await removeSurplus();
  const missing = size() - usable().length;
  if (missing <= 0) return;

  const sandbox = await chooseSandbox(ctx, config, project, { sandbox: isSandboxed });
  const at = { ...project, cwd: checkout };
  const [commit, copied] = await Promise.all([
    git(at, ['rev-parse', '--verify', 'HEAD']),
    findCopiesAndHooks(at, config.copy, ctx.warn),
  ]);
  const errors: unknown[] = [];
  await pLimit(parallelism()).map(Array.from({ length: missing }), async () => {
    // After one failure no more spares are tried, since they would fail in the same way.
    if (errors.length > 0 || usable().length >= size()) return;
    ctx.progress(`Warming worktrees (${usable().length}/${size()})`);
    await makeSpare(ctx, config, { git_dir: gitDir, checkout, commit, copied, sandbox }, root).catch(
      (error) => errors.push(error),
    );
  });
  await removeSurplus();
  changePoolSettings(ctx, gitDir, { error: errors.length > 0 ? toProblem(errors[0]).message : undefined });
  if (errors.length > 0) throw errors[0];
}

/** Makes or removes spares until the pool has its size. */
export function fillPool(ctx: Context, project: Project): Promise<void> {
  return withLock(poolLock(ctx.paths, project.gitDir), () => fillLocked(ctx, project), {
    signal: ctx.signal,
    timeoutMs: Number.POSITIVE_INFINITY,
    onWait: () => ctx.progress('Waiting for the pool to be refilled'),
  });
}
