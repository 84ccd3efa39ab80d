/** The calls and the topic behind the Tasks view. Retry and cancel are operations, so they are in fleet.ts. */
import { Readable } from 'node:stream';
import * as z from 'zod';
import { parseInput } from '../../fleet/input.ts';
import { findProject } from '../../fleet/project.ts';
import { listRepositories } from '../../fleet/start/form-options.ts';
import { submit, submitInput } from '../../fleet/tasks/submit.ts';
import type { TaskJson } from '../../fleet/tasks/task-json.ts';
import { watchTasks } from '../../fleet/tasks/watch.ts';
import { readPlan } from '../../plans/read-plan.ts';
import { hasBacklog } from '../../state/tasks.ts';
import type { Call, Topic, WebContext } from './define.ts';

/** Prompts are left out, because the whole list is sent at each change. */
export type TaskRow = Omit<TaskJson, 'prompt'>;

/** Lists the repositories that have tasks, each by one of its folders. */
async function backlogs(ctx: WebContext): Promise<string[]> {
  const folders = new Map<string, string>();
  for (const cwd of await listRepositories(ctx, ctx.roots)) {
    // An agent's checkout may have been deleted, and that must not hide the others.
    const gitDir = (await findProject({ ...ctx, cwd }).catch(() => undefined))?.gitDir;
    if (gitDir && !folders.has(gitDir) && hasBacklog(ctx.paths, gitDir)) folders.set(gitDir, cwd);
  }
  return [...folders.values()];
}

const planInput = submitInput
  .pick({ agents: true, maxRunning: true, land: true, sandbox: true })
  .extend({ plan: z.string().min(1) });

/** Runs the plan in a file or folder. A page has no standard input, so `-` is a file's name like any other. */
async function startPlan(ctx: WebContext, input: z.input<typeof planInput>) {
  const { plan, ...options } = parseInput(planInput, input);
  const request = { tasks: plan === '-' ? './-' : plan, stdin: Readable.from([]) };
  return submit(ctx, options, await readPlan(ctx, request));
}

export const TASK_CALLS = { backlogs, startPlan } satisfies Record<string, Call>;

const tasks: Topic<undefined, TaskRow[]> = {
  run: (ctx, _, send) => watchTasks(ctx, (all) => send(all.map(({ prompt, ...row }) => row))),
};

export const TASK_TOPICS = { tasks };
