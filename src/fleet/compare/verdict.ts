/** Decides whether the evidence is enough to land the first attempt unasked, and says why in words that can be checked. */
import { count, listed } from '../../base/text/words.ts';
import type { CrossRun } from '../evidence/cross-examine.ts';
import {
  bringsProof,
  canLand,
  changesCode,
  countPassedSets,
  failsSet,
  isEligible,
  passesSet,
  type Rankable,
  tiedForFirst,
} from './rank.ts';

export type Verdict = 'proven' | 'reviewed' | 'agreed' | 'only' | 'undecided';

/** `reason` completes "NAME is first: ". It is null if no attempt can land. */
export type Decision = { verdict: Verdict; reason: string | null };

/** The reviewer's reason for choosing the first attempt, and the target's branch. */
export type Circumstances = { branch: string; reviewerReason?: string | undefined };

const namesOf = (attempts: readonly Rankable[]) =>
  listed(
    attempts.map(({ name }) => name),
    4,
  );

/** The positions of all the sets of tests. */
const setsOf = ({ evidence }: Rankable) => evidence.tests.map((_, set) => set);

/** As in "chen's and bo's", for the authors of some sets. */
function ownersOf({ evidence }: Rankable, sets: number[]): string {
  return listed([...new Set(sets.map((set) => `${evidence.tests[set]?.author}'s`))], 4);
}

/** Whether `rival` passes more of the tests on which the two can be compared. */
function passesMore(rival: Rankable, first: Rankable): boolean {
  const isFair = (set: number) => rival.evidence.tests[set]?.result !== 'unfit';
  const won = setsOf(first).filter((set) => passesSet(rival, set) && failsSet(first, set));
  const lost = setsOf(first).filter((set) => passesSet(first, set) && !passesSet(rival, set) && isFair(set));
  return won.length > lost.length;
}

/**
 * A test of its author's own helper fails on the target because the helper is missing, whether or not the task is
 * done. If that is all that puts `first` before `rival`, this gives the names that such tests need.
 */
function namesBehindLead(first: Rankable, rival: Rankable): string[] {
  const isContender = isEligible(rival) && changesCode(rival) && !rival.evidence.proves;
  if (!isContender || first.evidence.fixes.length > 0) return [];
  const onRival = rival.evidence.tests.filter((_, set) => passesSet(first, set));
  if (onRival.some(({ result }) => result !== 'unfit')) return [];
  return [...new Set(onRival.flatMap(({ names }) => names ?? []))];
}

/** Why the first attempt must not land unasked, whatever speaks for it. */
function findObjection(first: Rankable, rivals: Rankable[]): string | undefined {
  if (first.unfinished) return `it ${first.unfinished}, so it lands only by name`;
  if (first.flags.length > 0) return `it ${listed(first.flags, 2)}, so it lands only by name`;
  const stronger = rivals.find((rival) => passesMore(rival, first));
  if (stronger) {
    const obstacle = stronger.unfinished ?? listed(stronger.flags, 2);
    return `it fails tests that ${stronger.name} passes${obstacle ? `; ${stronger.name} ${obstacle}` : ''}`;
  }
  const untried = setsOf(first).filter(
    (set) => first.evidence.tests[set]?.result === 'not-run' && rivals.some((rival) => passesSet(rival, set)),
  );
  if (untried.length > 0) return `${ownersOf(first, untried)} tests were not run on it`;
  for (const rival of rivals) {
    const names = namesBehindLead(first, rival);
    if (names.length > 0)
      return `the only tests that speak for it need ${listed(names, 3)}, so they say nothing against ${rival.name}`;
  }
  const [shortcut] = first.evidence.specialCases;
  if (shortcut && rivals.some(changesCode))
    return `it answers a test's own input at ${shortcut.file}:${shortcut.line}`;
  return undefined;
}

/** Files that ran together have one exit code between them, which doesn't say that each of them fails. */
function describeTests(runs: CrossRun[]): string {
  const files = runs.flatMap((run) => run.files);
  return `${files.length > runs.length ? 'some of ' : ''}its tests in ${listed(files, 3)}`;
}

/** As in "bo and chen fail ava's", with one clause for the rivals that fail the same authors' tests. */
function describeBeaten(first: Rankable, rivals: Rankable[]): string[] {
  const passed = setsOf(first).filter((set) => passesSet(first, set));
  const byOwners = new Map<string, Rankable[]>();
  for (const rival of rivals) {
    const failed = passed.filter((set) => rival.evidence.tests[set]?.result === 'fail');
    const owners = ownersOf(first, failed);
    if (failed.length > 0) byOwners.set(owners, [...(byOwners.get(owners) ?? []), rival]);
  }
  return [...byOwners]
    .slice(0, 3)
    .map(([owners, beaten]) => `${namesOf(beaten)} ${beaten.length === 1 ? 'fails' : 'fail'} ${owners}`);
}

