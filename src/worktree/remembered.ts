import * as z from 'zod';
import { parseJson, readIfExists, writeAtomic } from '../base/files.ts';

/** Caches the result of `compute` in `file` for as long as `key` stays the same. With no key, it always computes. */
export async function remembered<T>(
  file: string,
  key: string | undefined,
  schema: z.ZodType<T>,
  compute: () => Promise<T>,
): Promise<T> {
  const known = parseJson(z.object({ key: z.string(), value: schema }), readIfExists(file));
  if (known && known.key === key) return known.value;
  const value = await compute();
  if (key !== undefined) writeAtomic(file, JSON.stringify({ key, value }));
  return value;
}
