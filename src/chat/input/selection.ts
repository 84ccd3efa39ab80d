/** Selecting with the mouse, which the terminal leaves to a program that takes the wheel. */
import { stripVTControlCharacters } from 'node:util';
import { CURSOR_MARKER } from '@earendil-works/pi-tui';
import { sliceByColumn } from '@earendil-works/pi-tui/dist/utils.js';
import type { Frame } from '../panels/layout.ts';
import type { Point } from '../terminal/display.ts';

const FAR = 10_000;

/** The frame is held still while the button is down, so text that streams in can't slip under the pointer. */
export type Selection = { frame: Frame; from: Point; to: Point };

type Span = { row: number; line: string; start: number; end: number };

/** One that starts in the conversation stays in it, and leaves out the cards' borders. */
function spansOf({ frame, from, to }: Selection): Span[] {
  const { width, height } = frame.stage;
  const isInStage = from.row < height && from.column < width;
  const [first = from, last = to] = [from, to].sort((a, b) => a.row - b.row || a.column - b.column);
  return frame.lines.slice(0, isInStage ? height : undefined).flatMap((styled, row) => {
    if (row < first.row || row > last.row) return [];
    const line = stripVTControlCharacters(styled.replace(CURSOR_MARKER, ''));
    if (isInStage && first.row !== last.row && /^[╭╰]/.test(line)) return [];
    const inset = isInStage && line.startsWith('│') ? 2 : 0;
    const start = Math.max(inset, row === first.row ? first.column : 0);
    const end = Math.min(isInStage ? width - inset : FAR, row === last.row ? last.column + 1 : FAR);
    return [{ row, line, start, end: Math.max(start, end) }];
  });
}

const textOf = ({ line, start, end }: Span) => sliceByColumn(line, start, end - start);

export const selectedText = (selection: Selection) =>
  spansOf(selection)
    .map((span) => textOf(span).trimEnd())
    .join('\n');

export function highlighted(selection: Selection): string[] {
  const lines = [...selection.frame.lines];
  for (const span of spansOf(selection)) {
    const [before, after] = [
      sliceByColumn(span.line, 0, span.start),
      sliceByColumn(span.line, span.end, FAR),
    ];
    lines[span.row] = `${before}\x1b[7m${textOf(span)}\x1b[0m${after}`;
  }
  return lines;
}