function describeProof(first: Rankable, rivals: Rankable[], branch: string): string {
  const { name, evidence } = first;
  const passed = setsOf(first).filter((set) => passesSet(first, set));
  const own = evidence.tests.filter(
    (run) => run.result === 'pass' && run.author === name && run.failsOnTarget,
  );
  const others = passed.filter((set) => evidence.tests[set]?.author !== name);
  const proofs = [
    ...(evidence.fixes.length > 0 ? [`it passes ${listed(evidence.fixes)}, which ${branch} fails`] : []),
    ...(own.length > 0 ? [`${describeTests(own)} fail on ${branch}`] : []),
  ];
  if (others.length > 0) {
    const owners = ownersOf(first, others);
    proofs.push(
      proofs.length > 0
        ? `it also passes ${owners} tests`
        : `it passes ${owners} tests, which fail on ${branch}`,
    );
  }
  const lost = setsOf(first).filter(
    (set) => failsSet(first, set) && rivals.some((rival) => passesSet(rival, set)),
  );
  const concessions = lost.length > 0 ? [`it fails ${ownersOf(first, lost)}`] : [];
  return [proofs.join(', and '), ...describeBeaten(first, rivals), ...concessions].join('; ');
}

/** What put the first attempt ahead of `second`, where the evidence left them tied. */
function describeTieBreak(
  first: Rankable,
  second: Rankable,
  all: readonly Rankable[],
  { reviewerReason }: Circumstances,
): string {
  if (reviewerReason !== undefined) return 'the reviewer prefers it';
  if (first.evidence.agreement !== second.evidence.agreement) return 'it is the most like the others';
  if (bringsProof(first, all) && !bringsProof(second, all)) return 'it comes with its own tests';
  if (countPassedSets(first) > countPassedSets(second)) return 'more of the tests could be run on it';
  if (first.size === second.size) return 'it was started first';
  return `it changes ${count(first.size, 'line')} against ${second.size}`;
}

/** Whether more of the tied attempts made the first one's change than made any other. */
function isAgreed(first: Rankable, tied: Rankable[]): boolean {
  const allies = ({ evidence }: Rankable) => tied.filter(({ name }) => evidence.agreesWith.includes(name));
  const camp = allies(first);
  const others = tied.filter((attempt) => attempt !== first && !camp.includes(attempt));
  return camp.length > 0 && others.every((attempt) => allies(attempt).length < camp.length);
}

function describeDoubt(first: Rankable, contenders: Rankable[], branch: string): string {
  const checked =
    first.outcome === 'passed' ? `no test shows that it does more than ${branch}` : 'nothing was checked';
  return `${checked}, and nothing tells it from ${namesOf(contenders)}`;
}

export function decide(ranked: readonly Rankable[], circumstances: Circumstances): Decision {
  const [first, ...rest] = ranked;
  if (!first || !canLand(first)) return { verdict: 'undecided', reason: null };
  const { branch, reviewerReason } = circumstances;
  const rivals = rest.filter(canLand);
  const objection = findObjection(first, rivals);
  if (objection) return { verdict: 'undecided', reason: objection };

  const tied = tiedForFirst(ranked);
  if (first.evidence.proves) {
    const level = tied.filter(({ tree }) => tree !== first.tree);
    const tie = level[0]
      ? `; the tests don't tell it from ${namesOf(level)}, and ${describeTieBreak(first, level[0], ranked, circumstances)}`
      : '';
    return { verdict: 'proven', reason: describeProof(first, rivals, branch) + tie };
  }
  if (rest.length === 0) return { verdict: 'only', reason: 'it is the only attempt' };

  // Words and tests can be the whole task, but not if another attempt took it to be about code.
  const coders = rest.filter(changesCode);
  if (!changesCode(first) && coders.length > 0)
    return {
      verdict: 'undecided',
      reason: `it changes no code, unlike ${namesOf(coders)}, which can't land unasked`,
    };
  if (reviewerReason !== undefined)
    return { verdict: 'reviewed', reason: `the reviewer chose it: ${reviewerReason}` };
  if (isAgreed(first, tied))
    return { verdict: 'agreed', reason: `${listed(first.evidence.agreesWith, 4)} made much the same change` };

  const contenders = rivals.filter(
    (rival) =>
      (changesCode(rival) || !changesCode(first)) &&
      (isEligible(rival) || (rival.unfinished === null && rival.evidence.proves)),
  );
  if (contenders.length > 0)
    return { verdict: 'undecided', reason: describeDoubt(first, contenders, branch) };
  const passes = first.outcome === 'passed' ? 'passes' : 'can land';
  const hasBarredRival = rivals.some((rival) => changesCode(rival) || !changesCode(first));
  const kind = hasBarredRival ? 'finished attempt with no flag' : 'attempt';
  return {
    verdict: 'only',
    reason: `it is the only ${kind} that ${passes}${changesCode(first) ? ' and changes code' : ''}`,
  };
}
