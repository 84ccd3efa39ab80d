/** Reads and changes a repository's backlog: its tasks, and the runs that added them. */

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../base/files.ts';
import { withLock } from '../base/lock.ts';
import { tasksLock } from './locks.ts';
import { digestOf, PROMPT_START_CHARS, startOf } from './long-prompts.ts';
import { markBacklogOpen } from './open-backlogs.ts';
import type { Paths } from './paths.ts';
import type { Agent } from './record.ts';
import { refuseNewer } from './store.ts';
import { type Backlog, backlogSchema, isWaiting, runOf, TASKS_VERSION, type Task } from './task-record.ts';

const fileOf = (paths: Paths, gitDir: string) => path.join(paths.repository(gitDir), 'tasks.json');

/** Where the environment of a run's `prompt` is kept, for as long as the run may start or land something. */
export const runEnvironmentFile = (paths: Paths, gitDir: string, runId: number) =>
  path.join(paths.repository(gitDir), `run-${runId}.env`);

export const hasBacklog = (paths: Paths, gitDir: string) => fs.existsSync(fileOf(paths, gitDir));

/** The last text that is known to fit the schema. Checking it again would be most of the cost of a survey. */
let soundText: string | undefined;

export function readBacklog(paths: Paths, gitDir: string): Backlog {
  const file = fileOf(paths, gitDir);
  const text = readIfExists(file);
  if (text === undefined) return { version: TASKS_VERSION, git_dir: gitDir, runs: [], tasks: [] };
  // The file is moved when its repository is, so the git folder in it may be out of date.
  if (text === soundText) return { ...(JSON.parse(text) as Backlog), git_dir: gitDir };
  const json = parseJson(z.unknown(), text);
  refuseNewer(file, json, TASKS_VERSION);
  const { data } = backlogSchema.safeParse(json);
  if (data) {
    soundText = text;
    return { ...data, git_dir: gitDir };
  }
  throw new MusterError('failed', `${file} is damaged.`, {
    outcome: 'left-as-is',
    hint: 'move it away to forget the tasks. Their agents and landings stay',
  });
}

const promptFile = (paths: Paths, gitDir: string, digest: string) =>
  path.join(paths.repository(gitDir), 'task-prompts', digest);

/** The backlog is read many times for each task, so it holds only the start of a long prompt. */
function moveLongPromptsOut(paths: Paths, { git_dir, tasks }: Backlog): void {
  for (const task of tasks.filter(({ prompt }) => prompt.length > PROMPT_START_CHARS)) {
    const digest = digestOf(task.prompt);
    const file = promptFile(paths, git_dir, digest);
    makePrivateDir(path.dirname(file));
    if (readIfExists(file) !== task.prompt) writeAtomic(file, task.prompt, { durable: true });
    Object.assign(task, { prompt: startOf(task.prompt), prompt_digest: digest });
  }
}

export function wholeTaskPrompt(paths: Paths, gitDir: string, { prompt, prompt_digest }: Task): string {
  if (prompt_digest === undefined) return prompt;
  const file = promptFile(paths, gitDir, prompt_digest);
  const whole = readIfExists(file);
  if (whole !== undefined && digestOf(whole) === prompt_digest) return whole;
  throw new MusterError('usage', `Its prompt, in ${file}, is missing or altered.`, {
    hint: 'run its plan again',
  });
}

/** Lets `change` edit the backlog under its lock. Any change opens the backlog, so that the service looks at it. */
export function updateBacklog<T>(
  paths: Paths,
  gitDir: string,
  change: (backlog: Backlog) => T | Promise<T>,
): Promise<T> {
  return withLock(tasksLock(paths, gitDir), async () => {
    const backlog = readBacklog(paths, gitDir);
    const before = JSON.stringify(backlog);
    const result = await change(backlog);
    moveLongPromptsOut(paths, backlog);
    const after = JSON.stringify(backlog);
    if (after === before) return result;
    makePrivateDir(paths.repository(gitDir));
    // The first mark outlasts a crash, and the second wakes a service that looked before the change was written.
    markBacklogOpen(paths, gitDir);
    writeAtomic(fileOf(paths, gitDir), after, { durable: true });
    soundText = after;
    markBacklogOpen(paths, gitDir);
    return result;
  });
}

export function updateTask(paths: Paths, gitDir: string, id: number, change: (task: Task) => unknown) {
  return updateBacklog(paths, gitDir, ({ tasks }) => {
    const task = tasks.find((each) => each.id === id);
    if (task) change(task);
  });
}

/** Starts no more of a repository's tasks or attempts. Returns how many tasks that took off the queue. */
export function withdrawWaiting(paths: Paths, gitDir: string, reason: string): Promise<number> {
  return updateBacklog(paths, gitDir, ({ tasks }) => {
    let withdrawn = 0;
    for (const task of tasks.filter(isWaiting)) {
      if (task.attempts.length > 0) task.size = task.attempts.length;
      else {
        task.hold = { kind: 'withdrawn', reason };
        withdrawn++;
      }
    }
    return withdrawn;
  });
}

/** Whether the service lands this agent's work when it finishes, so that the user need not hear of that. */
export function landsByItself(paths: Paths, agent: Agent): boolean {
  try {
    const backlog = readBacklog(paths, agent.git_dir);
    const task = backlog.tasks.findLast(({ attempts }) => attempts.some(({ id }) => id === agent.id));
    if (!task || !runOf(backlog, task).land || task.hold?.kind === 'cancelled') return false;
    return !task.landed || task.landed.clears === true;
  } catch {
    // Nothing lands from a backlog that can't be read. The service reports that.
    return false;
  }
}
