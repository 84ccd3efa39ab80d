/** The messages that the server sends, and the code that both the server and the page need to read them. */
import type { Problem } from '../../base/error.ts';
import { applyUpdate, type Item, type Update, type View } from '../../socket/view.ts';

export const HEARTBEAT_MS = 15_000;

/** A browser can't give a WebSocket a header, so the token travels as a second subprotocol, after this one. */
export const SUBPROTOCOL = 'muster';

/** A subscription's first `data` is the whole value. A `problem` ends it. An empty frame is a heartbeat. */
export type Frame = { key?: string; data?: unknown; problem?: Problem };

export type Reply<T = unknown> = { warnings: string[] } & ({ result: T } | { problem: Problem });

/** `holder` is the process that has the conversation open, or null if it is only stored. */
export type ConversationView = View & { type: 'reset'; holder: 'server' | 'terminal' | null };

export type ConversationUpdate = ConversationView | Exclude<Update, { type: 'reset' }>;

export function foldConversation(
  whole: ConversationUpdate | undefined,
  update: ConversationUpdate,
): ConversationView | undefined {
  const view = applyUpdate(whole?.type === 'reset' ? whole : undefined, update);
  return view && ({ ...(update.type === 'reset' ? update : whole), ...view } as ConversationView);
}

/** What a worker or a child agent is doing. `items` replace the earlier items from the index `from` on. */
export type MemberActivity =
  { type: 'conversation'; from: number; items: Item[] } | { type: 'screen'; screen: string; diff: string };

export function foldActivity(whole: MemberActivity | undefined, update: MemberActivity): MemberActivity {
  if (update.type === 'screen' || whole?.type !== 'conversation') return update;
  return { ...whole, items: whole.items.slice(0, update.from).concat(update.items) };
}
