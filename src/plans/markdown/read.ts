/** Reads a Markdown or plain task file: a list, a checklist, or the `tasks.md` of Kiro or spec-kit. */
import { type Closed, DONE, type Draft, firstLine, type Warn } from '../draft.ts';
import { plainName } from '../names.ts';
import { type Block, textUnder, toBlocks } from './blocks.ts';
import { checklistTasks, isChecklist } from './checklist.ts';
import { readFields, withoutOwnFields } from './fields.ts';
import { readLabel } from './label.ts';
import { type Line, readLines } from './lines.ts';
import { listedTasks } from './list.ts';

type Item = Block & { label: ReturnType<typeof readLabel> };

const KIRO_SPEC = /(^|\/)\.kiro\/specs\//;
/** "schema: Add the tables" and "**API-2** Add the routes" may be called by their first word. */
const LEADING_NAME = /^(?:\*\*([\w.-]{1,64}):?\*\*|\[([\w.-]{1,64})\]|(?:\*\*)?([\w.-]{1,64}):)/;

function closedBy({ done, box }: Line): Closed | undefined {
  if (done) return DONE;
  return box === 'begun' ? { reason: 'in progress', isDone: false } : undefined;
}

function toDraft(file: string, item: Item, titles: ReadonlySet<string>): Draft {
  const { head, label, section } = item;
  const { id, name, title, rest, references } = readFields(label.title, item.rest, titles);
  const subtasks = item.rest.flatMap((line) => (line.box && readLabel(line).number) || []);
  const leading = LEADING_NAME.exec(title)?.slice(1).join('');
  const text = `${title}\n${textUnder({ ...item, rest })}`.trim();
  return {
    id: id ?? name ?? label.id,
    label: label.number,
    aliases: [label.number ?? [], leading ?? [], subtasks].flat(),
    name,
    title: title || firstLine(text),
    text,
    references,
    closed: closedBy(head),
    source: { heading: section.heading, line: head.number },
    where: `${file}, line ${head.number}`,
  };
}

/**
 * spec-kit runs its tasks in order, except that neighbours marked `[P]` under one heading run side by side. Boxes in
 * a section with no task ids are a list for reviewing the plan itself.
 */
function inSpecKitOrder(items: Item[], drafts: Draft[]): Draft[] {
  const sectionsWithIds = new Set(items.filter(({ label }) => label.id).map(({ section }) => section));
  let stage = 0;
  return drafts.map((draft, n) => {
    const [item, previous] = [items[n], items[n - 1]];
    if (item && !sectionsWithIds.has(item.section))
      return { ...draft, closed: draft.closed ?? { reason: 'not a numbered task', isDone: true } };
    const joins = item?.label.isParallel && previous?.label.isParallel && item.section === previous.section;
    if (!joins) stage++;
    return { ...draft, stage };
  });
}

/** `path` is where the file lies, if it is one. Kiro's tasks build on each other, and only their folder tells them. */
export function readMarkdown(file: string, source: string, warn: Warn, path = ''): Draft[] {
  const blocks = toBlocks(readLines(file, source));
  const found = isChecklist(blocks) ? checklistTasks(file, blocks, warn) : listedTasks(file, blocks, warn);
  const items = found
    .filter((block) => block.head.body !== '' || textUnder(block).trim() !== '')
    .map((block) => ({ ...block, label: readLabel(block.head) }));
  const titles = new Set(
    items.map(({ label }) => plainName(withoutOwnFields(label.title, (_, __, own) => own))),
  );
  const drafts = items.map((item) => toDraft(file, item, titles));
  if (items.some(({ label }) => /^T\d{3}/.test(label.id ?? ''))) return inSpecKitOrder(items, drafts);
  return KIRO_SPEC.test(path) ? drafts.map((draft, stage) => ({ ...draft, stage })) : drafts;
}
