export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export function time(action) {
  const begun = performance.now();
  action();
  return performance.now() - begun;
}

export const ms = (value) => (value < 1000 ? `${Math.round(value)} ms` : `${(value / 1000).toFixed(2)} s`);

/** Each side is a function that gives its time in ms. They take turns, and take turns to go first. */
export async function alternate(sides) {
  const times = sides.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    const order = [...sides.entries()];
    for (const [n, side] of round % 2 ? order.reverse() : order) times[n].push(await side());
  }
  return times;
}

export const spread = (times) =>
  `${ms(median(times))} (${ms(Math.min(...times))} to ${ms(Math.max(...times))})`;

function row(work, [ours, theirs], result, target, isMet) {
  return { work, muster: spread(ours), baseline: spread(theirs), result, target, isMet };
}

export function atMost(work, times, limit) {
  const ratio = median(times[0]) / median(times[1]);
  return row(work, times, `${ratio.toFixed(2)}x`, `at most ${limit}x`, ratio <= limit);
}

export function faster(work, times, least) {
  const ratio = median(times[1]) / median(times[0]);
  return row(work, times, `${ratio.toFixed(1)}x faster`, `${least}x faster`, ratio >= least);
}

export function within(work, times, limit) {
  const result = median(times);
  return { work, muster: spread(times), result: ms(result), target: ms(limit), isMet: result <= limit };
}
