/** Keeps the status and items of each child conversation that a coder has spawned since it was opened. */
import { emptyThread } from '../coder/conversations/log.ts';
import type { CoderEvent } from '../coder/events.ts';
import { type ItemList, trackItems } from '../coder/view-items.ts';
import type { ItemUpdate, Member } from '../socket/view.ts';

type Child = { name: string; task: string; status: string; list: ItemList };

const MAX_TASK_CHARS = 200;

export function trackChildren(onUpdate: (child: string, update: ItemUpdate) => void) {
  const children = new Map<string, Child>();
  return {
    take({ id, task, event }: Extract<CoderEvent, { type: 'child' }>): void {
      const child = children.get(id) ?? {
        name: `child ${children.size + 1}`,
        task: task.slice(0, MAX_TASK_CHARS),
        status: 'running',
        list: trackItems(emptyThread(), (update) => onUpdate(id, update)),
      };
      children.set(id, child);
      if (event.type === 'turn-end') child.status = event.result.stop === 'end' ? 'done' : 'failed';
      child.list.take(event);
    },
    itemsOf: (id: string) => children.get(id)?.list.items,
    members: (): Member[] =>
      [...children].map(([id, { list, ...child }]) => ({
        kind: 'child',
        id,
        program: 'builtin',
        step: child.status === 'running' ? list.step() : '',
        ...child,
      })),
  };
}
