/**
 * Tells which tasks of an edited plan were seen before, where their ids alone would mislead. spec-kit and task-master
 * number their tasks again when one is inserted or the plan is written anew, and a user may give a task an id only
 * later, when another comes to depend on it.
 */
import { groupBy } from '../base/group.ts';
import { idFromTitle, plainName } from './names.ts';
import type { Plan } from './plan.ts';

type Named = { id: string; title: string };

const wordsOf = (title: string) => new Set(plainName(title).match(/[^ ,:;()]+/g));

/** Whether words were only added to a title, or only taken out. With one changed, it may be another task. */
function isReworded(one: string, other: string): boolean {
  const [words, otherWords] = [wordsOf(one), wordsOf(other)];
  return [...words].filter((word) => otherWords.has(word)).length === Math.min(words.size, otherWords.size);
}

/** Returns the plan with its ids changed, so that a task has the id of a `known` one just if it is that task. */
export function recognise(plan: Plan, known: readonly Named[]): Plan {
  const all = [...plan.tasks, ...plan.skipped];
  const knownIds = new Set(known.map(({ id }) => id));
  const unclaimed = new Map(known.map((task) => [task.id, task]));
  const ids = new Map<string, string>();
  function match(find: (task: (typeof all)[number]) => Named | undefined): void {
    for (const task of all) {
      const found = ids.has(task.id) ? undefined : find(task);
      if (found && unclaimed.delete(found.id)) ids.set(task.id, found.id);
    }
  }

  match(({ id, title, isIdProvisional }) => {
    const same = unclaimed.get(id);
    return same && (!isIdProvisional || plainName(same.title) === plainName(title)) ? same : undefined;
  });
  // The tasks of one title are reversed, so that popping pairs them off in order.
  const byTitle = new Map(
    groupBy([...unclaimed.values()], ({ title }) => plainName(title)).map((tasks) => [
      plainName(tasks[0].title),
      tasks.toReversed(),
    ]),
  );
  match(({ title, isIdProvisional }) =>
    isIdProvisional ? byTitle.get(plainName(title))?.pop() : unclaimed.get(idFromTitle(title)),
  );
  match(({ id, title }) => {
    const same = unclaimed.get(id);
    return same && isReworded(same.title, title) ? same : undefined;
  });
  for (const { id, title } of all)
    if (!ids.has(id) && knownIds.has(id)) ids.set(id, `${id}-${idFromTitle(title)}`);

  const renamed = (id: string) => ids.get(id) ?? id;
  return {
    ...plan,
    tasks: plan.tasks.map((task) => ({ ...task, id: renamed(task.id), after: task.after.map(renamed) })),
    skipped: plan.skipped.map((task) => ({ ...task, id: renamed(task.id) })),
  };
}
