/** Orders attempts by their evidence. The first criterion that tells two attempts apart decides. */
import { CHANGE_KINDS } from '../evidence/change-kind.ts';
import type { Evidence } from '../evidence/evidence.ts';

export type Outcome = 'passed' | 'unchecked' | 'failed' | 'conflict' | 'empty' | 'error';

export type Rankable = {
  name: string;
  outcome: Outcome;
  flags: string[];
  /** Why its work may be incomplete, as words to follow its name. It is null if the agent finished. */
  unfinished: string | null;
  /** The lines that it adds and removes outside its tests. */
  size: number;
  checks: { passed: boolean }[];
  /** The tree that the target would have, which is the tree that was checked. */
  tree: string | null;
  evidence: Evidence;
};

/** `sameAs` names an earlier attempt with the very same tree. */
export type Ranked = { rank: number; sameAs: string | null };

const OUTCOMES: Outcome[] = ['passed', 'unchecked', 'failed', 'conflict', 'empty', 'error'];

export const canLand = ({ outcome }: Rankable) => outcome === 'passed' || outcome === 'unchecked';

/** Whether it could land without being named. */
export const isEligible = (attempt: Rankable) =>
  canLand(attempt) && attempt.unfinished === null && attempt.flags.length === 0;

/** Whether the attempt is known not to pass one set of tests, by the set's position among them all. */
export const failsSet = ({ evidence }: Rankable, set: number) =>
  ['fail', 'no-code'].includes(evidence.tests[set]?.result ?? '');

export const passesSet = ({ evidence }: Rankable, set: number) => evidence.tests[set]?.result === 'pass';

export const countPassedSets = ({ evidence }: Rankable) =>
  evidence.tests.filter(({ result }) => result === 'pass').length;

/** A set of tests that nobody passes may simply be wrong, so failing it doesn't count. */
function countFailedSets(attempt: Rankable, all: readonly Rankable[]): number {
  return attempt.evidence.tests.filter(
    (_, set) => failsSet(attempt, set) && all.some((other) => passesSet(other, set)),
  ).length;
}

export const changesCode = ({ evidence }: Rankable) => evidence.changes === 'code';

/** Whether it leaves the code alone and shows nothing, although a rival has shown that the code needed a change. */
const missesTheFix = (attempt: Rankable, all: readonly Rankable[]) =>
  !changesCode(attempt) &&
  !attempt.evidence.proves &&
  all.some((rival) => changesCode(rival) && rival.evidence.proves);

/** Whether its own work holds tests that it passes and the target fails. Identical attempts share their tests. */
export function bringsProof({ evidence, tree }: Rankable, all: readonly Rankable[]): boolean {
  const isOwn = (author: string) => all.some((other) => other.name === author && other.tree === tree);
  return evidence.tests.some((run) => run.result === 'pass' && run.failsOnTarget && isOwn(run.author));
}

/** For each criterion, a lower score is better. */
type Criterion = (attempt: Rankable, all: readonly Rankable[]) => number;

/** What running things can tell. Attempts that are level on all of these are tied. */
const BY_EVIDENCE: Criterion[] = [
  ({ outcome }) => OUTCOMES.indexOf(outcome),
  ({ checks }) => -checks.filter(({ passed }) => passed).length,
  ({ unfinished }) => Number(unfinished !== null),
  // A flagged fix lands only by name, but a person should see it before a note that gives up.
  (attempt, all) => Number(missesTheFix(attempt, all)),
  ({ flags }) => Number(flags.length > 0),
  countFailedSets,
  ({ evidence }) => Number(evidence.specialCases.length > 0),
  ({ evidence }) => Number(!evidence.proves),
  ({ evidence }) => CHANGE_KINDS.indexOf(evidence.changes ?? 'docs'),
];

const TIE_BREAKS: Criterion[] = [
  ({ evidence }) => -(evidence.agreement ?? 0),
  // Only the winner's tests land, so a rival that merely passes them would leave the fix without a regression test.
  (attempt, all) => Number(!bringsProof(attempt, all)),
  // A file that is unfit for a rival may also hold tests that it would fail, so the better tested change is the safer.
  (attempt) => -countPassedSets(attempt),
  // Of changes that are shown to work, the smaller is easier to keep. Without proof, the smaller is likelier to be
  // half a fix.
  ({ size, evidence }) => (evidence.proves ? size : -size),
];

function compareBy(criteria: Criterion[], a: Rankable, b: Rankable, all: readonly Rankable[]): number {
  for (const score of criteria) {
    const difference = score(a, all) - score(b, all);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** The attempts that the evidence can't tell from the first, itself included. */
export function tiedForFirst<T extends Rankable>(ranked: readonly T[]): T[] {
  const [first] = ranked;
  return first ? ranked.filter((other) => compareBy(BY_EVIDENCE, first, other, ranked) === 0) : [];
}

/**
 * Gives the attempts with the best first. `preferredTree` is the reviewer's choice, which goes before those that it is
 * tied with. Attempts that nothing tells apart keep their order, and identical ones stand together.
 */
export function rankAttempts<T extends Rankable>(
  attempts: readonly T[],
  preferredTree?: string,
): (T & Ranked)[] {
  const original = (attempt: Rankable) =>
    attempt.tree === null || attempt.outcome === 'empty'
      ? attempt
      : (attempts.find(({ tree }) => tree === attempt.tree) ?? attempt);
  const criteria: Criterion[] = [
    ...BY_EVIDENCE,
    ({ tree }) => Number(tree !== preferredTree),
    ...TIE_BREAKS,
    (attempt, all) => all.indexOf(original(attempt)),
  ];
  const sorted = attempts.toSorted((a, b) => compareBy(criteria, a, b, attempts));
  return sorted.map((attempt, index) => {
    const firstCopy = sorted.find((other) => original(other) === original(attempt));
    return { ...attempt, rank: index + 1, sameAs: firstCopy === attempt ? null : (firstCopy?.name ?? null) };
  });
}
