/** A reviewer's earlier answers. They are kept among the check results, so that `prune` expires both. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../../base/error.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { resultsDir } from '../checks/stored-results.ts';
import type { Context } from '../context.ts';
import { answerSchema } from './answer.ts';

const VERSION = 1;

const storedSchema = z.object({
  version: z.literal(VERSION),
  answer: answerSchema,
  costUsd: z.number().nullable(),
});

export type StoredAnswer = Omit<z.infer<typeof storedSchema>, 'version'>;

/** Opens the place for the answer to one question. `key` must hold everything that the answer depends on. */
export function storedAnswer(ctx: Context, gitDir: string, key: unknown) {
  const folder = resultsDir(ctx, gitDir);
  const digest = createHash('sha256').update(JSON.stringify(key)).digest('hex');
  const file = path.join(folder, `review-${digest}.json`);
  return {
    /** A damaged file, or one of another version, counts as absent. */
    recall: (): StoredAnswer | undefined => parseJson(storedSchema, readIfExists(file)),
    keep(stored: StoredAnswer): void {
      // Storing an answer is optional, so a full disk must not lose one that was paid for.
      ignoring(['ENOSPC', 'EDQUOT'], () => {
        makePrivateDir(folder);
        writeAtomic(file, JSON.stringify({ version: VERSION, ...stored }));
      });
    },
    forget: () => fs.rmSync(file, { force: true }),
  };
}
