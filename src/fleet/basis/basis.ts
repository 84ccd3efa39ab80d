/**
 * This folder tells whether a result still holds. A result's basis is all that it depends on: the target's commit, the
 * checks, and each attempt's work. This file compares the basis that a result had with the one that it would have now.
 */
import { listed } from '../../base/text/words.ts';

export type AttemptBasis = {
  id: string;
  name: string;
  /** Identifies the change that the agent has made. It is null if that can't be read. */
  work: string | null;
  /** Why the work may be incomplete. That can alter a verdict, but not what a check gives. */
  unfinished: string | null;
};

export type Basis = {
  branch: string;
  commit: string;
  /** Differs whenever the checks do, or their setup, or the reviewer. */
  checks: string;
  attempts: AttemptBasis[];
};

export type Drift = {
  /** What has changed, as clauses such as "main has moved". With none, the whole result holds. */
  changes: string[];
  /** The ids of the attempts whose own checks and flags still hold, whatever has become of their rivals. */
  unaffected: string[];
};

function changesToAll(then: Basis, now: Basis): string[] {
  const changes: string[] = [];
  if (then.branch !== now.branch) changes.push(`your checkout has gone from ${then.branch} to ${now.branch}`);
  else if (then.commit !== now.commit) changes.push(`${now.branch} has moved`);
  if (then.checks !== now.checks) changes.push('the checks or their setup have changed');
  return changes;
}

/** Gives a clause about some attempts, or none if there are none. */
function clause(attempts: readonly AttemptBasis[], predicate: string): string[] {
  const names = attempts.map(({ name }) => name);
  return names.length > 0 ? [`${listed(names, 3)} ${names.length > 1 ? 'have' : 'has'} ${predicate}`] : [];
}

export function driftBetween(then: Basis, now: Basis): Drift {
  const earlier = new Map(then.attempts.map((attempt) => [attempt.id, attempt]));
  const present = new Set(now.attempts.map(({ id }) => id));
  const gone = then.attempts.filter(({ id }) => !present.has(id));
  const joined = now.attempts.filter(({ id }) => !earlier.has(id));
  const same = now.attempts.filter(({ id, work }) => earlier.get(id)?.work === work);
  const reworked = now.attempts.filter((attempt) => earlier.has(attempt.id) && !same.includes(attempt));
  const restated = same.filter(({ id, unfinished }) => earlier.get(id)?.unfinished !== unfinished);
  const toAll = changesToAll(then, now);
  return {
    changes: [
      ...toAll,
      ...clause(reworked, 'different work now'),
      ...clause(restated, 'another status now'),
      ...clause(gone, 'gone'),
      ...clause(joined, 'joined'),
    ],
    unaffected: toAll.length > 0 ? [] : same.map(({ id }) => id),
  };
}
