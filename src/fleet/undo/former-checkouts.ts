import fs from 'node:fs';
import path from 'node:path';
import { listIfExists } from '../../base/files.ts';
import { historyIn } from '../../state/history.ts';
import type { Context } from '../context.ts';
import { readEntries } from '../journal/journal.ts';

/** The checkouts that killed agents were started from, for as long as the history remembers those kills. */
export function listFormerCheckouts(ctx: Context): string[] {
  const checkouts = listIfExists(ctx.paths.repositories)
    .flatMap((name) => readEntries(ctx, historyIn(path.join(ctx.paths.repositories, name))))
    .flatMap(({ removals }) => removals.map(({ agent }) => agent.checkout));
  return [...new Set(checkouts)].filter((checkout) => fs.existsSync(checkout));
}
