import { count, listed } from '../../base/words.ts';

export type Outcome = 'passed' | 'unchecked' | 'failed' | 'conflict' | 'empty' | 'error';

export type Rankable = {
  name: string;
  outcome: Outcome;
  flags: string[];
  /** Why its work may be only part of what it meant to do. */
  unfinished?: string | null;
  /** Lines added and removed, new tests apart. */
  size: number;
  checks: { passed: boolean }[];
  /** What the target would hold. */
  tree: string | null;
};

const OUTCOMES: Outcome[] = ['passed', 'unchecked', 'failed', 'conflict', 'empty', 'error'];

/** Lower is better. The first that differs decides. */
const CRITERIA: { score(attempt: Rankable): number; why(first: Rankable, second: Rankable): string }[] = [
  {
    score: ({ outcome }) => OUTCOMES.indexOf(outcome),
    why: ({ outcome }) =>
      outcome === 'passed' ? 'no other attempt passes' : 'no other attempt has work that can land',
  },
  {
    score: ({ checks }) => -checks.filter(({ passed }) => passed).length,
    why: () => 'it passes the most checks',
  },
  // Half a change may pass too. This comes before the flags so that `pick`, which needs a finished one, takes the first.
  {
    score: ({ unfinished }) => (unfinished ? 1 : 0),
    why: (_, second) => `${second.name} ${second.unfinished}`,
  },
  {
    score: ({ flags }) => Math.sign(flags.length),
    why: (_, second) =>
      `it leaves the tests and checks as they are, while ${second.name} ${listed(second.flags, 2)}`,
  },
  // Or adding a test and fixing nothing would be the smallest change of all.
  { score: ({ size }) => (size === 0 ? 1 : 0), why: (_, second) => `${second.name} only adds tests` },
  {
    score: ({ size }) => size,
    why: (first, second) =>
      `it is the smallest change, ${count(first.size, 'line')} against ${second.name}'s ${second.size}`,
  },
];

const deciding = (a: Rankable, b: Rankable) => CRITERIA.find(({ score }) => score(a) !== score(b));

export type Ranked = { rank: number; sameAs: string | null; reason: string | null };

function explain(first: Rankable, others: Rankable[]): string | null {
  if (first.outcome !== 'passed' && first.outcome !== 'unchecked') return null;
  const second = others.find(({ tree }) => tree !== first.tree);
  const why = second
    ? (deciding(first, second)?.why(first, second) ?? `it ties with ${second.name}, and was started first`)
    : others.length > 0
      ? 'no attempt differs from it'
      : 'it is the only attempt';
  return first.outcome === 'passed' ? `it passes, and ${why}` : `${why}; nothing was checked`;
}

/** Best first. Ties keep their order, and identical attempts stand together. */
export function rankAttempts<T extends Rankable>(attempts: readonly T[]): (T & Ranked)[] {
  const twinOf = (attempt: T) =>
    (attempt.tree !== null &&
      attempt.outcome !== 'empty' &&
      attempts.find(
        ({ tree, unfinished }) => tree === attempt.tree && !unfinished === !attempt.unfinished,
      )) ||
    attempt;
  const sorted = attempts.toSorted((a, b) => {
    const criterion = deciding(a, b);
    return criterion
      ? criterion.score(a) - criterion.score(b)
      : attempts.indexOf(twinOf(a)) - attempts.indexOf(twinOf(b));
  });
  return sorted.map((attempt, n) => ({
    ...attempt,
    rank: n + 1,
    sameAs: twinOf(attempt) === attempt ? null : twinOf(attempt).name,
    reason: n === 0 ? explain(attempt, sorted.slice(1)) : null,
  }));
}
