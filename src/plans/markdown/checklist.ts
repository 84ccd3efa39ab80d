/** Finds the tasks in a file with boxes. Only a box is a task there, and all else is context. */
import { listed } from '../../base/text/words.ts';
import type { Warn } from '../draft.ts';
import { type Block, toBlocks } from './blocks.ts';
import { readLabel } from './label.ts';
import type { Line } from './lines.ts';

const SUBTASK_INDENT = 2;

/** Boxes under a plain bullet are that task's own steps, so they don't make a checklist of the file. */
export const isChecklist = (blocks: Block[]) =>
  blocks.some(({ head, rest }) => head.box || (head.role === 'prose' && rest.some(({ box }) => box)));

/** A plain bullet or a line of text may group boxes, which then stand for themselves. */
function ungrouped(block: Block): Block[] {
  if (block.head.box || block.head.done) return [block];
  const first = block.rest.findIndex(({ box }) => box);
  if (first < 0) return [block];
  const { section } = block;
  const groups: Line[][] = [];
  let indent = -1;
  for (const line of block.rest.slice(first)) {
    const isInside =
      indent >= 0 && (line.role === 'blank' || line.role === 'code' || line.indent > indent + 1);
    if (isInside) groups.at(-1)?.push(line);
    else if (line.box) groups.push([line]);
    if (!isInside) indent = line.box ? line.indent : -1;
  }
  return groups.flatMap(toBlocks).map((inner) => ({ ...inner, section }));
}

/** Kiro often leaves `2.1` at the margin, under `2`. One that is still required stands alone if its parent is ticked. */
function isSubtask({ head }: Block, parent: Block): boolean {
  const { number, id } = readLabel(parent.head);
  if (!number || id || !readLabel(head).number?.startsWith(`${number}.`)) return false;
  return !parent.head.done || head.done || head.isOptional === true;
}

function append(task: Block, { head, rest }: Block): void {
  const shift = task.head.indent + SUBTASK_INDENT - head.indent;
  for (const line of [head, ...rest]) task.rest.push({ ...line, indent: line.indent + shift });
}

/** Finds the bullets that share a list with an open box. Each may be a task whose box was forgotten. */
function unboxedNeighbours(blocks: Block[]): Line[] {
  const lists: Line[][] = [];
  for (const [n, { head, section }] of blocks.entries()) {
    if (head.role !== 'item' || section !== blocks[n - 1]?.section) lists.push([]);
    if (head.role === 'item' && head.body !== '' && !head.done) lists.at(-1)?.push(head);
  }
  return lists
    .filter((list) => list.some(({ box }) => box))
    .flatMap((list) => list.filter(({ box }) => !box));
}

export function checklistTasks(file: string, grouped: Block[], warn: Warn): Block[] {
  const blocks = grouped.flatMap(ungrouped);
  const tasks: Block[] = [];
  let current: Block | undefined;
  for (const block of blocks) {
    const { head, afterGap } = block;
    // In Markdown, text straight under an item belongs to it, even with no indent.
    const belongs = current && (head.box ? isSubtask(block, current) : head.role === 'prose' && !afterGap);
    if (current && belongs) append(current, block);
    else if (head.box) {
      current = block;
      tasks.push(block);
    } else if (head.body !== '') current = undefined;
  }

  function warnOf(lines: Line[], what: string): void {
    const numbers = lines.map(({ number }) => String(number));
    if (lines.length > 0) warn(`${file}, line${lines.length > 1 ? 's' : ''} ${listed(numbers, 5)}: ${what}`);
  }
  warnOf(unboxedNeighbours(blocks), 'an item with no box is not a task, in a file with boxes.');
  const underTicked = tasks.flatMap(({ head, rest }) => (head.done ? rest : []));
  warnOf(
    underTicked.filter(({ box, done, isOptional }) => box === 'open' && !done && !isOptional),
    'an open box under a ticked task is skipped with it.',
  );
  return tasks;
}
