import { orderTasks } from '../../src/plans/order.ts';
import { parsePlan } from '../../src/plans/parse.ts';

/** Reads a text as a plan, with no file and no repository, so its prompts don't say where they came from. */
export function planOf(source, { file = 'plan.md', inOrder = false, tag = undefined } = {}) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const { drafts } = parsePlan({ label: file, source, file, tag }, warn);
  return { ...orderTasks(drafts, { label: file, inOrder, warn }), warnings };
}

/** Each task's label or title, with those of all that it waits for directly. */
export function graphOf({ tasks }) {
  const nameOf = ({ label, title }) => label ?? title;
  const named = (name) => tasks.filter(({ id, group }) => id === name || group === name).map(nameOf);
  return tasks.map((task) => [nameOf(task), ...task.after.flatMap(named)].join(' < '));
}
