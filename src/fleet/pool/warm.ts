/**
 * The warm pool keeps spare worktrees checked out and set up, so that `prompt` can hand them to new agents at once.
 * This file is `muster warm`. fill.ts makes and removes spares, and take.ts turns one into an agent's worktree.
 */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { removeAll } from '../../base/files.ts';
import { MAX_POOL } from '../../base/limits.ts';
import { withLock } from '../../base/lock.ts';
import { resolveCommit } from '../../git/refs.ts';
import { poolLock } from '../../state/locks.ts';
import { ensureBeginning } from '../../state/trust-beginning.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openProject, readConfig, readSafeConfig } from '../project.ts';
import { SPARE_KEYS } from '../trust/uses.ts';
import { fillPool, removeIdleSpares } from './fill.ts';
import {
  allPoolDirs,
  changePoolSettings,
  isReady,
  poolSize,
  readAllSpares,
  readPoolSettings,
  readSpares,
  SETTINGS_FILE,
} from './spare-records.ts';

const warmInput = z.object({ size: z.int().min(0).optional() });

/**
 * `size` is how many spares are wanted, `ready` how many can be taken, and `setUp` how many of those have had setup.
 */
export type Pool = { size: number; ready: number; setUp: number; error: string | null };

export async function describePool(
  ctx: Context,
  { gitDir, checkout }: { gitDir: string; checkout: string },
): Promise<Pool> {
  const ready = readSpares(ctx, gitDir).filter(isReady);
  return {
    size: poolSize(ctx, gitDir, await readSafeConfig(ctx, checkout)),
    ready: ready.length,
    setUp: ready.filter(({ setup }) => setup.length > 0).length,
    error: readPoolSettings(ctx, gitDir).error ?? null,
  };
}

/** Sets the size of this repository's pool and fills it. With no size, it only describes the pool. */
export async function warm(ctx: Context, input: z.input<typeof warmInput>): Promise<Pool> {
  const { size } = parseInput(warmInput, input);
  const project = await openProject(ctx);
  if (size === undefined) return describePool(ctx, project);
  if (size > MAX_POOL)
    throw new MusterError('usage', `${size} is over the limit of ${MAX_POOL} spare worktrees.`);
  if (size > 0 && !(await resolveCommit(project, 'HEAD'))) {
    throw new MusterError('usage', 'There is no commit here yet to check out.', {
      hint: 'commit first: git add -A && git commit',
    });
  }
  const config = await readConfig(ctx, project.checkout, undefined, size > 0 ? SPARE_KEYS : []);
  ensureBeginning(ctx.paths);
  changePoolSettings(ctx, project.gitDir, {
    size: size === config.pool ? undefined : size,
    error: undefined,
  });
  await fillPool(ctx, project);
  const pool = await describePool(ctx, project);
  if (config.setup?.length && pool.setUp < pool.ready)
    ctx.warn("setup uses an agent's name or port, so it runs when an agent starts, not in the spares.");
  return pool;
}

/** Removes every repository's spares, and forgets the sizes that `warm` set. */
export async function drainPools(ctx: Context): Promise<void> {
  removeAll(ctx.paths.refills);
  for (const dir of allPoolDirs(ctx)) fs.rmSync(path.join(dir, SETTINGS_FILE), { force: true });
  const spares = readAllSpares(ctx);
  for (const gitDir of new Set(spares.map((spare) => spare.git_dir))) {
    await withLock(poolLock(ctx.paths, gitDir), () => removeIdleSpares(ctx, readSpares(ctx, gitDir)), {
      signal: ctx.signal,
      timeoutMs: Number.POSITIVE_INFINITY,
    });
  }
}
