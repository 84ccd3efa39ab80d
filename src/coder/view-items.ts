/** Turns stored messages, and then the coder's events, into the items that front ends draw. */
import { uniqueId } from '../base/files.ts';
import { type Item, type ItemUpdate, updateItems } from '../socket/view.ts';
import type { Remark, Thread } from './conversations/log.ts';
import { noticeOf, unsentNotice } from './endings.ts';
import type { CoderEvent } from './events.ts';
import type { CallResult, StoredMessage } from './messages.ts';
import { clip } from './tools/bounds.ts';

const MAX_OUTPUT_CHARS = 8000;

function callItem(id: string, name: string, { shown, text, isError, denial }: CallResult): Item {
  return {
    type: 'call',
    id,
    ...(shown ?? { title: name, kind: 'other' }),
    state: denial ? 'denied' : isError ? 'failed' : 'done',
    output: denial ?? clip(text, MAX_OUTPUT_CHARS),
  };
}

function itemsOfOne(message: StoredMessage): Item[] {
  const { id, text } = message;
  if (message.role === 'tool') return [callItem(id, message.name, message)];
  if (message.role === 'user') {
    const read = (message.attachments ?? []).map((file, n) => callItem(`${id}-${n}`, file.path, file));
    return [{ type: 'user', id, text }, ...read];
  }
  const { reasoning = '' } = message;
  return text || reasoning ? [{ type: 'assistant', id, text, reasoning, isStreaming: false }] : [];
}

export const noticeItem = (text: string, isError = false): Item => ({
  type: 'notice',
  id: `n${uniqueId()}`,
  text,
  isError,
});

function itemsOfRemark(remark: Remark): Item[] {
  if (remark.type === 'unsent') return [noticeItem(unsentNotice(remark.text))];
  const reply = itemsOfOne({ role: 'assistant', id: `p${uniqueId()}`, toolCalls: [], ...remark.partial });
  return [...reply, noticeItem(remark.notice, remark.outcome === 'failed')];
}

/** A remark follows the message that it came after, and is left out if that message has been dropped. */
export function itemsOf({ messages, remarks }: Thread): Item[] {
  const after = (id: string) => remarks.filter(({ at }) => at === id).flatMap(itemsOfRemark);
  return [...after(''), ...messages.flatMap((message) => [...itemsOfOne(message), ...after(message.id)])];
}

export type ItemList = ReturnType<typeof trackItems>;

export function trackItems(thread: Thread, onUpdate: (update: ItemUpdate) => void) {
  const items = itemsOf(thread);
  /** The index in `items` of each unfinished reply or call, by the coder's id for it. */
  const unfinished = new Map<string, number>();

  function change(update: ItemUpdate): void {
    updateItems(items, update);
    onUpdate(update);
  }
  const add = (item: Item) => change({ type: 'put', index: items.length, item });
  function begin(id: string, item: Item): number {
    unfinished.set(id, items.length);
    add(item);
    return items.length - 1;
  }
  function finish(id: string, make: (old: Item | undefined) => Item): void {
    const index = unfinished.get(id) ?? items.length;
    unfinished.delete(id);
    change({ type: 'put', index, item: make(items[index]) });
  }
  const emptyReply = (id: string): Item => ({
    type: 'assistant',
    id,
    text: '',
    reasoning: '',
    isStreaming: true,
  });

  function take(event: CoderEvent): void {
    switch (event.type) {
      case 'text':
      case 'reasoning': {
        const { messageId: id, delta } = event;
        if (delta === '') break;
        const index = unfinished.get(id) ?? begin(id, emptyReply(id));
        change({ type: 'append', index, field: event.type, delta });
        break;
      }
      case 'restart': {
        const index = unfinished.get(event.messageId);
        if (index !== undefined) change({ type: 'put', index, item: emptyReply(event.messageId) });
        break;
      }
      case 'message': {
        const [item] = event.message.role === 'tool' ? [] : itemsOfOne(event.message);
        if (item) finish(item.id, () => item);
        break;
      }
      case 'call-start': {
        const { id, title, kind, patch, child } = event.call;
        if (!child)
          begin(id, { type: 'call', id: `t${uniqueId()}`, title, kind, patch, state: 'running', output: '' });
        break;
      }
      case 'call-end': {
        const { id, name, title, kind, patch, child } = event.call;
        if (!child)
          finish(id, (old) => callItem(old?.id ?? id, name, { ...event, shown: { title, kind, patch } }));
        break;
      }
      case 'notice':
        if (!event.isPassing) add(noticeItem(event.text));
        break;
      case 'turn-end': {
        for (const [id, index] of unfinished) {
          const item = items[index];
          if (item?.type === 'assistant') finish(id, () => ({ ...item, isStreaming: false }));
        }
        const ending = noticeOf(event.result);
        if (ending) add(noticeItem(ending, event.result.stop !== 'cancelled'));
      }
    }
  }

  /** Says in a few words what the coder is doing now. */
  function step(): string {
    const item = items[[...unfinished.values()].at(-1) ?? -1];
    if (item?.type === 'call') return item.title;
    return item?.type === 'assistant' && item.text ? 'writing' : 'thinking';
  }

  return { items, take, add, step };
}
