/**
 * Makes lines and boxes of a given width. The functions that take a `text` escape it; those that take a
 * `line` expect it escaped.
 */
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui';
import { visible } from '../../ui/escape.ts';

export type Paint = (text: string) => string;

/** The two borders of a box, and a space inside each. */
export const BOX_MARGIN = 4;

const ASCII = /^[ -~]*$/;
/** Splitting into graphemes takes quadratic time, so a long line is taken in pieces. */
const PIECES = /.{1,2000}/gsu;
const STYLES = new RegExp(`${'\x1b'}\\[[\\d;]*m`, 'g');
/** Matches a line of Latin letters, common punctuation and box drawing, each of which takes one column. */
const NARROW = /^[ -~\u00a1-\u00ac\u00ae-\u024f\u2010-\u2027\u2500-\u257f]*$/;
const graphemes = new Intl.Segmenter();

/**
 * Measures a line. Most lines avoid pi-tui, which splits any styled line into graphemes and is a hundred
 * times slower.
 */
function widthOf(line: string): number {
  const plain = line.replace(STYLES, '');
  return NARROW.test(plain) ? plain.length : visibleWidth(line);
}

export const safeText = (text: string) => visible(text).replaceAll('\t', '    ');

export const safeLines = (text: string) => safeText(text).split('\n');

/** Breaks a safe line at the edge and drops nothing, not even a space. */
export function breakLine(line: string, width: number): string[] {
  if (ASCII.test(line)) return line.match(new RegExp(`.{1,${Math.max(1, width)}}`, 'g')) ?? [''];
  const rows: string[] = [];
  let row = '';
  let used = 0;
  for (const piece of line.match(PIECES) ?? []) {
    for (const { segment } of graphemes.segment(piece)) {
      const size = visibleWidth(segment);
      if (used > 0 && used + size > width) {
        rows.push(row);
        row = '';
        used = 0;
      }
      row += segment;
      used += size;
    }
  }
  return [...rows, row];
}

/** Wraps commands and output, where every character matters, at the edge. */
export const exactLines = (text: string, width: number) =>
  safeLines(text).flatMap((line) => breakLine(line, width));

/** Wraps prose between words. */
export const proseLines = (text: string, width: number) =>
  safeLines(text).flatMap((line) =>
    (line.match(PIECES) ?? ['']).flatMap((piece) => wrapTextWithAnsi(piece, Math.max(1, width))),
  );

export const cut = (line: string, width: number) =>
  widthOf(line) > width ? truncateToWidth(line, width, '…') : line;

export function padded(line: string, width: number): string {
  const missing = width - widthOf(line);
  return missing < 0 ? truncateToWidth(line, width, '…', true) : line + ' '.repeat(missing);
}

/**
 * Puts `left` and `right` at the ends of a line. `left` is cut to make room, but if that would leave it fewer
 * than `least` columns, `right` is dropped instead.
 */
export function spread(left: string, right: string, width: number, least = width / 2): string {
  const room = width - widthOf(right) - 1;
  return room < Math.min(least, widthOf(left)) ? cut(left, width) : `${padded(left, room)} ${right}`;
}

function edge(corners: string, label: string, width: number, border: Paint): string {
  const text = label && ` ${cut(label, width - 6)} `;
  const rest = '─'.repeat(Math.max(0, width - 3 - visibleWidth(text)));
  return border(`${corners[0]}─`) + text + border(rest + corners[1]);
}

type Frame = { title?: string; footer?: string; border: Paint };

export function box(lines: readonly string[], width: number, { title = '', footer = '', border }: Frame) {
  const side = border('│');
  // A wrapped line may leave its style on, which would colour the border.
  const closed = (line: string) => (line.includes('\x1b') ? `${line}\x1b[0m` : line);
  return [
    edge('╭╮', title, width, border),
    ...lines.map((line) => `${side} ${closed(padded(line, width - BOX_MARGIN))} ${side}`),
    edge('╰╯', footer, width, border),
  ];
}
