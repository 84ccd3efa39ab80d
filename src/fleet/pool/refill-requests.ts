/** `prompt` asks the service to refill a pool by leaving a file, so that the request outlives either process. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Env } from '../../base/env.ts';
import {
  listIfExists,
  makePrivateDir,
  parseJson,
  readIfExists,
  uniqueId,
  writeAtomic,
} from '../../base/files.ts';
import type { Paths } from '../../state/paths.ts';
import type { Context } from '../context.ts';
import { ensureService } from '../service/ensure.ts';

const requestSchema = z.object({
  version: z.literal(1),
  git_dir: z.string(),
  checkout: z.string(),
  /** The caller's environment, in which `setup` runs. */
  env: z.record(z.string(), z.string()),
});

export type RefillRequest = { git_dir: string; checkout: string; env: Env };

export function requestRefill(
  ctx: Context,
  { gitDir, checkout }: { gitDir: string; checkout: string },
): void {
  makePrivateDir(ctx.paths.refills);
  const request = { version: 1, git_dir: gitDir, checkout, env: ctx.env };
  writeAtomic(path.join(ctx.paths.refills, `${Date.now()}-${uniqueId()}.json`), JSON.stringify(request));
  ensureService(ctx);
}

/** Lists the requests' files, oldest first. */
export const listRefillRequests = (paths: Paths) =>
  // The service asks twice a second, and the error for a missing folder costs more than the look.
  (fs.existsSync(paths.refills) ? listIfExists(paths.refills) : [])
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => path.join(paths.refills, name));

export const readRefillRequest = (file: string): RefillRequest | undefined =>
  parseJson(requestSchema, readIfExists(file));
