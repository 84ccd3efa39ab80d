import { count } from '../base/words.ts';
import type { Diff } from '../fleet/changes/diff.ts';
import { diffCell } from './agent-table.ts';
import { oneLine, visible } from './escape.ts';
import { renderTable } from './table.ts';
import type { Colours } from './terminal.ts';

export function renderPatch(patch: string, colours: Colours): string[] {
  let isHeader = false;
  return visible(patch)
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      if (line.startsWith('diff --git ') || line.startsWith('@@')) isHeader = line.startsWith('diff');
      if (isHeader) return colours.bold(line);
      const colour = { '@': colours.cyan, '+': colours.green, '-': colours.red }[line.charAt(0)];
      return colour ? colour(line) : line;
    });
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
