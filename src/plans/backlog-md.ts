/** Reads the tasks of Backlog.md, which keeps each in a Markdown file of its own, with front matter. */
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { listIfExists, readIfExists } from '../base/files.ts';
import { readTextFile } from '../base/read-text.ts';
import { listed } from '../base/text/words.ts';
import { listOf, text } from '../config/fields.ts';
import { readYaml } from '../config/yaml.ts';
import { type Closed, DONE, type Draft, paragraphs, required, type Warn } from './draft.ts';
import { readFields } from './markdown/fields.ts';
import { frontMatterLength, readLines } from './markdown/lines.ts';
import { toReferences } from './markdown/references.ts';
import { statusIn } from './markdown/status.ts';
import { nameFinder } from './names.ts';

const MAX_FILES = 10_000;

const list = listOf(text('text'), 'a list').nullish();
const frontMatterSchema = z.object({
  id: text("the task's id").nullish(),
  title: text("the task's title").nullish(),
  priority: text('a priority').nullish().catch(undefined),
  status: text('a status').nullish(),
  dependencies: list,
  parent_task_id: text('an id').nullish(),
  references: list,
  documentation: list,
});
const configSchema = z.object({
  statuses: list,
  default_status: text('a status').nullish(),
  task_prefix: text('a word').nullish(),
});

type Config = z.infer<typeof configSchema>;
type Task = Draft & { id: string; parent: string | undefined };

/** Backlog.md fences its sections with these. */
const SECTION_MARK = /^<!-- [A-Z_:]+:(BEGIN|END) -->$/;
const OPEN_WORDS = /^(to[ -]?do|open|new|ready|backlog|pending|not started)$/;
const DONE_WORDS = /^(done|completed?|closed)$/;

/**
 * Parses only the keys that the schema has. Backlog.md accepts values for others that are not YAML, such as
 * `assignee: @sam`. Other lines are blanked, so that an error gives the right line.
 */
function readKeys<Shape extends z.ZodRawShape>(file: string, lines: string[], schema: z.ZodObject<Shape>) {
  let isWanted = false;
  const kept = lines.map((line) => {
    if (/^(\w|---)/.test(line)) isWanted = Object.hasOwn(schema.shape, line.split(':', 1).join('').trim());
    return isWanted ? line : '';
  });
  const yaml = readYaml(file, kept.join('\n'));
  return yaml.parse(schema, yaml.value ?? {});
}

function split(source: string) {
  const lines = source.trimStart().split(/\r\n?|\n/);
  const length = frontMatterLength(lines);
  return { front: lines.slice(0, length), body: lines.slice(length) };
}

