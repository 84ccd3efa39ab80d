/** Keeps the view of one open conversation, and tells its readers of each change. */
import { MusterError } from '../base/error.ts';
import type { Coder } from '../coder/coder.ts';
import { hasFailed } from '../coder/endings.ts';
import { noticeItem, trackItems } from '../coder/view-items.ts';
import type { Watch } from '../socket/protocol.ts';
import type { ItemUpdate, Status, Update } from '../socket/view.ts';
import { trackChildren } from './children.ts';

/** The part of the status that the coder's events don't give. */
type QueueStatus = Pick<Status, 'isBusy' | 'queued' | 'requests' | 'team' | 'driver'>;

type Reader = Omit<Watch, 'type'> & { send(update: Update): void };

export function openFeed(coder: Coder, queueStatus: () => QueueStatus) {
  const readers = new Set<Reader>();
  let context: Status['context'] = null;
  let lastSent = '';

  function send(child: string | undefined, update: Update): void {
    for (const reader of readers) if (reader.child === child) reader.send(update);
  }
  const sendOwn = (update: ItemUpdate) => send(undefined, update);
  let own = trackItems(coder.thread, sendOwn);
  const children = trackChildren(send);

  function status(): Status {
    const now = queueStatus();
    return {
      id: coder.id,
      cwd: coder.cwd,
      title: coder.title,
      ...coder.settings,
      ...now,
      step: now.isBusy ? own.step() : '',
      hasFailed: hasFailed(coder.thread),
      usage: coder.usage,
      context,
      team: [...now.team, ...children.members()],
      pages: [...readers].filter(({ isPage }) => isPage).length,
    };
  }

  function refresh(): void {
    const now = status();
    const text = JSON.stringify(now);
    if (text === lastSent) return;
    lastSent = text;
    for (const reader of readers) reader.send({ type: 'status', status: now });
  }

  coder.on((event) => {
    if (event.type === 'usage') context = { used: event.usedTokens, limit: event.contextTokens };
    if (event.type === 'child') children.take(event);
    else own.take(event);
    refresh();
  });

  return {
    refresh,
    view: () => ({ status: status(), items: own.items }),
    hasChild: (id: string) => children.itemsOf(id) !== undefined,
    notify: (text: string, isError = false) => own.add(noticeItem(text, isError)),
    /** Rebuilds the items from the stored messages, after some of those were dropped. */
    reload(): void {
      own = trackItems(coder.thread, sendOwn);
      context = null;
      send(undefined, { type: 'reset', status: status(), items: own.items });
    },
    watch(listener: (update: Update) => void, options: Omit<Watch, 'type'> = {}): () => void {
      const items = options.child === undefined ? own.items : children.itemsOf(options.child);
      if (!items) throw new MusterError('usage', `There is no child conversation ${options.child}.`);
      const reader = { ...options, send: listener };
      readers.add(reader);
      listener({ type: 'reset', status: status(), items });
      refresh();
      return () => {
        readers.delete(reader);
        refresh();
      };
    },
  };
}
