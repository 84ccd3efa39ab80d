/** Puts the results of starts, kills and landings into words. */

import type { Problem } from '../../../base/error.ts';
import { nameKept } from '../../../base/text/kept-words.ts';
import { describeNothing } from '../../../base/text/landing-words.ts';
import { count, listed } from '../../../base/text/words.ts';
import type { KillResult } from '../../../fleet/kill/kill.ts';
import type { Landed } from '../../../fleet/landing/land.ts';
import type { Started } from '../../../fleet/start/start.ts';
import { toast } from '../ui/toasts.tsx';

/** Returns a sentence on the agents that were killed. Problems and leftovers are shown as toasts that stay. */
export function reportKills(results: KillResult[]): string {
  for (const { problem } of results) if (problem) toast.problem(problem);
  const killed = results.filter((result) => result.killed);
  for (const { name, left } of killed) if (left.length > 0) toast.warn(`Left of ${name}: ${listed(left)}.`);
  const saved = killed.some(({ snapshot }) => snapshot) ? ' Work that had not landed is saved.' : '';
  const others = killed.map(({ name, kept }) =>
    kept ? ` Kept of ${name} for undo: ${nameKept(kept)}.` : '',
  );
  return killed.length > 0
    ? `Killed ${listed(killed.map(({ name }) => name))}.${saved}${others.join('')}`
    : '';
}

export const problemOfStart = ({ name, problem }: Started['failures'][number]): Problem => ({
  ...problem,
  message: `${name} did not start. ${problem.message}`,
});

export function reportFailedStarts(failures: Started['failures']): void {
  for (const failure of failures) toast.problem(problemOfStart(failure));
}

export function describeLanding(landed: Landed): string {
  const { name, into, outcome, commits, files, checks } = landed;
  if (outcome !== 'landed') return describeNothing(landed);
  const passed =
    checks.length > 0 ? `; passed ${listed(checks.map((check) => check.name))}` : '; no check was run';
  return `Landed ${name}'s work on ${into}: ${count(commits.length, 'commit')}, ${count(files.length, 'file')}${passed}.`;
}
