/**
 * Parses Claude Code's screen. Everything that a model or a tool prints is indented or follows a bullet, so a
 * horizontal rule that starts in the first column is always drawn by Claude Code itself.
 */

import { widthOf } from '../../../base/text/text-width.ts';
import { INTERRUPTED, type TurnReport } from '../../outcome.ts';
import { rowsOf } from '../screen-text.ts';

type Option = { label: string; selected: boolean };

export type Panel = {
  /** Undefined when the top has scrolled off. */
  title: string | undefined;
  /** Every line, trimmed. */
  lines: string[];
  /** The rows between the dashed rules, such as a command, or those of them that show. */
  body: string[];
  /** The line above the options. */
  question: string;
  options: Option[];
  /** The rows below the body, as they are drawn. */
  rows: string[];
  /** The number of this request among several that were made at once. */
  position: number;
  width: number;
  /** Whether the panel ends in its key hints. Those are drawn last, so the panel is then complete. */
  hasHints: boolean;
};

export type Screen = {
  /** The input box. Its text may be a placeholder. */
  input?: { text: string; isShell: boolean } | undefined;
  /** The dialog that is open, if any. */
  panel?: Panel | undefined;
  isWorking: boolean;
  /** The footer shows a hint that appears only when idle, or shows the permission mode under an empty input box. */
  looksIdle: boolean;
  /** Says when Claude Code will resume after a usage limit, such as "continuing automatically at 3pm". */
  limitNotice?: string | undefined;
  hasBackgroundShell?: boolean;
  /** The conversation above the box. */
  transcript: string[];
};

/** The rules around an input box that is too short for its text say how many rows are out of view. */
const RULE = /^(?:─+ [↑↓] \d+ more )?[─▔]{8}/;
const SCROLLED = /^─+ ↑ \d+ more /;
const DASHES = /^╌{8}/;
const KEY_HINTS = /^ +(?:\S+ to [^·]+ · )*(?:esc|enter) to [^·]+(?: · [^·]+)*$/i;
const CURSOR = /^ +❯ \S/;
const NUMBERED = /^ +(❯ )?(\d+)\. (.*)$/;
const DRAFT_NOTICE = /^ +Send or clear your message to answer/;
const SPINNER = /^[·✢✳✶✻✽*] [^·]*…/;
const WILL_CONTINUE = /^ +(?:.* · )?(Continuing (?:automatically|shortly)[^·\n]*)/m;
const SHELL_COUNT = /(?:^ +| · )\d+ shells?(?: · |$)/m;
const SIDE_PANE = /^(.*)│ +✕$/;
/** Terminals differ over the width of some characters. */
const COLUMN_SLACK = 4;

/** Removes the pane of changes that opens on the right of a wide terminal after the first edit. */
function withoutSidePane(rows: string[]): string[] {
  const corner = SIDE_PANE.exec(rows[0] ?? '')?.[1];
  if (corner === undefined) return rows;
  const column = widthOf(corner);
  const edges = rows.map((row) =>
    [...row.matchAll(/│/g)].findLast(
      ({ index }) => Math.abs(widthOf(row.slice(0, index)) - column) <= COLUMN_SLACK,
    ),
  );
  const end = [...edges, undefined].indexOf(undefined);
  // The real pane reaches down to the input box. Anything else is a tall command that imitates it.
  const isOwn = end === rows.length || RULE.test(rows[end] ?? '');
  return isOwn ? rows.map((row, n) => (n < end ? row.slice(0, edges[n]?.index).trimEnd() : row)) : rows;
}

function readOptions(rows: string[]): { options: Option[]; start: number } {
  const first = rows.findLastIndex((row) => NUMBERED.exec(row)?.[2] === '1');
  if (first >= 0) {
    const matches = rows.slice(first).map((row) => NUMBERED.exec(row));
    const options = matches.flatMap((match) =>
      match ? { label: match[3] ?? '', selected: !!match[1] } : [],
    );
    return { options, start: first };
  }
  // Options with no numbers are the paragraph that holds the cursor.
  const cursor = rows.findLastIndex((row) => CURSOR.test(row));
  if (cursor < 0) return { options: [], start: 0 };
  const start = rows.lastIndexOf('', cursor) + 1;
  const paragraph = rows.slice(start, [...rows, ''].indexOf('', cursor));
  const options = paragraph.map((row) => ({ label: row.replace(/^[ ❯]+/, ''), selected: CURSOR.test(row) }));
  return { options, start };
}

