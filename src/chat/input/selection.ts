/**
 * Selects text with the mouse. A terminal stops doing that itself once a program asks for the wheel's events.
 */
import { stripVTControlCharacters } from 'node:util';
import { CURSOR_MARKER } from '@earendil-works/pi-tui';
import { sliceByColumn } from '@earendil-works/pi-tui/dist/utils.js';
import type { Frame } from '../panels/layout.ts';
import type { Point } from '../terminal/display.ts';

const FAR = 10_000;

/** The frame is held still while the button is down, so text that streams in can't slip under the pointer. */
export type Selection = { frame: Frame; from: Point; to: Point };

type Span = { row: number; line: string; start: number; end: number };

/**
 * Gives the selected part of each row. A selection that starts in the upper panel stays inside it, and leaves
 * out the cards' borders.
 */
function spansOf({ frame, from, to }: Selection): Span[] {
  const { width, height } = frame.upperSize;
  const isInUpperPanel = from.row < height && from.column < width;
  const [first = from, last = to] = [from, to].sort((a, b) => a.row - b.row || a.column - b.column);
  return frame.lines.slice(0, isInUpperPanel ? height : undefined).flatMap((styled, row) => {
    if (row < first.row || row > last.row) return [];
    const line = stripVTControlCharacters(styled.replace(CURSOR_MARKER, ''));
    if (isInUpperPanel && first.row !== last.row && /^[╭╰]/.test(line)) return [];
    const inset = isInUpperPanel && line.startsWith('│') ? 2 : 0;
    const start = Math.max(inset, row === first.row ? first.column : 0);
    const end = Math.min(isInUpperPanel ? width - inset : FAR, row === last.row ? last.column + 1 : FAR);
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
    const before = sliceByColumn(span.line, 0, span.start);
    const after = sliceByColumn(span.line, span.end, FAR);
    lines[span.row] = `${before}\x1b[7m${textOf(span)}\x1b[0m${after}`;
  }
  return lines;
}
