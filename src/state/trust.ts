/**
 * Stores the settings that the user has trusted. Each repository has a folder, with one record for each of its
 * checkouts and for each file that `--config` named. Because the records are separate files, writers need no lock.
 */

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { listIfExists, makePrivateDir, parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { type Paths, repositoryKey } from './paths.ts';
import { refuseNewer } from './store.ts';

const VERSION = 1;

const words = z.array(z.string());

const programSchema = z.object({
  command: words.optional(),
  use: z.string().optional(),
  model: z.string().optional(),
  args: words.optional(),
  status: z.record(z.string(), z.string().optional()).optional(),
  /** A digest of each variable's value, since a value may be a key. */
  env: z.record(z.string(), z.string()).optional(),
});

const adviserSchema = z.union([
  z.object({ model: z.string(), timeoutMs: z.number().optional() }),
  z.object({ command: z.string(), timeoutMs: z.number().optional() }),
]);

/** The settings of a project that need trust. */
const guardedSchema = z
  .object({
    setup: words,
    teardown: words,
    check: z.array(z.object({ name: z.string(), command: z.string(), timeoutMs: z.number().optional() })),
    devCommand: z.string(),
    notify: z.string(),
    reviewer: adviserSchema,
    commitMessage: adviserSchema,
    agents: z.record(z.string(), programSchema),
    /** Only the programs that neither muster nor the project's `agents` defines. */
    defaultAgents: words,
    copy: words,
    /** The patterns in the checkout's `.worktreeinclude`. */
    worktreeinclude: words,
    worktreeRoot: z.string(),
    keepDays: z.number(),
    budget: z.object({ steps: z.number(), tokens: z.number(), cost: z.number() }).partial(),
  })
  .partial();

export type Guarded = z.infer<typeof guardedSchema>;

const recordSchema = z.object({
  version: z.literal(VERSION),
  /** The checkout whose own file this is about, or else the file that `--config` named. */
  path: z.string(),
  kind: z.enum(['checkout', 'file']),
  at: z.string(),
  settings: guardedSchema,
  /** A revoked record is kept, so that the removal of a check is still noticed. */
  revoked: z.boolean().optional(),
});

export type TrustRecord = z.infer<typeof recordSchema>;

/**
 * One setting as the user reads it before trusting it. `was` is null for a setting that is new, and `now` for one
 * that was removed. The text is not escaped.
 */
export type Setting = { name: string; trusted: boolean; was: string[] | null; now: string[] | null };

export type TrustQuestion = { file: string; settings: Setting[] };

const folderOf = (paths: Paths, gitDir: string) => path.join(paths.trust, repositoryKey(gitDir));

/** A repository's records, newest first. A damaged one is left out, so that its settings are asked about again. */
export function readTrust(paths: Paths, gitDir: string): TrustRecord[] {
  const folder = folderOf(paths, gitDir);
  return listIfExists(folder)
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => {
      const file = path.join(folder, name);
      const json = parseJson(z.unknown(), readIfExists(file));
      refuseNewer(file, json, VERSION);
      return recordSchema.safeParse(json).data ?? [];
    })
    .sort((a, b) => b.at.localeCompare(a.at));
}

export function writeTrust(paths: Paths, gitDir: string, record: Omit<TrustRecord, 'version'>): void {
  const folder = folderOf(paths, gitDir);
  makePrivateDir(folder);
  const file = path.join(folder, `${repositoryKey(record.path)}.json`);
  writeAtomic(file, JSON.stringify({ version: VERSION, ...record }), { durable: true });
}

/** Carries trust over to a repository that has moved, unless the user has already given trust at its new path. */
export function moveTrust(paths: Paths, from: string, to: string): void {
  ignoring(['ENOENT', 'ENOTEMPTY', 'EEXIST'], () =>
    fs.renameSync(folderOf(paths, from), folderOf(paths, to)),
  );
}
