/** Reads a Markdown or plain task file: a list, a checklist, headings, or the `tasks.md` of Kiro or spec-kit. */
import { type Closed, DONE, type Draft, firstLine, type Warn } from '../draft.ts';
import { plainName } from '../names.ts';
import { type Block, textUnder, toBlocks } from './blocks.ts';
import { checklistTasks, isChecklist } from './checklist.ts';
import { readFields } from './fields.ts';
import { headingTasks } from './headings.ts';
import { readLabel } from './label.ts';
import { type Line, readLines } from './lines.ts';
import { listedTasks } from './list.ts';
import { toReferences } from './references.ts';

const KIRO_SPEC = /(^|\/)\.kiro\/specs\//;
/** "schema: Add the tables" and "**API-2** Add the routes" may be called by their first word. */
const LEADING_NAME = /^(?:\*\*([\w.-]{1,64}):?\*\*|\[([\w.-]{1,64})\]|(?:\*\*)?([\w.-]{1,64}):)/;

function toItem(block: Block) {
  const label = readLabel(block.head);
  const fields = readFields(label.title, block.rest);
  const text = `${fields.title}\n${textUnder(fields.rest)}`.trim();
  return { ...block, label, fields, text, title: firstLine(text) };
}

type Item = ReturnType<typeof toItem>;

function closedBy({ done, box }: Line): Closed | undefined {
  if (done) return DONE;
  return box === 'begun' ? { reason: 'in progress', isDone: false } : undefined;
}

function toDraft(file: string, item: Item, titles: ReadonlySet<string>): Draft {
  const { head, rest, section, label, fields, text, title } = item;
  const subtasks = rest.flatMap((line) => (line.box && readLabel(line).number) || []);
  const leading = LEADING_NAME.exec(title)?.slice(1).join('');
  return {
    id: fields.id ?? label.id,
    isIdProvisional: fields.id === undefined,
    label: label.number,
    aliases: [label.number ?? [], leading ?? [], subtasks].flat(),
    title,
    text,
    references: fields.dependencies.flatMap(({ list, ifUnknown }) => toReferences(list, ifUnknown, titles)),
    closed: closedBy(head),
    source: { heading: section.heading, line: head.number },
    where: `${file}, line ${head.number}`,
  };
}

/**
 * spec-kit runs its tasks in order, except that neighbours marked `[P]` under one heading run side by side. Boxes in
 * a section with no task ids are a list for reviewing the plan or the result.
 */
function specKitOrder(items: Item[]): Partial<Draft>[] {
  const sectionsWithIds = new Set(items.filter(({ label }) => label.id).map(({ section }) => section));
  let stage = 0;
  return items.map(({ head, label, section }, n) => {
    if (!sectionsWithIds.has(section))
      return head.done ? {} : { closed: { reason: 'no task id', isDone: true } };
    const previous = items[n - 1];
    if (!(label.isParallel && previous?.label.isParallel && previous.section === section)) stage++;
    return { stage };
  });
}

/** A plan that spells out each task's steps is meant to be worked through from the top, unless it gives its own order. */
function isStepByStep(items: Item[]): boolean {
  const most = (test: (item: Item) => boolean) => items.filter(test).length > items.length / 2;
  return (
    most(({ rest }) => rest.some(({ body }) => body.startsWith('**Step 1'))) &&
    !most(({ fields }) => fields.dependencies.length > 0)
  );
}

/** Kiro's tasks build on each other. They look like any checklist, so only their folder tells them. */
function orderOf(items: Item[], path: string): Partial<Draft>[] {
  if (items.some(({ label }) => /^T\d{3}/.test(label.id ?? ''))) return specKitOrder(items);
  return KIRO_SPEC.test(path) || isStepByStep(items) ? items.map((_, stage) => ({ stage })) : [];
}

const itemTasks = (file: string, blocks: Block[], warn: Warn) =>
  isChecklist(blocks) ? checklistTasks(file, blocks, warn) : listedTasks(file, blocks, warn);

/** `path` is where the file lies, unless it came through a pipe. */
export function readMarkdown(file: string, source: string, warn: Warn, path = ''): Draft[] {
  const lines = readLines(file, source);
  const found = headingTasks(file, lines, warn) ?? itemTasks(file, toBlocks(lines), warn);
  const items = found.map(toItem).filter(({ text }) => text !== '');
  const titles = new Set(items.map(({ title }) => plainName(title)));
  const order = orderOf(items, path);
  return items.map((item, n) => ({ ...toDraft(file, item, titles), ...order[n] }));
}
