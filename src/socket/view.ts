/**
 * Applies updates to a copy of a conversation's view. The web page uses this file too, so it must not load
 * zod.
 */
import type { Item, Status, Update } from './view-schema.ts';

export type { Item, Member, OpenRequest, Status, Update } from './view-schema.ts';

export type ItemUpdate = Extract<Update, { index: number }>;

export type View = { status: Status; items: Item[] };

/** An item that changes is replaced, never altered, so a renderer can cache by identity. */
export function updateItems(items: Item[], update: ItemUpdate): void {
  const item = items[update.index];
  if (update.type === 'put') items[update.index] = update.item;
  else if (item?.type === 'assistant')
    items[update.index] = { ...item, [update.field]: item[update.field] + update.delta };
}

/** The list of items is changed in place, so an update costs the same in a conversation of any length. */
export function applyUpdate(view: View | undefined, update: Update): View | undefined {
  if (update.type === 'reset') return { status: update.status, items: [...update.items] };
  if (!view) return undefined;
  if (update.type === 'status') return { ...view, status: update.status };
  updateItems(view.items, update);
  return { ...view };
}
