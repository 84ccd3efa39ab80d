/** Merges a plan into a backlog: which of its tasks are new, and what becomes of those that are known. */
import { groupBy } from '../../base/group.ts';
import type { Plan } from '../../plans/plan.ts';
import { recognise } from '../../plans/recognise.ts';
import type { Backlog, Task } from '../../state/task-record.ts';

/** A task that was given up before it had an agent counts as new when its plan is run again. */
const wasDropped = ({ hold }: Task) => hold?.kind === 'withdrawn' || hold?.kind === 'unstartable';

/** The latest task that each id of a plan has stood for. */
function earlierTasks({ tasks }: Backlog, origin: string): Map<string, Task> {
  return new Map(tasks.filter((task) => task.origin === origin).map((task) => [task.key, task]));
}

/** Gives the plan's tasks the ids under which they are stored, which differ if the plan has been renumbered. */
export const withStoredIds = (backlog: Backlog, plan: Plan): Plan =>
  recognise(
    plan,
    [...earlierTasks(backlog, plan.origin).values()].map(({ key, title }) => ({ id: key, title })),
  );

/** Maps the id of each task of the plan that running it would skip to the stored task. */
export function findKnown(backlog: Backlog, plan: Plan): Map<string, Task> {
  const earlier = earlierTasks(backlog, plan.origin);
  return new Map(
    plan.tasks.flatMap(({ id }) => {
      const task = earlier.get(id);
      return task && !wasDropped(task) ? [[id, task]] : [];
    }),
  );
}

/** All of a new task's record that its plan doesn't give. */
export type Fresh = Pick<Task, 'run' | 'agents' | 'model' | 'base' | 'into' | 'size' | 'created_at'>;

export const nextId = (records: readonly { id: number }[]) => (records.at(-1)?.id ?? 0) + 1;

const NOT_STARTED = { history_read: 0, retries: 0, revivals: 0 };

/** A plan that is a part of its origin, such as one file of a folder, says nothing of the tasks that it lacks. */
function findDropped(plan: Plan, earlier: readonly Task[]): Map<Task, string> {
  const open = new Set(plan.tasks.map(({ id }) => id));
  const closed = new Map(plan.skipped.map(({ id, reason }) => [id, reason]));
  const dropped = new Map<Task, string>();
  for (const task of earlier) {
    if (open.has(task.key) || task.attempts.length > 0 || task.hold) continue;
    if (closed.has(task.key)) dropped.set(task, `its plan says: ${closed.get(task.key)}`);
    else if (!plan.isPartial) dropped.set(task, 'its plan no longer has it');
  }
  return dropped;
}

/**
 * Adds those of the plan's tasks that `fresh` has, by their ids in the plan. A known task that has not started takes
 * the plan's present text and order, or is withdrawn if the plan no longer has it open. Returns the plan's tasks as
 * they are stored, and those that were withdrawn.
 */
export function mergePlan(backlog: Backlog, plan: Plan, fresh: ReadonlyMap<string, Fresh>) {
  const earlier = earlierTasks(backlog, plan.origin);
  const stored = new Map<string, Task>();
  const groups = new Map(
    groupBy(plan.tasks, ({ group }) => group ?? '').map((each) => [each[0].group, each]),
  );
  const idsOf = (name: string) =>
    (stored.has(name) ? [name] : (groups.get(name) ?? []).map(({ id }) => id)).flatMap(
      (id) => stored.get(id)?.id ?? [],
    );

  for (const planned of plan.tasks) {
    const { id: key, label, title, prompt, source, closes, message, name } = planned;
    const text = {
      label,
      title,
      prompt,
      source,
      closes,
      message,
      after: [...new Set(planned.after.flatMap(idsOf))],
    };
    const old = earlier.get(key);
    const unstarted = old?.attempts.length === 0 ? old : undefined;
    const settings = fresh.get(key);
    if (settings) {
      // A task that has no agent is replaced, so that `--again` doesn't queue it twice.
      const id = unstarted?.id ?? nextId(backlog.tasks);
      const task = { id, origin: plan.origin, key, name, ...text, ...settings, attempts: [], ...NOT_STARTED };
      backlog.tasks[unstarted ? backlog.tasks.indexOf(unstarted) : backlog.tasks.length] = task;
      stored.set(key, task);
    } else if (old) stored.set(key, unstarted ? Object.assign(old, text, { prompt_digest: undefined }) : old);
  }

  const dropped = findDropped(plan, [...earlier.values()]);
  for (const [task, reason] of dropped) task.hold = { kind: 'withdrawn', reason };
  return { stored, withdrawn: [...dropped.keys()] };
}
