/** Shows a plan's tasks in their order, and those that it skips. */
import { groupBy } from '../base/group.ts';
import { count, listed } from '../base/words.ts';
import type { Plan } from '../plans/plan.ts';
import { oneLine } from './escape.ts';
import { renderTable } from './table.ts';
import type { Colours } from './terminal.ts';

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

/** A task that the plan has no name for is called by its row. */
export function renderPlan({ tasks, skipped }: Plan, colours: Colours, width?: number): string[] {
  const rows = tasks.map((task, n) => ({ ...task, label: task.label ?? `(${n + 1})` }));
  const labels = new Map(rows.map(({ id, label }) => [id, label]));
  for (const members of groupBy(rows, ({ group }) => group ?? '')) {
    const [{ group }] = members;
    const names = members.map(({ label }) => label);
    if (group) labels.set(group, names.length > 2 ? `${names[0]} to ${names.at(-1)}` : names.join(', '));
  }
  const table = renderTable(
    [{ title: 'TASK' }, { title: 'AFTER', least: 20 }, { title: 'TITLE', least: 30 }],
    rows.map(({ label, after, title }) =>
      [label, after.map((id) => labels.get(id)).join(', ') || '-', title].map((cell) => oneLine(cell)),
    ),
    colours,
    width,
  );
  const free = tasks.filter(({ after }) => after.length === 0).length;
  const summary = `Would run ${count(tasks.length, 'task')}${free < tasks.length ? `, starting with ${free}` : ''}. Nothing was started.`;
  return [...(tasks.length > 0 ? table : []), ...renderSkipped(skipped), summary];
}
