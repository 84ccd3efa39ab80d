/** Shows a plan's tasks in their order, and those that it skips. */
import { groupBy } from '../base/group.ts';
import { count, listed } from '../base/text/words.ts';
import type { TaskJson } from '../fleet/tasks/task-json.ts';
import type { Plan, PlannedTask } from '../plans/plan.ts';
import { oneLine } from './escape.ts';
import { renderTable } from './table.ts';
import { stateLabel } from './task-table.ts';
import type { Colours } from './terminal.ts';

const COLUMNS = [{ title: 'TASK' }, { title: 'AFTER', least: 20 }, { title: 'TITLE', least: 30 }];

/** One line for each reason. Tasks that are simply done are only counted. */
export function renderSkipped(skipped: Plan['skipped']): string[] {
  return groupBy(skipped, ({ reason }) => reason).map((tasks) => {
    const [{ reason }] = tasks;
    const names =
      reason === 'done'
        ? ''
        : `: ${listed(
            tasks.map(({ label, title }) => label ?? `"${title}"`),
            5,
          )}`;
    return oneLine(`Skipped ${count(tasks.length, 'task')} (${reason})${names}`);
  });
}

/** A task as `--dry-run --json` shows it. `known` is the stored task on account of which it would be skipped. */
export function toPreview(
  { id, label, title, prompt, after, group, source, closes, message, name, agents, base, model }: PlannedTask,
  known: TaskJson | undefined,
) {
  const stored = known && { id: known.id, state: known.state };
  return {
    id,
    label,
    title,
    after,
    group,
    source,
    closes,
    message,
    name,
    agents,
    base,
    model,
    prompt,
    known: stored,
  };
}

type Preview = Pick<Plan, 'skipped'> & { tasks: ReturnType<typeof toPreview>[] };

function summarise({ tasks }: Preview): string {
  const fresh = tasks.filter(({ known }) => !known).length;
  const skips = fresh < tasks.length ? `, and skip ${tasks.length - fresh} from an earlier run` : '';
  return `Would run ${count(fresh, 'task')}${skips}. Nothing was started.`;
}

/** A task that the plan has no name for is called by its row. */
export function renderPlan(preview: Preview, colours: Colours, width?: number): string[] {
  const tasks = preview.tasks.map((task, n) => ({ ...task, label: task.label ?? `(${n + 1})` }));
  const labels = new Map(tasks.map(({ id, label }) => [id, label]));
  for (const members of groupBy(tasks, ({ group }) => group ?? '')) {
    const [{ group }] = members;
    const names = members.map(({ label }) => label);
    if (group) labels.set(group, names.length > 2 ? `${names[0]} to ${names.at(-1)}` : names.join(', '));
  }
  const rows = tasks.map(({ label, after, title, known }) => [
    label,
    after.map((id) => labels.get(id)).join(', ') || '-',
    known ? `[skipped, ${stateLabel(known.state)} as ${known.id}] ${title}` : title,
  ]);
  const table = renderTable(
    COLUMNS,
    rows.map((cells) => cells.map(oneLine)),
    colours,
    width,
  );
  return [...(tasks.length > 0 ? table : []), ...renderSkipped(preview.skipped), summarise(preview)];
}
