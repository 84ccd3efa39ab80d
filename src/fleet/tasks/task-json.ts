import { count, listed } from '../../base/text/words.ts';
import { taskName } from '../../state/task-record.ts';
import { costOf, type Standing, TASK_STATES, type TaskState } from './decide.ts';

/** A task as `tasks --json` shows it. Fields may be added, never changed. */
export type TaskJson = {
  /** Such as `t3`. */
  id: string;
  /** What its plan calls it, such as `T004`. */
  label: string | null;
  title: string;
  state: TaskState;
  /** Why it is in that state. */
  reason: string;
  /** The next step that the user can take. */
  hint: string | null;
  /** The end of the output of the check or hook that stopped it. */
  output: string | null;
  /** What the branch was moved to. It is null unless the state is `landed`. */
  commit: string | null;
  /** The branch that it has landed on, or is meant for. */
  into: string | null;
  /** The entry of `history` that has its landing. */
  entry: number | null;
  after: string[];
  source: { file: string | null; heading: string | null; line: number | null; issue: string | null };
  /** The agents that were started for it. `present` is false for one that has been removed. */
  attempts: { name: string; id: string; present: boolean }[];
  batch: string | null;
  /** The tasks that one `prompt` added share this number. */
  run: number;
  /** Whether it lands by itself. */
  land: boolean;
  retries: number;
  costUsd: number | null;
  warnings: string[];
  /** The first 2,000 characters. */
  prompt: string;
  createdAt: string;
};

export function toTaskJson({ task, run, state, reason, hint, agents }: Standing): TaskJson {
  const landed = state === 'landed' ? task.landed : undefined;
  const { file = null, heading = null, line = null, issue = null } = task.source;
  return {
    id: taskName(task.id),
    label: task.label ?? null,
    title: task.title,
    state,
    reason,
    hint: hint ?? null,
    output: task.hold?.output ?? null,
    commit: landed?.commit ?? null,
    into: landed?.branch ?? task.into ?? null,
    entry: landed?.entry ?? null,
    after: task.after.map(taskName),
    source: { file, heading, line, issue },
    attempts: task.attempts.flatMap(({ id, name }) =>
      name === undefined ? [] : { name, id, present: agents.some((agent) => agent.id === id) },
    ),
    batch: task.batch ?? null,
    run: run.id,
    land: run.land !== undefined,
    retries: task.retries,
    costUsd: task.attempts.some(({ cost }) => cost !== undefined) ? costOf(task) : null,
    warnings: task.warnings ?? [],
    prompt: task.prompt,
    createdAt: task.created_at,
  };
}

/** As in "9 landed, 1 needs you and 2 blocked". */
export function tally(tasks: readonly { state: TaskState }[]): string {
  return listed(
    TASK_STATES.flatMap((state) => {
      const { length } = tasks.filter((task) => task.state === state);
      if (length === 0) return [];
      return state === 'needs-you' ? count(length, 'needs you', 'need you') : `${length} ${state}`;
    }),
  );
}
