/** All that a front end sees of the coder. */

import type { Action } from '../base/action.ts';
import type { Problem } from '../base/error.ts';
import type { StoredMessage, ToolCall } from './messages.ts';
import type { Usage } from './models/model.ts';
import type { Tool } from './tools/tool.ts';

/** `before` is null for a new file. */
export type FileDiff = { path: string; before: string | null; after: string };

export type CallView = ToolCall & {
  title: string;
  detail?: string | undefined;
  kind: Tool['kind'];
  diff?: FileDiff | undefined;
  /** The hunks of `diff`, or of whatever else the call would change. */
  patch?: string | undefined;
  /** `patch` is not the whole change. */
  isPatchCut?: boolean | undefined;
  /** The child conversation that made it, if it is not this one's own. */
  child?: string | undefined;
};

export type PermissionRequest = {
  call: CallView;
  action: Action;
  /** Why it has to be asked. */
  reason: string;
  /** What an answer of `conversation` would allow from now on. Empty if a rule says to ask each time. */
  categories: string[];
};

/** The whole of what is asked. */
export const describeRequest = ({ call }: PermissionRequest) => call.detail ?? call.title;

export type PermissionAnswer = 'once' | 'conversation' | 'deny';

/** The signal aborts if the turn is cancelled; the answer then no longer matters. */
export type Asker = (request: PermissionRequest, signal: AbortSignal) => Promise<PermissionAnswer>;

export type TurnResult = {
  stop: 'end' | 'cancelled' | 'length' | 'refusal' | 'budget' | 'error';
  /** The model's last words in this turn. */
  text: string;
  /** The id of the user message that began it. Null if it was cancelled while still queued. */
  messageId: string | null;
  /** Of this turn, its children included. */
  usage: Usage;
  /** The titles of the calls that were not allowed. */
  denied: string[];
  /** Set if the model gave up at a denied call: it made no other before its last words. */
  endedByDenial?: true;
  /** For `budget` and `error`. */
  problem?: Problem | undefined;
};

/** The bad endings that come with no `problem`. */
export const CUT_SHORT: Partial<Record<TurnResult['stop'], string>> = {
  length: "The reply was cut off at the model's output limit.",
  refusal: 'The model refused.',
};

export type CoderEvent =
  | { type: 'turn-start' }
  /** Part of the assistant message that will be stored under `messageId`. */
  | { type: 'text' | 'reasoning'; messageId: string; delta: string }
  /** The reply broke off, and will stream again from its start. */
  | { type: 'restart'; messageId: string }
  | { type: 'message'; message: StoredMessage }
  /** Before any permission request for it. A child conversation's calls come too, when they need one. */
  | { type: 'call-start'; call: CallView }
  | { type: 'call-end'; call: CallView; text: string; isError: boolean }
  /** `usage` is the conversation's total. */
  | { type: 'usage'; usage: Usage; usedTokens: number; contextTokens: number }
  /** One that `isPassing` only says how the running call is getting on. */
  | { type: 'notice'; text: string; isPassing?: boolean }
  /** All that happens in a child conversation, at any depth. */
  | { type: 'child'; id: string; task: string; event: CoderEvent }
  | { type: 'turn-end'; result: TurnResult };
