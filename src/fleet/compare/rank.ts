import { count, listed } from '../../base/words.ts';

export type Outcome = 'passed' | 'unchecked' | 'failed' | 'conflict' | 'empty' | 'error';

export type Rankable = {
  name: string;
  outcome: Outcome;
  flags: string[];
  /** Why its work may be only part of what it meant to do. */
  unfinished?: string | null;
  /** The number of lines added and removed, not counting new tests. */
  size: number;
  checks: { passed: boolean }[];
  /** The tree that the target would have. */
  tree: string | null;
};

const OUTCOMES: Outcome[] = ['passed', 'unchecked', 'failed', 'conflict', 'empty', 'error'];

/** A lower score is better. The first criterion on which two attempts differ decides between them. */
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
  // Unfinished work may pass too. This outranks the flags, so that the first attempt is one that `pick` may land.
  {
    score: ({ unfinished }) => (unfinished ? 1 : 0),
    why: (_, second) => `${second.name} ${second.unfinished}`,
  },
  {
    score: ({ flags }) => Math.sign(flags.length),
    why: (_, second) =>
      `it leaves the tests and checks as they are, while ${second.name} ${listed(second.flags, 2)}`,
  },
  // Without this, an attempt that adds a test and fixes nothing would win as the smallest change.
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

/** Sorts the attempts with the best first. Ties keep their order, and identical attempts stand together. */
export function rankAttempts<T extends Rankable>(attempts: readonly T[]): (T & Ranked)[] {
  const firstIdentical = (attempt: T) =>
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
      : attempts.indexOf(firstIdentical(a)) - attempts.indexOf(firstIdentical(b));
  });
  return sorted.map((attempt, n) => ({
    ...attempt,
    rank: n + 1,
    sameAs: firstIdentical(attempt) === attempt ? null : firstIdentical(attempt).name,
    reason: n === 0 ? explain(attempt, sorted.slice(1)) : null,
  }));
}
