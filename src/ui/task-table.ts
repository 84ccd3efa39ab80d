import { groupBy } from '../base/group.ts';
import { count, listed } from '../base/text/words.ts';
import type { TaskState } from '../fleet/tasks/decide.ts';
import type { Submitted } from '../fleet/tasks/submit.ts';
import { type TaskJson, tally } from '../fleet/tasks/task-json.ts';
import { oneLine } from './escape.ts';
import { renderTable } from './table.ts';
import type { Colours } from './terminal.ts';

const COLUMNS = [
  { title: 'TASK' },
  { title: 'STATE' },
  { title: 'TITLE', least: 20 },
  { title: 'DETAIL', least: 30 },
];

const STATE_COLOURS = {
  landed: 'green',
  'needs-you': 'yellow',
  failed: 'red',
  working: 'cyan',
  queued: 'dim',
  blocked: 'dim',
  cancelled: 'dim',
} as const satisfies Record<TaskState, keyof Colours>;

const TITLE_LENGTH = 50;

export const stateLabel = (state: TaskState) => (state === 'needs-you' ? 'needs you' : state);

function shortTitle({ label, title }: TaskJson): string {
  const characters = [...oneLine(label === null ? title : `${label} ${title}`)];
  return characters.length > TITLE_LENGTH
    ? `${characters.slice(0, TITLE_LENGTH - 1).join('')}…`
    : characters.join('');
}

/** What the table may have cut short, and the next step, for a task that waits for the user. */
function notesOn({ id, state, reason, hint, warnings }: TaskJson): string[] {
  const lines = warnings.map((warning) => `${id}: ${warning}`);
  if (state === 'needs-you' || state === 'failed') lines.push(`${id}: ${reason}`);
  else if (hint === null) return lines;
  return hint === null ? lines : [...lines, `${id}: hint: ${hint}`];
}

export function renderTasks(
  tasks: readonly TaskJson[],
  colours: Colours,
  width: number | undefined,
): string[] {
  const rows = tasks.map((task) => [
    task.id,
    colours[STATE_COLOURS[task.state]](stateLabel(task.state)),
    shortTitle(task),
    oneLine(task.reason),
  ]);
  // Of many tasks that wait for the same cause, the first shows the way.
  const waiting = tasks.filter(({ state }) => state === 'queued' || state === 'blocked');
  const repeats = new Set(groupBy(waiting, ({ reason }) => reason).flatMap((same) => same.slice(1)));
  const notes = tasks.filter((task) => !repeats.has(task)).flatMap(notesOn);
  return [...renderTable(COLUMNS, rows, colours, width), '', `${tally(tasks)}.`, ...notes.map(oneLine)];
}

/** What a `prompt` did with its tasks, besides starting agents. */
export function renderSubmitted({ tasks, skipped, withdrawn }: Submitted): string[] {
  const waiting = tasks.filter(({ attempts, state }) => attempts.length === 0 && state !== 'failed');
  const named = (some: TaskJson[]) =>
    listed(
      some.map((task) => `${task.id} "${shortTitle(task)}"`),
      5,
    );
  const lines = groupBy(skipped, ({ state }) => state).map(
    (some) =>
      `Skipped ${count(some.length, 'task')} from an earlier run (${stateLabel(some[0].state)}): ${named(some)}`,
  );
  if (skipped.length > 0) lines.push('To start every task anew, add --again.');
  if (withdrawn.length > 0)
    lines.push(`Took off the queue, since the plan no longer asks for it: ${named(withdrawn)}`);
  if (tasks.length === 0) lines.push('No task is new, so nothing was started.');
  if (waiting.length > 0) lines.push(`${count(waiting.length, 'task')} will start later: ${tally(waiting)}.`);
  const branches = [...new Set(tasks.flatMap(({ land, into }) => (land && into) || []))];
  if (branches.length > 0)
    lines.push(
      `${tasks.length > 1 ? 'Each task' : 'The task'} lands on ${listed(branches, 3, 'or')} once it finishes and passes.`,
    );
  if (waiting.length + branches.length > 0) lines.push('Follow it with: muster tasks');
  return lines.map(oneLine);
}
