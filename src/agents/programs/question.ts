/**
 * Reads and answers a question with choices. Every supported program draws one as a numbered list, which ends in a row
 * for an answer in the user's own words. Several questions come one at a time, and then a page that submits them.
 */
import { KEYS } from '../../tmux/input.ts';
import type { Channel, Signals } from '../adapter.ts';
import type { Choice, Dialog } from '../dialog.ts';
import { isShowing, refusal, waitFor } from './channel.ts';

/** A row of the list. `isTicked` is set only where several may be chosen. */
export type Row = Choice & { number: number; hasCursor: boolean; isTicked?: boolean | undefined };

/** The place of the row without a number, such as "Done", that ends a list of which several may be chosen. */
const LAST = Number.POSITIVE_INFINITY;
const NUMBERED = /^(\d)\. +(?:\[(.)\] )?(.*)/;
const REDRAW_MS = 10_000;

/** The only choice on a page that shows the answers once more. */
export const SUBMIT: Choice = { label: 'Submit answers', description: '' };

export const askToSubmit = (answers: string) => `Submit these answers? ${answers}`.trim();

/** Gives a row's label and description, whether the description stands below the label or beside it. */
function describeRow(first: string, below: readonly string[], labelColumn: number): Choice {
  const [label = '', ...beside] = first.split(/ {2,}/);
  const parts = { label: [label], description: beside };
  const isTable = beside.length > 0;
  for (const line of below) {
    const cells = line.trim().split(/ {2,}/);
    if (isTable && line.search(/\S/) <= labelColumn) parts.label.push(...cells.splice(0, 1));
    parts.description.push(...cells);
  }
  return { label: parts.label.join(' '), description: parts.description.join(' ') };
}

/**
 * Reads the last list whose numbers stand in `column`. A description is indented further, so it can't pass for a row.
 * `start` is the line on which the list begins.
 */
export function readRows(lines: readonly string[], column: number): { rows: Row[]; start: number } {
  const rows: Row[] = [];
  let start = lines.length;
  for (const [n, line] of lines.entries()) {
    const margin = line.slice(0, column).trim();
    const hasCursor = /^[❯›●]$/.test(margin);
    const [, digit, tick, text = ''] =
      ((hasCursor || margin === '') && NUMBERED.exec(line.slice(column))) || [];
    if (digit === undefined) {
      if (hasCursor && line[column] === ' ')
        rows.push({ label: line.slice(column).trim(), description: '', number: LAST, hasCursor });
      continue;
    }
    const number = Number(digit);
    if (rows.at(-1)?.number !== number - 1) {
      rows.length = 0;
      start = n;
    }
    const rest = lines.slice(n + 1);
    const below = rest.slice(
      0,
      [...rest, ''].findIndex((next) => next.search(/\S/) <= column),
    );
    const isTicked = tick === undefined ? undefined : tick !== ' ';
    rows.push({ ...describeRow(text, below, line.length - text.length), number, hasCursor, isTicked });
  }
  return { rows, start };
}

/**
 * The rows above the program's own, which `own` matches. Unless that row and the first are in view, some may be
 * missing, so none are given.
 */
export function choicesIn(rows: readonly Row[], own: RegExp): Pick<Dialog, 'choices' | 'multiple'> {
  const end = rows.findLastIndex(({ label }) => own.test(label));
  if (end < 1 || rows[0]?.number !== 1) return {};
  const isMultiple = rows[end]?.isTicked !== undefined;
  return {
    choices: rows.slice(0, end).map(({ label, description }) => ({ label, description })),
    multiple: isMultiple,
  };
}

type ReadRows = (signals: Signals) => Row[];

/** Returns a function that waits until the question's rows are as wanted, and throws if they don't get there. */
export function watchRows(channel: Channel, dialog: Dialog, rowsOf: ReadRows) {
  return async (isWanted: (rows: Row[]) => boolean = () => true): Promise<Row[]> => {
    const found = await waitFor(channel, REDRAW_MS, ({ signals, activity }) => {
      const rows = rowsOf(signals);
      return isShowing(activity, dialog) && isWanted(rows) && rows;
    });
    if (found) return found;
    throw refusal(channel, "The question changed or didn't follow the keys, so it was not answered.");
  };
}

export const isTicked = (rows: readonly Row[], number: number) =>
  rows.find((row) => row.number === number)?.isTicked;

/** Answers with the arrow keys, one step at a time, so that Enter is pressed only on a row that was seen selected. */
export async function chooseWithCursor(
  channel: Channel,
  dialog: Dialog,
  numbers: readonly number[],
  rowsOf: ReadRows,
): Promise<void> {
  const until = watchRows(channel, dialog, rowsOf);
  const cursorIn = (rows: Row[]) => rows.find(({ hasCursor }) => hasCursor)?.number;
  async function moveTo(wanted: number): Promise<Row[]> {
    // Halfway through a redraw there is no cursor.
    let rows = await until((now) => cursorIn(now) !== undefined);
    for (let from = cursorIn(rows) ?? wanted; from !== wanted; from = cursorIn(rows) ?? wanted) {
      const direction = from < wanted ? 1 : -1;
      await channel.type(direction > 0 ? KEYS.down : KEYS.up);
      rows = await until((now) => ((cursorIn(now) ?? from) - from) * direction > 0);
    }
    return rows;
  }

  if (dialog.multiple) {
    for (let number = 1; number <= (dialog.choices?.length ?? 0); number++) {
      const isWanted = numbers.includes(number);
      if (isTicked(await moveTo(number), number) === isWanted) continue;
      await channel.type(KEYS.enter);
      await until((rows) => isTicked(rows, number) === isWanted);
    }
  }
  await moveTo(dialog.multiple ? LAST : (numbers[0] ?? 1));
  await channel.type(KEYS.enter);
}
