/**
 * An ordinary run tries a fixed sample of each exhaustive test, so that it is quick and repeatable.
 * `npm run test:soak` tries every case, with a fresh seed.
 */
import fc from 'fast-check';

export const SEED = Number(process.env.SEED ?? 1);

export const IS_SOAK = process.env.SOAK === '1';

/** Cuts `items` into `count` equal stretches and draws one item from each. A soak gets all the items. */
export function spreadSample(items, count) {
  if (IS_SOAK || items.length <= count) return items;
  const draws = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: count });
  return draws.map((draw, stretch) => {
    const start = Math.floor((stretch * items.length) / count);
    const end = Math.floor(((stretch + 1) * items.length) / count);
    return items[start + (draw % (end - start))];
  });
}
