/**
 * Records which repositories muster had been used in before it began to ask for trust. `fleet/trust/upgrade.ts` lets
 * those keep working.
 */

import fs from 'node:fs';
import * as z from 'zod';
import { createAtomic, makePrivateDir, parseJson, readIfExists } from '../base/files.ts';
import type { Paths } from './paths.ts';

const VERSION = 1;

const beginningSchema = z.object({
  version: z.literal(VERSION),
  at: z.string(),
  /** The keys of the repositories that muster had been used in by then. */
  repositories: z.array(z.string()),
});

/** When this data folder was first used by a muster that asks for trust. */
type Beginning = z.infer<typeof beginningSchema>;

export function readBeginning(paths: Paths): Beginning | undefined {
  return parseJson(beginningSchema, readIfExists(paths.trustBeginning));
}

/** Writes the record unless there is one, and says whether this call wrote it. */
export function writeBeginning(paths: Paths, repositories: string[]): boolean {
  makePrivateDir(paths.data);
  const beginning: Beginning = { version: VERSION, at: new Date().toISOString(), repositories };
  return createAtomic(paths.trustBeginning, JSON.stringify(beginning));
}

/** Call this before anything is first stored about a repository, or it would be taken for one from before trust. */
export function ensureBeginning(paths: Paths): void {
  if (!fs.existsSync(paths.trustBeginning)) writeBeginning(paths, []);
}
