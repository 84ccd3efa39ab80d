/** The table of whose tests pass on whose code. */
import { listed } from '../base/text/words.ts';
import type { Attempt } from '../fleet/compare/compare.ts';
import { matrixRows, titleOfSet } from '../fleet/compare/matrix.ts';
import type { CrossRun } from '../fleet/evidence/cross-examine.ts';
import { oneLine } from './escape.ts';
import { renderTable } from './table.ts';
import type { Colours } from './terminal.ts';

function resultCell(result: CrossRun['result'], colours: Colours): string {
  if (result === 'pass') return colours.green(result);
  if (result === 'fail') return colours.red(result);
  return result === 'unfit' ? colours.yellow(result) : colours.dim('-');
}

/** Gives no lines if no attempt has a test that fails on the target. */
export function renderMatrix(
  attempts: readonly Attempt[],
  colours: Colours,
  width: number | undefined,
): string[] {
  const examined = matrixRows(attempts);
  const [first] = examined;
  if (!first) return [];
  const sets = first.evidence.tests;
  const columns = [
    { title: 'ON THE CODE OF' },
    ...sets.map((set) => ({ title: oneLine(titleOfSet(set, sets)), least: 5 })),
  ];
  const targetRow = [oneLine(first.into), ...sets.map(() => resultCell('fail', colours))];
  const rows = examined.map(({ name, evidence }) => [
    oneLine(name),
    ...evidence.tests.map(({ result }) => resultCell(result, colours)),
  ]);
  const unfit = examined.flatMap(({ evidence }) => evidence.tests.filter(({ result }) => result === 'unfit'));
  const names = [...new Set(unfit.flatMap((run) => run.names ?? []))];
  const legend = `unfit: the tests need ${listed(names, 4)}, which only their author has, so that doesn't count.`;
  return [
    '',
    ...renderTable(columns, [targetRow, ...rows], colours, width),
    ...(unfit.length > 0 ? [colours.dim(oneLine(legend))] : []),
  ];
}
