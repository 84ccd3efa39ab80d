/** Colours a unified diff for a terminal. */
import { linesOf, parseRows } from '../base/text/patch.ts';
import type { Colours } from './terminal.ts';

export type PaintedLine = { line: string; paint(text: string): string };

/** Gives each line as it is written, with its colour, so that the caller can wrap or cut it before painting. */
export function paintedLines(patch: string, { bold, cyan, green, red }: Colours): PaintedLine[] {
  const paints = { header: bold, hunk: cyan, added: green, removed: red, same: String, note: String };
  const lines = linesOf(patch);
  return parseRows(patch).map(({ kind }, n) => ({ line: lines[n] ?? '', paint: paints[kind] }));
}
