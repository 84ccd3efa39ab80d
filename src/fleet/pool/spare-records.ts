/** A spare is a detached worktree that no agent has used, with a small file that describes it. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { listIfExists, makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import type { Config } from '../../config/load.ts';
import { SANDBOXED_MARKER } from '../../git/confined.ts';
import { adminDirOf } from '../../git/worktrees.ts';
import { objectId } from '../../state/record.ts';
import { sandboxGrantsSchema } from '../../state/sandbox-grants.ts';
import type { Context } from '../context.ts';

const spareSchema = z.object({
  version: z.literal(1),
  /** The id also names the spare's folder and its lock, and marks the processes that its setup starts. */
  id: z.string().regex(/^spare-[0-9a-f]{12}$/),
  folder: z.string(),
  git_dir: z.string(),
  checkout: z.string(),
  commit: objectId,
  /** False while the spare is being made or taken over. If its lock is free then, the spare was abandoned. */
  ready: z.boolean(),
  copied: z.array(z.string()),
  /** The setup commands that have been run in it. */
  setup: z.array(z.string()),
  /** Set if its setup ran in a sandbox. Only a sandboxed agent can then take it. */
  sandbox: sandboxGrantsSchema.optional(),
  /** Absent from a spare of an earlier release, whose copies may still lead to the user's checkout. */
  repointed: z.boolean().optional(),
  /** False if it is certain that no post-checkout hook ran in it. */
  hooked: z.boolean().optional(),
  /** The spare's setup or one of its copies depends on its path, so its folder must not be moved. */
  anchored: z.boolean(),
});

export type Spare = z.infer<typeof spareSchema>;

const settingsSchema = z.object({
  version: z.literal(1),
  size: z.int().optional(),
  error: z.string().optional(),
});

type PoolSettings = Omit<z.infer<typeof settingsSchema>, 'version'>;

const poolDir = (ctx: Context, gitDir: string) => path.join(ctx.paths.repository(gitDir), 'pool');

const spareFile = (ctx: Context, { git_dir, id }: Spare) => path.join(poolDir(ctx, git_dir), `${id}.json`);

/** An empty file that is written before a spare's copies are made. A newer original has changed since it was copied. */
export const copyStamp = (ctx: Context, spare: Spare) => `${spareFile(ctx, spare)}.copied`;

/** Checks with git too, because the spare's folder may have been deleted, or its repository cloned afresh. */
export function isReady({ ready, git_dir, folder }: Spare): boolean {
  const adminDir = ready && adminDirOf(git_dir, folder);
  // A sandboxed spare has its index in its private git folder.
  return Boolean(
    adminDir && ['index', SANDBOXED_MARKER].some((name) => fs.existsSync(path.join(adminDir, name))),
  );
}

/** Whether an agent whose worktree belongs in the folder `root` can take this spare. */
export const isUsable = (spare: Spare, root: string) => isReady(spare) && path.dirname(spare.folder) === root;

function sparesIn(dir: string): Spare[] {
  return listIfExists(dir).flatMap(
    (name) =>
      (/^spare-\w+\.json$/.test(name) && parseJson(spareSchema, readIfExists(path.join(dir, name)))) || [],
  );
}

export const readSpares = (ctx: Context, gitDir: string) => sparesIn(poolDir(ctx, gitDir));

export const rereadSpare = (ctx: Context, spare: Spare) =>
  parseJson(spareSchema, readIfExists(spareFile(ctx, spare)));

export const allPoolDirs = (ctx: Context) =>
  listIfExists(ctx.paths.repositories).map((key) => path.join(ctx.paths.repositories, key, 'pool'));

export const readAllSpares = (ctx: Context) => allPoolDirs(ctx).flatMap(sparesIn);

export function writeSpare(ctx: Context, spare: Spare): void {
  makePrivateDir(poolDir(ctx, spare.git_dir));
  writeAtomic(spareFile(ctx, spare), JSON.stringify(spare));
}

export function forgetSpare(ctx: Context, spare: Spare): void {
  for (const file of [copyStamp(ctx, spare), spareFile(ctx, spare)]) fs.rmSync(file, { force: true });
}

export const SETTINGS_FILE = 'settings.json';

/** `size` is what `muster warm` last set, and `error` says why the last spare couldn't be made. */
export function readPoolSettings(ctx: Context, gitDir: string): PoolSettings {
  return parseJson(settingsSchema, readIfExists(path.join(poolDir(ctx, gitDir), SETTINGS_FILE))) ?? {};
}

export function changePoolSettings(ctx: Context, gitDir: string, change: PoolSettings): void {
  makePrivateDir(poolDir(ctx, gitDir));
  const settings = { ...readPoolSettings(ctx, gitDir), ...change, version: 1 };
  writeAtomic(path.join(poolDir(ctx, gitDir), SETTINGS_FILE), JSON.stringify(settings));
}

export const poolSize = (ctx: Context, gitDir: string, config: Config) =>
  readPoolSettings(ctx, gitDir).size ?? config.pool ?? 0;
