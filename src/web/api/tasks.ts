/** The call and the topic behind the Tasks view. Its actions are operations, so they are in fleet.ts. */
import { findProject } from '../../fleet/project.ts';
import { listRepositories } from '../../fleet/start/form-options.ts';
import type { TaskJson } from '../../fleet/tasks/task-json.ts';
import { watchTasks } from '../../fleet/tasks/watch.ts';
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

export const TASK_CALLS = { backlogs } satisfies Record<string, Call>;

const tasks: Topic<undefined, TaskRow[]> = {
  run: (ctx, _, send) => watchTasks(ctx, (all) => send(all.map(({ prompt, ...row }) => row))),
};

export const TASK_TOPICS = { tasks };
