/** Reads task-master's `tasks.json`, which has one list of tasks or, since it has tags, a list under each tag. */
import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { listed } from '../base/text/words.ts';
import { isMapping } from '../config/fields.ts';
import { type Closed, DONE, type Draft, paragraphs, type Reference, required } from './draft.ts';

/** task-master keeps every tag, and all that agents have noted, in this one file. */
export const MAX_TASK_MASTER_BYTES = 16 * 1024 * 1024;

const DEFAULT_TAG = 'master';

const id = z.union([z.number(), z.string().min(1)]).transform(String);
const words = z.string().nullish();
const fields = {
  id,
  title: z.string().trim().min(1),
  description: words,
  details: words,
  testStrategy: words,
  acceptanceCriteria: z
    .union([z.string(), z.array(z.string()).transform((lines) => lines.join('\n'))])
    .nullish(),
  status: words,
  dependencies: z.array(id).nullish(),
};
const subtaskSchema = z.object(fields);
const taskSchema = z.object({
  ...fields,
  priority: words.catch(undefined),
  subtasks: z.array(subtaskSchema).nullish(),
});

type Subtask = z.infer<typeof subtaskSchema>;
type Task = z.infer<typeof taskSchema>;

export type Tags = Map<string, unknown[]>;

/** Broken JSON of task-master's would otherwise be read as muster's YAML, and refused for its keys. */
function parseObject(file: string, source: string): Record<string, unknown> | undefined {
  if (!source.trimStart().startsWith('{')) return undefined;
  try {
    const value: unknown = JSON.parse(source);
    return isMapping(value) ? value : undefined;
  } catch (cause) {
    if (!source.includes('"title":')) return undefined;
    throw new MusterError('usage', `${file} is not valid JSON.`, {
      output: String(cause),
      hint: 'correct it',
    });
  }
}

/** Returns each tag's tasks, or undefined if the text is not task-master's. */
export function findTags(label: string, source: string): Tags | undefined {
  const file = parseObject(label, source);
  if (!file) return undefined;
  const tags: Tags = new Map();
  for (const [tag, value] of Object.entries({ [DEFAULT_TAG]: file, ...file }))
    if (isMapping(value) && Array.isArray(value.tasks)) tags.set(tag, value.tasks);
  // muster's own JSON has `tasks` at the top too, but no titles.
  const isOwn = Array.isArray(file.tasks) && !file.tasks.some((task) => isMapping(task) && 'title' in task);
  return tags.size === 0 || isOwn ? undefined : tags;
}

/** `current` is the tag that task-master is working in, if that is known. */
export function chooseTag(file: string, tags: Tags, wanted?: string, current = DEFAULT_TAG): string {
  const names = [...tags.keys()];
  const tag = wanted ?? (names.length === 1 ? names.join('') : current);
  if (tags.has(tag)) return tag;
  throw new MusterError('usage', `${file} has no tag ${tag}.`, {
    hint: `choose ${listed(names, 20, 'or')} with --tag`,
  });
}

function closedBy({ status }: Subtask): Closed | undefined {
  const word = status?.trim().toLowerCase() || 'pending';
  if (word === 'pending') return undefined;
  if (word === 'done' || word === 'completed') return DONE;
  return { reason: word === 'review' ? 'in review' : word.replace('-', ' '), isDone: false };
}

const describe = ({ description, details, acceptanceCriteria, testStrategy }: Subtask) =>
  paragraphs(
    description,
    details,
    acceptanceCriteria && `Acceptance criteria: ${acceptanceCriteria}`,
    testStrategy && `How to test it: ${testStrategy}`,
  );

/** Subtasks are the steps of one piece of work, so one agent takes them all. */
function textOf(task: Task): string {
  const steps = (task.subtasks ?? []).map((subtask) => {
    const closed = closedBy(subtask);
    const heading = `## Subtask ${subtask.id}: ${subtask.title}`;
    const isLeftOut = closed && (closed.isDone || ['cancelled', 'deferred'].includes(closed.reason));
    return isLeftOut ? `${heading} (${closed.reason}, so leave it)` : paragraphs(heading, describe(subtask));
  });
  return paragraphs(task.title, describe(task), steps.join('\n\n'));
}

/** A subtask names its siblings by their number alone, and any other subtask as `TASK.SUBTASK`. */
function referencesOf(task: Task, doneSubtasks: ReadonlySet<string>): Reference[] {
  const ofSubtasks = (task.subtasks ?? [])
    .flatMap((subtask) => (closedBy(subtask) ? [] : (subtask.dependencies ?? [])))
    .filter((name) => name.includes('.'))
    .map((name): Reference => ({ name, ifUnknown: 'warn' }));
  return [...(task.dependencies ?? []).map(required), ...ofSubtasks].filter(
    ({ name }) => !doneSubtasks.has(name),
  );
}

export function readTaskMaster(file: string, tags: Tags, tag: string): Draft[] {
  const tasks = (tags.get(tag) ?? []).map((value, n) => {
    const { data, error } = taskSchema.safeParse(value);
    if (data) return data;
    throw new MusterError('usage', `${file}: task ${n + 1} of ${tag} is not as task-master writes it.`, {
      output: z.prettifyError(error),
      hint: 'correct it',
    });
  });
  const subtaskIds = (task: Task, subtasks = task.subtasks ?? []) =>
    subtasks.map(({ id }) => (id.includes('.') ? id : `${task.id}.${id}`));
  const doneSubtasks = new Set(
    tasks.flatMap((task) =>
      subtaskIds(
        task,
        task.subtasks?.filter((subtask) => closedBy(subtask)?.isDone),
      ),
    ),
  );
  return tasks.map((task) => ({
    id: task.id,
    isIdProvisional: true,
    aliases: subtaskIds(task),
    title: task.title,
    text: textOf(task),
    references: referencesOf(task, doneSubtasks),
    priority: task.priority,
    closed: closedBy(task),
    source: { heading: tag },
    where: `${file}, task ${task.id}`,
  }));
}
