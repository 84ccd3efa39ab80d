import path from 'node:path';
import { listIfExists, readIfExists } from '../base/files.ts';
import type { Paths } from './paths.ts';

/**
 * The highest batch number that any repository's history names. The entries are searched as text, so that one
 * which is damaged, or from a newer release, counts too.
 */
export function lastBatchInHistories(paths: Paths): number {
  let last = 0;
  for (const repository of listIfExists(paths.repositories)) {
    const folder = path.join(paths.repositories, repository, 'history');
    for (const name of listIfExists(folder)) {
      const text = readIfExists(path.join(folder, name)) ?? '';
      for (const [, number] of text.matchAll(/"batch":\s*"b(\d{1,15})"/g))
        last = Math.max(last, Number(number));
    }
  }
  return last;
}