/** A page of a documentation site has an id and a title too, but no status and no number in that id. */
export function isBacklogTask(source: string): boolean {
  const { front } = split(source);
  const has = (pattern: RegExp) => front.some((line) => pattern.test(line));
  return has(/^title:/) && has(/^id:/) && has(/^status:|^id: *['"]?task-\d/i);
}

/** The last of a project's statuses is the one for done. */
function closedBy(status: string, { statuses, default_status }: Config): Closed | undefined {
  const word = status.trim().toLowerCase();
  const is = (other: string | null | undefined) => other?.toLowerCase() === word;
  if (DONE_WORDS.test(word) || is(statuses?.at(-1))) return DONE;
  if (word === '' || OPEN_WORDS.test(word) || is(default_status ?? statuses?.[0])) return undefined;
  return { reason: word, isDone: false };
}

/** A dependency may give the number alone, or with the prefix that projects have by default. */
const aliasesOf = (id: string) => ['', 'task-'].map((prefix) => id.replace(/^[a-z]+-/i, prefix));

/** Backlog.md names a file `ID - TITLE.md`. Agents also write `ID-title.md`. */
const idInName = (name: string) =>
  /^[a-z]+-\d+(\.\d+)*(?![a-z\d])/i.exec(name)?.[0] ?? name.replace(/( - .*)?\.md$/i, '');

const isNamedAsTask = (name: string, { task_prefix }: Config) =>
  ['task', task_prefix?.toLowerCase()].includes(/^([a-z]+)-\d/.exec(name.toLowerCase())?.[1] ?? '');

/** Agents often leave out the front matter, or a part of it. This reads from the text what that would have said. */
function readBody(file: string, source: string) {
  const lines = readLines(file, source);
  const { dependencies } = readFields('', lines);
  return {
    status: statusIn(lines),
    references: dependencies.flatMap(({ list }) => toReferences(list, 'warn', new Set())),
  };
}

/** Takes the first line for the title, without its heading's marks or the task's id. */
function splitTitle(details: string, id: string): [string, string] {
  const [first = '', ...rest] = details.trim().split('\n');
  const words = first.replace(/^#+ +/, '').trim();
  const afterId = words.toLowerCase().startsWith(id.toLowerCase()) ? words.slice(id.length) : '';
  return [/^ ?[-–—:] (.+)/.exec(afterId)?.[1] ?? (words || id), rest.join('\n')];
}

/** `label` names the file in messages. */
function readBacklogTask(label: string, source: string, config: Config, file = label): Task {
  const { front, body } = split(source);
  const task = readKeys(label, front, frontMatterSchema);
  const id = task.id || idInName(path.basename(file));
  const whole = body.filter((line) => !SECTION_MARK.test(line.trim())).join('\n');
  const [title, details] = task.title ? [task.title, whole] : splitTitle(whole, id);
  const written = isBacklogTask(source) ? undefined : readBody(label, source);
  const links = [...(task.references ?? []), ...(task.documentation ?? [])];
  return {
    id,
    aliases: aliasesOf(id),
    parent: task.parent_task_id ?? undefined,
    title,
    text: paragraphs(title, details, links.length > 0 && `See also: ${links.join(', ')}`),
    references: task.dependencies?.map(required) ?? written?.references ?? [],
    priority: task.priority,
    closed: closedBy(task.status ?? written?.status ?? '', config),
    source: {},
    where: label,
  };
}

function readConfig(folder: string): Config {
  const file = [path.join(folder, '../config.yml'), path.join(folder, '../../backlog.config.yml')].find(
    (candidate) => readIfExists(candidate) !== undefined,
  );
  return file ? readKeys(file, readIfExists(file)?.split(/\r?\n/) ?? [], configSchema) : {};
}

function markdownFiles(folder: string): string[] {
  const names = listIfExists(folder).filter((name) => /^[^.].*\.md$/i.test(name) && !/^readme\./i.test(name));
  if (names.length > MAX_FILES)
    throw new MusterError('usage', `${folder} has over ${MAX_FILES} files.`, {
      hint: 'move those that are done',
    });
  return names.sort(new Intl.Collator('en', { numeric: true }).compare);
}

/** A task that has been moved out of the folder is known by its file's name, which starts with its id. */
function movedTasks(folder: string): Draft[] {
  const places: [string, Closed][] = [
    ['completed', DONE],
    ['archive/tasks', { reason: 'archived', isDone: true }],
    ['drafts', { reason: 'a draft', isDone: false }],
  ];
  return places.flatMap(([place, closed]) =>
    markdownFiles(path.join(folder, '..', place)).map((name) => {
      const id = idInName(name);
      return {
        id,
        aliases: aliasesOf(id),
        title: id,
        text: id,
        references: [],
        closed,
        source: {},
        where: name,
      };
    }),
  );
}

/** Drops the dependencies on tasks that were moved out as done, and adds the drafts that are depended on. */
function withMovedTasks(tasks: Task[], folder: string): Draft[] {
  const moved = movedTasks(folder);
  const [findHere, findMoved] = [nameFinder(tasks), nameFinder(moved)];
  const holding = new Set<Draft>();
  function isUnmet(name: string): boolean {
    const found = findHere(name).length > 0 ? undefined : moved[findMoved(name)[0] ?? -1];
    if (found && !found.closed?.isDone) holding.add(found);
    return !found?.closed?.isDone;
  }
  const drafts = tasks.map((task) => ({
    ...task,
    references: task.references.filter(({ name }) => isUnmet(name)),
  }));
  return [...drafts, ...holding];
}

/** A task that was split comes after its subtasks, unless they come after it. */
function putParentsLast(tasks: Task[]): void {
  const find = nameFinder(tasks);
  const parentOf = ({ parent }: Task) => (parent ? tasks[find(parent)[0] ?? -1] : undefined);
  const leading = new Set<Task | undefined>();
  for (const task of tasks) {
    const parent = parentOf(task);
    if (task.references.some(({ name }) => tasks[find(name)[0] ?? -1] === parent)) leading.add(parent);
  }
  for (const task of tasks) {
    const parent = parentOf(task);
    if (!leading.has(parent)) parent?.references.push({ name: task.id, ifUnknown: 'ignore' });
  }
}

/** `label` is the folder as the user typed it. Each task's `source.file` is its absolute path. */
export async function readBacklogFolder(folder: string, label: string, warn: Warn): Promise<Draft[]> {
  const config = readConfig(folder);
  const tasks: Task[] = [];
  const others: string[] = [];
  for (const name of markdownFiles(folder)) {
    const file = path.join(folder, name);
    const source = await readTextFile(file);
    if (!isBacklogTask(source) && !isNamedAsTask(name, config)) others.push(name);
    else tasks.push({ ...readBacklogTask(path.join(label, name), source, config), source: { file } });
  }
  if (tasks.length === 0) {
    throw new MusterError('usage', `${label} is a folder with no tasks.md, tasks.json or Backlog.md tasks.`, {
      hint: 'name a file',
    });
  }
  if (others.length > 0)
    warn(
      `${label}: skipped ${listed(others, 3)}, for want of a name such as task-7.md, or of a task's front matter.`,
    );
  putParentsLast(tasks);
  return withMovedTasks(tasks, folder);
}

/** A task that was asked for by itself starts unless it is done, whatever it depends on. */
export function readLoneTask(label: string, source: string, warn: Warn, file?: string): Draft {
  const task = readBacklogTask(label, source, file ? readConfig(path.dirname(file)) : {}, file);
  const closed = task.closed?.isDone ? task.closed : undefined;
  const names = task.references.map(({ name }) => name);
  if (!closed && names.length > 0)
    warn(`${task.id} depends on ${listed(names, 5)}. Alone, it waits for nothing; give its folder for that.`);
  return { ...task, references: [], closed };
}

export const isInBacklogFolder = (file: string) => /\/\.?backlog\/tasks\/(.+\/)?task-[^/]+\.md$/i.test(file);
