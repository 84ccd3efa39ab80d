/** Finds the tasks in a file with no boxes, which is a list or plain lines. Nothing marks them, so doubt is an error. */
import { lineFault, type Warn } from '../draft.ts';
import type { Block } from './blocks.ts';
import type { Line } from './lines.ts';

const TITLE_WORD = /^(my )?(tasks?|task list|to[- ]?dos?( list)?|backlog|prompts?)$/i;

const isLabel = ({ text }: Line) => text.endsWith(':') || /^(\*\*[^*]+\*\*|__[^_]+__)$/.test(text);

const holdsItems = ({ rest }: Block) => rest.some(({ role }) => role === 'item');

function fromList(file: string, blocks: Block[], warn: Warn): Block[] {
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
      'give it a bullet to make it a task, indent it to join the task above, or start it with # to skip it. If each heading is a task, write it as "## Task 1: …"',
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

export function listedTasks(file: string, blocks: Block[], warn: Warn): Block[] {
  const isList = blocks.some(({ head }) => head.role === 'item');
  return isList ? fromList(file, blocks, warn) : fromPlainLines(file, blocks);
}
