/** The events, requests and results through which a front end follows the coder. */

import type { Action } from '../base/action.ts';
import type { Problem } from '../base/error.ts';
import type { Usage } from '../base/usage.ts';
import type { StoredMessage, ToolCall } from './messages.ts';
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
  /** The id of the child conversation that made the call. Absent for the conversation's own calls. */
  child?: string | undefined;
};

export type PermissionRequest = {
  call: CallView;
  action: Action;
  /** Why the user has to be asked. */
  reason: string;
  /** What an answer of `conversation` would allow from now on. Empty if a rule says to ask each time. */
  categories: string[];
};

/** The full text of what a request asks for. */
export const describeRequest = ({ call }: PermissionRequest) => call.detail ?? call.title;

export type PermissionAnswer = 'once' | 'conversation' | 'deny';

/** The signal aborts if the turn is cancelled; the answer then no longer matters. */
export type Asker = (request: PermissionRequest, signal: AbortSignal) => Promise<PermissionAnswer>;

export type TurnResult = {
  stop: 'end' | 'cancelled' | 'length' | 'refusal' | 'budget' | 'error';
  /** The model's last words in this turn. */
  text: string;
  /** The id of the user message that began the turn. Null if the turn was cancelled while it was still queued. */
  messageId: string | null;
  /** What this turn used, including its child conversations. */
  usage: Usage;
  /** The titles of the calls that were not allowed. */
  denied: string[];
  /** Set if the model gave up after a denial: its last batch of calls before its final message had one denied. */
  endedByDenial?: true;
  /** What went wrong, when `stop` is `budget` or `error`. */
  problem?: Problem | undefined;
};

/** The messages for the bad endings that come with no `problem`. */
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
  /** Comes before any permission request for the call. A child conversation's calls are reported here too. */
  | { type: 'call-start'; call: CallView }
  | { type: 'call-end'; call: CallView; text: string; isError: boolean; denial?: string | undefined }
  /** `usage` is the conversation's total. */
  | { type: 'usage'; usage: Usage; usedTokens: number; contextTokens: number }
  /**
   * A notice with `isPassing` only reports the progress of the running call, and need not be kept. One with `isRetry`
   * says why the turn is waiting to ask the model again.
   */
  | { type: 'notice'; text: string; isPassing?: boolean; isRetry?: boolean }
  /** Wraps each event of a child conversation, at any depth. */
  | { type: 'child'; id: string; task: string; event: CoderEvent }
  | { type: 'turn-end'; result: TurnResult };
