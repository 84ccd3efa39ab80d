/** Finds the line of each review comment again after the diff has changed, and turns the comments into one message. */

import { isCode, type Row } from '../../../base/text/patch.ts';
import { visible } from '../../../ui/escape.ts';

type Anchor = {
  line: number;
  isRemoved: boolean;
  code: string;
  /**
   * The lines above and the lines below, as many as it takes to tell this line from the others with the same text. A
   * side on which no number of lines does that is null.
   */
  around: [string | null, string | null];
  /** The line's number in the base, unless the agent added it. */
  origin?: number | undefined;
  /** How many lines of the diff had this text, and which of them this was. */
  among?: { count: number; index: number };
};

export type LineComment = Anchor & { id: string; path: string; text: string };

const MAX_QUOTE_CHARS = 300;
const MAX_LINES_AROUND = 20;
const STEPS = [-1, 1] as const;

const quote = (row: Row | undefined) => (row && isCode(row) ? row.text.slice(0, MAX_QUOTE_CHARS) : '');

const lineOf = (row: Row | undefined) => row?.after ?? row?.before ?? 0;

function findAlike(rows: readonly Row[], { code, isRemoved }: Pick<Anchor, 'code' | 'isRemoved'>): number[] {
  return rows.flatMap((row, n) =>
    isCode(row) && (row.kind === 'removed') === isRemoved && quote(row) === code ? n : [],
  );
}

/** Joins the `length` lines that are next to row `n`, going up or down. */
const beside = (rows: readonly Row[], n: number, step: number, length: number) =>
  Array.from({ length }, (_, k) => quote(rows[n + step * (k + 1)])).join('\n');

function tellApart(rows: readonly Row[], n: number, step: number, alike: number[]): string | null {
  let twins = alike.filter((other) => other !== n);
  for (let length = 1; length <= MAX_LINES_AROUND; length++) {
    const line = quote(rows[n + step * length]);
    twins = twins.filter((other) => quote(rows[other + step * length]) === line);
    if (twins.length === 0) return beside(rows, n, step, length);
  }
  return null;
}

export function anchorAt(rows: readonly Row[], n: number): Anchor {
  const row = rows[n];
  const text = { isRemoved: row?.kind === 'removed', code: quote(row) };
  const alike = findAlike(rows, text);
  return {
    ...text,
    line: lineOf(row),
    around: [tellApart(rows, n, -1, alike), tellApart(rows, n, 1, alike)],
    origin: row?.before,
    among: { count: alike.length, index: alike.indexOf(n) },
  };
}

/** Finds the row that a comment is about now. A line that merely reads the same, such as another `}`, won't do. */
export function locate(anchor: Anchor, rows: readonly Row[]): number | undefined {
  const { around, origin, among = { count: 1, index: 0 } } = anchor;
  const alike = findAlike(rows, anchor);
  const isTelling = among.count === 1 && /\w{3}/.test(anchor.code);
  const candidates = alike.flatMap((n, index) => {
    const distance = Math.abs(lineOf(rows[n]) - anchor.line);
    const sides = STEPS.filter((step, side) => {
      const lines = around[side];
      return typeof lines === 'string' && beside(rows, n, step, lines.split('\n').length) === lines;
    }).length;
    const isSameInBase = origin !== undefined && rows[n]?.before === origin;
    const isAdded = origin === undefined && rows[n]?.kind === 'added';
    // With fewer such lines than before, the one that is gone may be the comment's own, so one side is not enough.
    const isLikely =
      alike.length === among.count
        ? index === among.index && (sides > 0 || distance === 0 || isTelling)
        : sides > 0 && (alike.length > among.count || distance === 0);
    const rank = isSameInBase ? 3 : sides;
    return rank >= 2 || (isAdded && isLikely) ? { n, rank, distance } : [];
  });
  return candidates.sort((a, b) => b.rank - a.rank || a.distance - b.distance)[0]?.n;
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
