/** Finds the tasks of a plan that gives each a heading, such as "## Task 2: Add the routes". All under it is its text. */
import { listed } from '../../base/text/words.ts';
import type { Warn } from '../draft.ts';
import { type Block, HEADING_LENGTH, type Section } from './blocks.ts';
import { readLabel } from './label.ts';
import { classify, type Line } from './lines.ts';
import { statusIn } from './status.ts';

const MARKS = /^(#{1,6})\s+/;
const NUMBER = String.raw`(\d{1,4}[a-z]?(?:\.\d{1,3}){0,3})`;
const CALLED_TASK = new RegExp(String.raw`^task[ -]#?${NUMBER}(?:[:.)](?:\s+|$)| ?[-–—] |(?= \()|$)`, 'i');
const NUMBERED = new RegExp(String.raw`^(?:step )?${NUMBER}[:.)]\s+`, 'i');
const WITH_ID = /^T\d{3}\b/;
const DONE_MARK = /[✅✓✔]|[([](?:done|completed?)[)\]]$|[-–—] (?:done|completed?)$/i;
const DONE_STATUS = /^(done|completed?|closed|finished|implemented|merged)\b/;
const BEGUN_STATUS = /^(in progress|doing|in review)\b/;
/** A document that numbers its chapters has some with such names. A task's title is rarely one word either. */
const CHAPTER =
  /^\S+$|\b(overview|background|introduction|summary|goals?|scope|requirements|tasks|steps|risks|questions)$/i;

/** `head` is the heading as if it were a list's item. `isSure` says that it can be nothing but a task. */
type Heading = { head: Line; isSure: boolean };

const levelOf = ({ role, text }: Line) => (role === 'heading' ? MARKS.exec(text)?.[1]?.length : undefined);

function readHeading(line: Line): Heading | undefined {
  const text = line.text.replace(MARKS, '');
  const item = classify(text);
  const words = (item.box ? item.body : text).replace(/\*\*|~~/g, '').trim();
  const done = item.done || /^~~.*~~/.test(text) || DONE_MARK.test(words);
  const called = CALLED_TASK.exec(words);
  const [label = '', ordinal] = called ?? NUMBERED.exec(words) ?? [];
  // A tick or an empty square may only adorn a heading, as in "✅ Done" above a list.
  const isSure = called !== null || WITH_ID.test(words) || (item.box !== undefined && text.includes('['));
  if (!isSure && !ordinal) return undefined;
  const body = words.slice(label.length).trim() || words;
  return { head: { ...line, role: 'item', body, ordinal, box: item.box ?? 'open', done }, isSure };
}

/** Finds the headings that a task's next step follows. They are quoted in a fence that can't be told to be open. */
function findQuoted(lines: readonly Line[], heads: ReadonlyMap<Line, Line>): Set<Line> {
  const quoted = new Set<Line>();
  let isAmongSteps = false;
  for (const line of lines.toReversed()) {
    const step = /^\*\*Step (\d+)/.exec(line.body)?.[1];
    if (heads.has(line)) isAmongSteps = false;
    else if (step && line.role !== 'code') isAmongSteps = step !== '1';
    else if (isAmongSteps && levelOf(line)) quoted.add(line);
  }
  return quoted;
}

/** Gives each of `heads` the lines up to the next heading of its level or above. `outside` are all the other lines. */
function gather(lines: readonly Line[], heads: ReadonlyMap<Line, Line>) {
  const blocks: Block[] = [];
  const outside: Line[] = [];
  const quoted = findQuoted(lines, heads);
  let section: Section = {};
  let open: { rest: Line[]; level: number } | undefined;
  for (const line of lines) {
    const level = levelOf(line);
    const head = heads.get(line);
    if (open && (level === undefined || level > open.level || quoted.has(line))) open.rest.push(line);
    else if (head && level) {
      open = { rest: [], level };
      blocks.push({ head, rest: open.rest, afterGap: true, section });
    } else {
      open = undefined;
      outside.push(line);
      if (level) section = { heading: line.text.replace(MARKS, '').slice(0, HEADING_LENGTH) };
    }
  }
  return { blocks, outside };
}

function withStatus({ head, rest, ...block }: Block): Block {
  const status = statusIn(rest) ?? '';
  const box = BEGUN_STATUS.test(status) ? 'begun' : head.box;
  const end = rest.findLastIndex(({ role }) => role !== 'blank' && role !== 'underline') + 1;
  return {
    ...block,
    head: { ...head, box, done: head.done || DONE_STATUS.test(status) },
    rest: rest.slice(0, end),
  };
}

/** A heading with only a number may just as well be a chapter or group a list. It is a task if text follows each, and no box. */
function areDescribed(blocks: readonly Block[], lines: readonly Line[]): boolean {
  const startsWithText = ({ rest }: Block) => rest.find(({ role }) => role !== 'blank')?.role === 'prose';
  const isTask = (block: Block) => startsWithText(block) && !CHAPTER.test(block.head.body);
  return blocks.length > 1 && blocks.every(isTask) && !lines.some(({ box }) => box);
}

/** Returns undefined if the file's headings are not its tasks. */
export function headingTasks(file: string, lines: readonly Line[], warn: Warn): Block[] | undefined {
  // Boxes that have spec-kit's ids are the tasks, whatever the headings above them are called.
  if (lines.some((line) => line.box && readLabel(line).id)) return undefined;
  const headings = lines.flatMap((line) => {
    const heading = levelOf(line) && readHeading(line);
    return heading ? { line, ...heading } : [];
  });
  const sure = headings.filter(({ isSure }) => isSure);
  const chosen = sure.length > 0 ? sure : headings;
  const { blocks, outside } = gather(lines, new Map(chosen.map(({ line, head }) => [line, head])));
  if (sure.length === 0 && !areDescribed(blocks, lines)) return undefined;
  const strays = outside.filter(({ box, done }) => box && !done).map(({ number }) => String(number));
  if (strays.length > 0) {
    const place = `${file}, line${strays.length > 1 ? 's' : ''} ${listed(strays, 5)}`;
    warn(`${place}: a box outside every task is not a task, in a file whose tasks are headings.`);
  }
  return blocks.map(withStatus);
}
