/** Draws the ranking of `muster compare`, and the output of an attempt's checks. */
import { stripVTControlCharacters } from 'node:util';
import { formatDuration } from '../base/text/duration.ts';
import { listed, withoutFullStop } from '../base/text/words.ts';
import { describeFailure, failuresOfWork } from '../fleet/checks/failure-message.ts';
import type { CheckResult } from '../fleet/checks/run-checks.ts';
import type { Attempt } from '../fleet/compare/compare.ts';
import { diffCell } from './agent-table.ts';
import { oneLine, visible } from './escape.ts';
import { renderLastMessage } from './last-message.ts';
import { renderReview } from './review.ts';
import { type Column, renderTable } from './table.ts';
import type { Colours } from './terminal.ts';
import { renderMatrix } from './test-matrix.ts';
import { formatCost } from './usage.ts';

function checkCell(result: CheckResult | undefined, colours: Colours): string {
  if (!result) return colours.dim('-');
  if (result.inconclusive) return colours.yellow('unknown');
  const word = result.passed ? colours.green('pass') : colours.red(result.timedOut ? 'timeout' : 'fail');
  return `${word} ${colours.dim(formatDuration(result.durationMs))}`;
}

function noteCell(attempt: Attempt, colours: Colours): string {
  const { outcome, flags, unfinished, problem, checks, evidence } = attempt;
  const failed = failuresOfWork(checks).map(({ name }) => name);
  const inconclusive = checks.filter((result) => result.inconclusive);
  const notes = [
    ...(problem ? [problem.message] : []),
    ...(outcome === 'empty' ? ['no change'] : []),
    // The note names the failed checks, because a narrow terminal may cut off their columns.
    ...(failed.length > 0 && checks.length > 1 ? [`fails ${listed(failed)}`] : []),
    ...(inconclusive.length > 0 ? [`couldn't be checked: ${listed(inconclusive.map(describeFailure))}`] : []),
    ...(checks.some(({ cached }) => cached) ? ['cached result; --no-cache runs the checks again'] : []),
    ...(outcome === 'conflict' ? ['not checked, since it conflicts'] : []),
    ...(flags.length > 0 ? [`flagged: ${listed(flags, 3)}`] : []),
    ...(evidence.changes === 'tests' ? ['changes only tests'] : []),
    ...(evidence.changes === 'docs' ? ['changes only docs or comments'] : []),
    ...evidence.specialCases
      .slice(0, 3)
      .map(({ file, line, text }) => `special-cases a test at ${file}:${line}: ${text}`),
    ...(unfinished ? [unfinished.replace(/^(is|was) /, '')] : []),
  ];
  return colours.yellow(oneLine(notes.join('; ')));
}

/** The closing lines: how the target does alone, why the first attempt is first, and the verdict. */
function renderVerdict({
  name,
  into,
  reason,
  verdict,
  evidence,
  failsLikeTarget,
  review,
}: Attempt): string[] {
  const target = `${into} ${evidence.targetPasses ? 'passes' : 'fails'} the checks without any attempt.`;
  const standing = `${name} is first${verdict === 'undecided' ? ', but' : ':'} ${withoutFullStop(reason ?? '')}.`;
  return [
    ...(evidence.targetPasses === null ? [] : [target]),
    reason ? standing : 'No attempt passes and can land.',
    ...(failsLikeTarget ? [`Each fails just as ${into} does, so the check is probably at fault.`] : []),
    ...renderReview({ review, verdict }),
    `Verdict: ${verdict}`,
  ].map(oneLine);
}

/** The last messages under an attempt's row. Identical attempts share the row, so theirs are given by name. */
function messageLines(attempt: Attempt, attempts: readonly Attempt[], width: number | undefined): string[] {
  const sharing = [attempt, ...attempts.filter(({ sameAs }) => sameAs === attempt.name)];
  return sharing.flatMap(({ name, lastMessage }) =>
    renderLastMessage(lastMessage, `      ${sharing.length > 1 ? `${oneLine(name)} ` : ''}said: `, width),
  );
}

export function renderComparison(
  attempts: readonly Attempt[],
  colours: Colours,
  width: number | undefined,
): string[] {
  const checkNames = [...new Set(attempts.flatMap(({ checks }) => checks.map(({ name }) => name)))];
  const namesOfIdentical = ({ name }: Attempt) => [
    name,
    ...attempts.filter(({ sameAs }) => sameAs === name).map((other) => other.name),
  ];
  const columns: (Column & { cell(attempt: Attempt): string })[] = [
    { title: 'RANK', cell: ({ rank }) => String(rank) },
    {
      title: 'AGENT',
      least: 16,
      cell: (attempt) => colours.bold(oneLine(namesOfIdentical(attempt).join(' = '))),
    },
    { title: 'MODEL', least: 0, cell: ({ program }) => oneLine(program.replace(/^\S*\//, '')) },
    ...checkNames.map((name) => ({
      title: oneLine(name).toUpperCase(),
      least: 8,
      cell: ({ checks }: Attempt) =>
        checkCell(
          checks.find((result) => result.name === name),
          colours,
        ),
    })),
    {
      title: 'CONFLICTS',
      least: 9,
      cell: ({ conflicts }) =>
        conflicts.length > 0 ? colours.red(oneLine(listed(conflicts, 2))) : colours.dim('-'),
    },
    { title: 'DIFF', cell: (attempt) => diffCell(attempt, colours) },
    { title: 'TIME', cell: ({ workedMs }) => (workedMs === null ? '?' : formatDuration(workedMs)) },
    { title: 'COST', cell: ({ costUsd }) => formatCost(costUsd) },
  ];
  const shown = attempts.filter(({ sameAs }) => sameAs === null);
  const [heading = '', ...rows] = renderTable(
    columns,
    shown.map((attempt) => columns.map(({ cell }) => cell(attempt))),
    colours,
    width,
  );
  // Each attempt's note has a line of its own, since a flag must never be cut off.
  const notes = shown.map((attempt) => noteCell(attempt, colours));
  const messages = shown.map((attempt) =>
    messageLines(attempt, attempts, width).map((line) => colours.dim(line)),
  );
  const [first] = attempts;
  return [
    heading,
    ...rows.flatMap((row, n) => [row, ...(notes[n] ? [`      ${notes[n]}`] : []), ...(messages[n] ?? [])]),
    ...renderMatrix(shown, colours, width),
    '',
    ...(first ? renderVerdict(first) : []),
  ];
}

/** Gives the output of the checks that failed, or of all checks if none failed. */
export function renderCheckLogs({ name, checks, outcome, conflicts }: Attempt, colours: Colours): string[] {
  if (checks.length === 0) {
    const why = {
      conflict: `it conflicts in ${listed(conflicts)}`,
      empty: 'it has no change',
      unchecked: 'there is no check',
    };
    return [
      oneLine(
        `${name} was not checked: ${Object.entries(why).find(([key]) => key === outcome)?.[1] ?? "its work couldn't be read"}.`,
      ),
    ];
  }
  const failed = checks.filter(({ passed }) => !passed);
  return (failed.length > 0 ? failed : checks).flatMap((result) => [
    colours.bold(
      oneLine(
        `${result.passed ? `${result.name} (passed${result.cached ? '; cached' : ''})` : describeFailure(result)}: ${result.command}`,
      ),
    ),
    visible(stripVTControlCharacters(result.output)).trimEnd(),
  ]);
}