/** The question is the last paragraph. Quoted rows are skipped, because they hold a tool's own words. */
function readQuestion(rows: string[]): string {
  const unquoted = rows.map((row) => (row.startsWith(' │') ? '' : row.trim()));
  return unquoted.join('\n').trim().split('\n\n').at(-1)?.replaceAll('\n', ' ').trim() ?? '';
}

function readPanel(rows: string[]): Panel {
  const top = rows.findLastIndex((row) => RULE.test(row));
  const inside = rows.slice(top + 1);
  const lines = inside.map((row) => row.trim()).filter(Boolean);
  const close = inside.findLastIndex((row) => DASHES.test(row));
  const open = inside.findLastIndex((row, n) => n < close && DASHES.test(row));
  const below = inside.slice(close + 1);
  const { options, start } = readOptions(below);
  const [, title, position] = (top >= 0 && /^(.*?)(?: {2,}(\d+) of \d+)?$/.exec(lines[0] ?? '')) || [];
  return {
    title,
    lines,
    body: inside.slice(open + 1, Math.max(close, 0)).map((row) => row.replace(/^ (│ ?)?/, '')),
    question: readQuestion(below.slice(0, start)),
    options,
    rows: below,
    position: Number(position ?? 1),
    width: (inside[close] ?? rows[top] ?? '').length,
    hasHints: KEY_HINTS.test(rows.at(-1) ?? ''),
  };
}

export function readScreen(text: string): Screen {
  const rows = withoutSidePane(rowsOf(text));
  while (rows.at(-1) === '') rows.pop();
  const bottom = rows.findLastIndex((row) => RULE.test(row));
  const top = rows.findLastIndex((row, n) => n < bottom && RULE.test(row));
  const [first = '', ...more] = top < 0 ? [] : rows.slice(top + 1, bottom);
  const hasPrompt = /^[❯!](\s|$)/.test(first) || SCROLLED.test(rows[top] ?? '');
  const isBox = hasPrompt && more.every((row) => !/^\S/.test(row));

  if (!isBox) {
    const own = rows.slice(bottom + 1);
    const isFramed = own.every((row) => !/^\S/.test(row) || DASHES.test(row));
    const isDialog = isFramed && (KEY_HINTS.test(own.at(-1) ?? '') || own.some((row) => CURSOR.test(row)));
    return {
      panel: isDialog ? readPanel(rows) : undefined,
      isWorking: false,
      looksIdle: false,
      transcript: [],
    };
  }

  const input = { text: [first.slice(1), ...more].join('\n').trim(), isShell: first.startsWith('!') };
  const above = rows.slice(0, top);
  const footer = rows.slice(bottom + 1).join('\n');
  // Text typed while a dialog is open goes to an input box below it.
  const frame = above.findLastIndex((row) => /^\S/.test(row));
  const isFramed = frame < 0 || RULE.test(above[frame] ?? '') || DASHES.test(above[frame] ?? '');
  const hasDialog = isFramed && above.slice(frame + 1).some((row) => DRAFT_NOTICE.test(row));
  return {
    input,
    panel: hasDialog ? readPanel(above) : undefined,
    isWorking:
      footer.includes('esc to interrupt') ||
      SPINNER.test(above[frame] ?? '') ||
      input.text === 'Press up to edit queued messages',
    looksIdle:
      footer.includes('? for shortcuts') ||
      (input.text === '' && /(mode|edits|permissions|ask) on\b/.test(footer)),
    limitNotice: WILL_CONTINUE.exec(footer)?.[1]?.trim().replace(/^C/, 'c'),
    hasBackgroundShell: SHELL_COUNT.test(footer),
    transcript: above,
  };
}

/** Reads an API error or an interruption from the end of the conversation on the screen. */
export function readEnding({ transcript }: Screen): TurnReport | undefined {
  const start = transcript.findLastIndex((row) => /^\S/.test(row));
  const last = transcript.slice(start, [...transcript, ''].indexOf('', start));
  const error = /^∷ (API Error.*)/.exec(last.join(' ').replace(/\s+/g, ' '))?.[1];
  if (error) return { detail: error, failed: true };
  const isInterrupted = transcript.slice(start).some((row) => /^(∷| +⎿)\s+Interrupted · /.test(row));
  return isInterrupted ? { detail: INTERRUPTED } : undefined;
}
