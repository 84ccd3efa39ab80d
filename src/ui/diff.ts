import { count } from '../base/text/words.ts';
import type { Diff } from '../fleet/changes/diff.ts';
import { diffCell } from './agent-table.ts';
import { oneLine, visible } from './escape.ts';
import { paintedLines } from './patch.ts';
import { renderTable } from './table.ts';
import type { Colours } from './terminal.ts';

/** A last line with no line break has been cut short, and is left out. */
export function renderPatch(patch: string, colours: Colours): string[] {
  const wholeLines = patch.slice(0, patch.lastIndexOf('\n') + 1);
  return paintedLines(visible(wholeLines), colours).map(({ line, paint }) => paint(line));
}

export function renderStat(diff: Diff, colours: Colours, width: number | undefined): string[] {
  if (diff.files.length === 0) return [];
  const rows = diff.files.map((file) => [
    oneLine(file.from ? `${file.from} => ${file.path}` : file.path),
    file.change,
    file.binary ? 'binary' : diffCell(file, colours),
  ]);
  const table = renderTable(
    [{ title: 'FILE', least: 20 }, { title: 'CHANGE' }, { title: 'DIFF' }],
    rows,
    colours,
    width,
  );
  return [...table, `${count(diff.files.length, 'file')}, ${diffCell(diff, colours)}`];
}
