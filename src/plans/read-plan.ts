/** Finds the plan that a user names, and reads it. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { ignoring, MusterError } from '../base/error.ts';
import { uniqueId } from '../base/files.ts';
import { readText, readTextFile } from '../base/read-text.ts';
import { readBacklogFolder } from './backlog-md.ts';
import { type Draft, firstLine, type Warn } from './draft.ts';
import { readIssues } from './issues.ts';
import { orderTasks } from './order.ts';
import { type Parsed, parsePlan } from './parse.ts';
import type { Plan, PlannedTask } from './plan.ts';
import { locatorFor, withSourceNote } from './source-note.ts';
import { MAX_TASK_MASTER_BYTES } from './task-master.ts';

type Reader = Place & { warn: Warn };

export type PlanRequest = {
  /** A file or a folder, or `-` for `stdin`. */
  tasks: string;
  stdin: AsyncIterable<Uint8Array>;
  inOrder?: boolean | undefined;
  /** Which of task-master's lists to read. */
  tag?: string | undefined;
};

/** Where the tools keep their plan, in the folder that a user would name. */
const PLANS_IN_FOLDER = ['tasks.md', 'tasks.json', 'tasks/tasks.json', 'tasks'];

const statOf = (file: string) =>
  ignoring(['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP', 'ENAMETOOLONG'], () => fs.statSync(file));

function findPlan(cwd: string, typed: string): string {
  const inside = PLANS_IN_FOLDER.find((name) => statOf(path.resolve(cwd, typed, name)));
  return inside ? path.join(typed, inside) : typed;
}

/** `file` is the real path of what was read, unless that was a pipe. */
async function parse(
  at: Reader,
  { tasks, stdin, tag }: PlanRequest,
): Promise<Parsed & { label: string; file?: string | undefined }> {
  if (tasks === '-') {
    const label = 'standard input';
    return { label, ...parsePlan({ label, source: await readText(stdin, 'Standard input'), tag }, at.warn) };
  }
  const label = findPlan(at.cwd, tasks);
  const target = path.resolve(at.cwd, label);
  const stat = statOf(target);
  const file = stat?.isFile() || stat?.isDirectory() ? fs.realpathSync.native(target) : undefined;
  if (file && stat?.isDirectory())
    return { label, file, format: 'backlog.md', drafts: await readBacklogFolder(file, label, at.warn) };
  const source = await readTextFile(target, /\.json$/i.test(label) ? MAX_TASK_MASTER_BYTES : undefined);
  return { label, file, ...parsePlan({ label, source, file, tag }, at.warn) };
}

/** Reads and checks a whole plan. */
export async function readPlan(at: Reader, request: PlanRequest): Promise<Plan> {
  const { label, file, format, drafts, tag } = await parse(at, request);
  if (request.tag !== undefined && tag === undefined)
    throw new MusterError('usage', `${label} is not task-master's, so it has no tags.`, {
      hint: 'leave out --tag',
    });
  const options = { label, inOrder: request.inOrder, warn: at.warn };
  if (!file) return { origin: '-', isPartial: true, ...orderTasks(drafts, options) };

  const locator = await locatorFor(at, file);
  const promptOf = (draft: Draft) =>
    withSourceNote(draft, locator.forAgent(draft.source.file ?? file), format);
  const { tasks, skipped } = orderTasks(drafts, { ...options, promptOf });
  for (const task of tasks) task.source = { ...task.source, file: locator.name(task.source.file ?? file) };
  // A Backlog.md task is the same task alone as with its folder, and its file is renamed with its title.
  const isPartial = format === 'backlog.md' && statOf(file)?.isFile();
  const origin = locator.name(isPartial ? path.dirname(file) : file) + (tag === undefined ? '' : `#${tag}`);
  return { origin, isPartial, tasks, skipped };
}

/** Reads issues, each given as a number or an address, as one plan. */
export async function readIssuePlan(at: Reader, issues: readonly string[], inOrder?: boolean): Promise<Plan> {
  const drafts = await readIssues(at, issues);
  return {
    origin: 'issues',
    isPartial: true,
    ...orderTasks(drafts, { label: '--issue', inOrder, warn: at.warn }),
  };
}

export function planOfPrompt(prompt: string): Plan {
  const title = firstLine(prompt.trimStart());
  return {
    origin: '-',
    tasks: [{ id: 'prompt', title, prompt, after: [], source: {}, where: 'the prompt' }],
    skipped: [],
  };
}

type Listed = Pick<PlannedTask, 'prompt' | 'name' | 'agents' | 'base' | 'model' | 'closes'> & {
  where?: string | undefined;
};

/** Makes a plan of tasks that a program gives as data. They depend on nothing, and are new every time. */
export function planOfList(tasks: readonly Listed[]): Plan {
  return {
    origin: 'list',
    isPartial: true,
    tasks: tasks.map(({ where, ...task }, n) => ({
      ...task,
      id: uniqueId(),
      title: firstLine(task.prompt.trimStart()),
      after: [],
      source: {},
      where: where ?? `task ${n + 1}`,
    })),
    skipped: [],
  };
}
