/** Reads tasks from a Markdown list, or from plain lines. */

import { type Line, lineFault, readLines } from './task-lines.ts';

type ListedTask = { prompt: string; line: number; done: boolean };

/** A line at the margin, with those indented under it. */
type Block = { head: Line; rest: Line[]; afterGap: boolean };

const TITLE_WORD = /^(my )?(tasks?|task list|to[- ]?dos?( list)?|backlog|prompts?)$/i;

const isLabel = ({ text }: Line) => text.endsWith(':') || /^(\*\*[^*]+\*\*|__[^_]+__)$/.test(text);

function toBlocks(lines: Line[]): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let afterGap = true;
  for (const line of lines) {
    // An indent of one space is usually a slip, or numbers aligned on the right. It continues the block above only
    // for prose under a list item, which could be nothing else.
    const depth = line.role === 'prose' && open?.head.role === 'item' ? 1 : 2;
    if (open && (line.role === 'blank' || line.role === 'code' || line.indent >= open.head.indent + depth)) {
      open.rest.push(line);
    } else if (line.role === 'item' || line.role === 'prose') {
      open = { head: line, rest: [], afterGap };
      blocks.push(open);
    } else {
      const isTitle = line.role === 'underline' && open?.head.role === 'prose' && open.rest.length === 0;
      // Dashes make a title only of a line that stands alone. Under one of several plain lines, they may be a
      // divider.
      if (isTitle && open?.afterGap) blocks.pop();
      open = undefined;
    }
    afterGap = line.role === 'blank' || open === undefined;
  }
  return blocks;
}

function toTask({ head, rest }: Block): ListedTask {
  const margin = rest.reduce((least, { text, indent }) => (text ? Math.min(least, indent) : least), Infinity);
  const more = rest.map(({ text, indent }) => (text ? ' '.repeat(indent - margin) + text : ''));
  return { prompt: [head.body, ...more].join('\n').trim(), line: head.number, done: head.done };
}

const holdsItems = ({ rest }: Block) => rest.some(({ role }) => role === 'item');

function fromList(file: string, blocks: Block[], warn: (message: string) => void): Block[] {
  const start = blocks.findIndex(({ head }) => head.role === 'item');
  const hasIntroduction = blocks[start]?.afterGap || (start === 1 && blocks[0]?.head.number === 1);
  for (const [n, block] of blocks.entries()) {
    const { head, afterGap } = block;
    if (head.role === 'item') continue;
    const isIgnored = (n < start && hasIntroduction) || (afterGap && isLabel(head));
    if (isIgnored && !holdsItems(block)) continue;
    throw lineFault(
      file,
      head.number,
      'this text is among list items, and is not one.',
      'give it a bullet to make it a task, indent it to join the task above, or start it with # to skip it',
    );
  }
  if (start > 0) warn(`${file}: the text above line ${blocks[start]?.head.number} is not read as tasks.`);
  return blocks.filter(({ head }) => head.role === 'item');
}

function fromPlainLines(file: string, blocks: Block[]): Block[] {
  const [first, second] = blocks;
  if (!first) return [];
  const standsApart = second?.afterGap && (blocks.length === 2 || blocks.some(({ afterGap }) => !afterGap));
  const title =
    standsApart || TITLE_WORD.test(first.head.text) || (!second && holdsItems(first))
      ? first
      : blocks.find(
          (block) => isLabel(block.head) && (holdsItems(block) || block.rest.every(({ text }) => !text)),
        );
  if (!title) return blocks;
  throw lineFault(
    file,
    title.head.number,
    'this could be a title or a task.',
    'start a title with #, or start every task with "- "',
  );
}

export function parseTaskList(file: string, source: string, warn: (message: string) => void): ListedTask[] {
  const blocks = toBlocks(readLines(file, source));
  const isList = blocks.some(({ head }) => head.role === 'item');
  return (isList ? fromList(file, blocks, warn) : fromPlainLines(file, blocks))
    .map(toTask)
    .filter(({ prompt }) => prompt !== '');
}
