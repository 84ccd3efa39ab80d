/** Finds the line of each review comment again after the diff has changed, and turns the comments into one message. */

import { isCode, type Row } from '../../../base/patch.ts';
import { visible } from '../../../ui/escape.ts';

type Anchor = {
  line: number;
  isRemoved: boolean;
  code: string;
  /** The lines above and below, which tell this line from others with the same text. */
  around: [string, string];
};

export type LineComment = Anchor & { id: string; path: string; text: string };

const MAX_QUOTE_CHARS = 300;

const quote = (row: Row | undefined) => (row && isCode(row) ? row.text.slice(0, MAX_QUOTE_CHARS) : '');

export function anchorAt(rows: readonly Row[], n: number): Anchor {
  const row = rows[n];
  return {
    line: row?.after ?? row?.before ?? 0,
    isRemoved: row?.kind === 'removed',
    code: quote(row),
    around: [quote(rows[n - 1]), quote(rows[n + 1])],
  };
}

/** Finds the row that a comment is about now. A line that merely reads the same, such as another `}`, won't do. */
export function locate(anchor: Anchor, rows: readonly Row[]): number | undefined {
  const alike = rows.flatMap((row, n) =>
    isCode(row) && (row.kind === 'removed') === anchor.isRemoved && quote(row) === anchor.code ? n : [],
  );
  const isTelling = alike.length === 1 && /\w{3}/.test(anchor.code);
  const [best] = alike
    .map((n) => {
      const { line, around } = anchorAt(rows, n);
      const neighbours = around.filter((text, side) => text === anchor.around[side]).length;
      return { n, neighbours, distance: Math.abs(line - anchor.line) };
    })
    .filter(({ neighbours, distance }) => isTelling || neighbours > 0 || distance === 0)
    .sort((a, b) => b.neighbours - a.neighbours || a.distance - b.distance);
  return best?.n;
}

/** Writes a path on one line, quoted if it has white space that would otherwise be hidden. */
export const showPath = (path: string) => visible(/[\n\t]|^\s|\s$/.test(path) ? JSON.stringify(path) : path);

/**
 * Builds the message for the agent. `rowsOf` gives a file's diff as it is now, so that the line numbers are current.
 */
export function reviewMessage(
  comments: readonly LineComment[],
  rowsOf: (path: string) => readonly Row[],
): string {
  const parts = comments
    .map((comment) => {
      const rows = rowsOf(comment.path);
      const n = locate(comment, rows);
      return { ...comment, ...(n !== undefined && anchorAt(rows, n)), isOutdated: n === undefined };
    })
    .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map(({ path, line, isRemoved, isOutdated, code, text }) => {
      const notes = [isRemoved && 'a line that you removed', isOutdated && 'as it was; it has changed since'];
      const note = notes.filter(Boolean).join(', ');
      return `${showPath(path)}:${line}${note && ` (${note})`}\n> ${visible(code)}\n${visible(text.trim())}`;
    });
  return ['Please address these review comments on your changes.', ...parts].join('\n\n');
}
