/** Sums up a pull request's checks in one word. */
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { parseJson } from '../../base/files.ts';
import { gh } from '../../git/gh.ts';

export type Checks = 'passing' | 'failing' | 'pending' | 'none' | 'unknown';

/** A check run has a name, and a conclusion once it has ended. A commit status has a context and a state. */
export const runSchema = z.object({
  name: z.string().nullish(),
  workflowName: z.string().nullish(),
  context: z.string().nullish(),
  conclusion: z.string().nullish(),
  state: z.string().nullish(),
  startedAt: z.string().nullish(),
  completedAt: z.string().nullish(),
});

export type CheckRun = z.infer<typeof runSchema>;

const GOOD = ['SUCCESS', 'NEUTRAL', 'SKIPPED'];
const UNDECIDED = ['', 'PENDING', 'EXPECTED', 'STALE', 'REQUESTED', 'WAITING', 'QUEUED', 'IN_PROGRESS'];

const resultOf = ({ conclusion, state }: CheckRun) => conclusion || state || '';

function summarise(runs: CheckRun[]): Checks {
  if (runs.length === 0) return 'none';
  const others = runs.map(resultOf).filter((result) => !GOOD.includes(result));
  if (others.length === 0) return 'passing';
  return others.every((result) => UNDECIDED.includes(result)) ? 'pending' : 'failing';
}

function isSameCheck(one: CheckRun, other: CheckRun): boolean {
  const keyOf = ({ name, workflowName, context }: CheckRun) => JSON.stringify([name, workflowName, context]);
  return one !== other && Boolean(one.name || one.context) && keyOf(one) === keyOf(other);
}

/** Runs that overlap were most likely started by different events, and both count, unless one cancelled the other. */
function replaces(later: CheckRun, run: CheckRun): boolean {
  if (!isSameCheck(later, run)) return false;
  const end = run.conclusion === 'CANCELLED' ? run.startedAt : (run.completedAt ?? run.startedAt);
  // gh gives the year 1 for a time that has not come yet.
  const isToCome = (time: CheckRun['startedAt']) => !time || time.startsWith('0001');
  return (
    !isToCome(end) && (isToCome(later.startedAt) ? resultOf(later) === '' : `${later.startedAt}` > `${end}`)
  );
}

/**
 * A commit keeps every run that it has had, including those that a later run replaced. Only `gh pr checks` knows which
 * event started each, and so can tell for certain. Before gh 2.50 it prints no JSON, and the runs' times decide.
 */
export async function readChecks(
  at: Place,
  url: string,
  runs: CheckRun[],
  timeoutMs: number,
): Promise<Checks> {
  const whole = summarise(runs);
  if (whole === 'passing' || !runs.some((run) => runs.some((other) => isSameCheck(run, other)))) return whole;
  const answer = await gh(at, ['pr', 'checks', url, '--json=state'], { timeoutMs }).catch(() => undefined);
  const current = parseJson(z.array(runSchema).min(1), answer);
  return summarise(current ?? runs.filter((run) => !runs.some((later) => replaces(later, run))));
}
