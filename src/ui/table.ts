import Table from 'cli-table3';
import { SIMPLE_TEXT, widthOf } from '../base/text/text-width.ts';
import type { Colours } from './terminal.ts';

export type Column = {
  title: string;
  /**
   * In a narrow terminal the column may be cut to this width, and 0 lets it be dropped. With no `least`, it
   * is never cut.
   */
  least?: number;
};

const GAP = 2;
const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const NO_BORDERS = Object.fromEntries(BORDERS.split(' ').map((part) => [part, '']));
const FILLER = '\ue000';

// The package is loaded on first use, because most tables are plain ASCII.
const cliTruncate = (text: string, width: number) =>
  (require('cli-truncate') as typeof import('cli-truncate')).default(text, width);

export function fit(line: string, width: number): string {
  if (SIMPLE_TEXT.test(line) && width > 0) return line.length > width ? `${line.slice(0, width - 1)}…` : line;
  let fitted = line;
  // cli-truncate counts some clusters narrower than they are, so one cut may not be enough.
  for (let room = width; fitted !== '' && widthOf(fitted) > width; room--) fitted = cliTruncate(line, room);
  return fitted;
}

/** Narrows the columns to fit, taking from the last column that may be cut, then from the one before it. */
function fitWidths(columns: Column[], natural: number[], available: number): number[] {
  let excess = natural.reduce((total, width) => total + width + GAP, -GAP) - available;
  const widths = [...natural];
  for (const [n, { least }] of [...columns.entries()].reverse()) {
    const width = widths[n] ?? 0;
    const cut = Math.max(0, Math.min(excess, width - (least ?? width)));
    widths[n] = width - cut;
    excess -= cut;
  }
  return widths;
}

/**
 * Gives a heading line and one line for each row. Each cell must be a single line that is already escaped.
 */
export function renderTable(
  columns: Column[],
  rows: string[][],
  colours: Colours,
  width = Number.POSITIVE_INFINITY,
): string[] {
  const cells = [columns.map(({ title }) => colours.bold(title)), ...rows];
  const natural = columns.map((_, n) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[n] ?? '')), 0),
  );
  const widths = fitWidths(columns, natural, width);
  const table = new Table({
    chars: { ...NO_BORDERS, middle: ' '.repeat(GAP) },
    style: { 'padding-left': 0, 'padding-right': 0, head: [], border: [] },
  });
  // cli-table3 mismeasures many scripts and newer emoji, so it is given filler of each such cell's true
  // width, and the cells are put back afterwards.
  const originals: string[] = [];
  const measurable = (cell: string) => {
    if (/^\p{ASCII}*$/u.test(cell)) return cell;
    const filler = FILLER.repeat(widthOf(cell));
    if (filler) originals.push(cell);
    return filler;
  };
  for (const row of cells)
    table.push(widths.flatMap((size, n) => (size > 0 ? [measurable(fit(row[n] ?? '', size))] : [])));
  return table
    .toString()
    .replace(new RegExp(`${FILLER}+`, 'g'), () => originals.shift() ?? '')
    .split('\n')
    .map((line) => fit(line.trimEnd(), width));
}
