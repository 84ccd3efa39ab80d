import type { Env } from '../base/env.ts';
import { uniqueId } from '../base/files.ts';
import type { Budget } from './budget.ts';
import type { Conversation } from './conversations/store.ts';
import type { Asker, CoderEvent } from './events.ts';
import type { Message, StoredMessage } from './messages.ts';
import type { Model } from './models/model.ts';
import type { CoderRuntime } from './runtime.ts';
import type { Settings } from './settings.ts';
import type { FileChange, Tool, Toolbox } from './tools/tool.ts';

/** What a turn shares with the child conversations that it spawns. */
type Root = {
  conversation: Conversation;
  budget: Budget;
  /** Returns the current settings, so that a change of autonomy or mode applies in the middle of a turn. */
  settings(): Settings;
  /** Extra text for the system prompt. Child conversations don't get it. */
  instructions: string;
  /** Shows a notice, unless the conversation has shown the same since it was opened. */
  noticeOnce(text: string): void;
  ask: Asker;
  /** Queues a permission question, so that the user is asked only one at a time. */
  askInTurn<T>(question: () => Promise<T>): Promise<T>;
  /** The titles of the calls that were denied in this turn. */
  denied: string[];
};

/** One turn of one conversation, as the loop needs it. */
export type Turn = {
  /** The id of the user message that began the top-level turn. A rewind to that message undoes a child's work too. */
  id: string;
  runtime: CoderRuntime;
  cwd: string;
  env: Env;
  conversation: Conversation;
  root: Root;
  depth: number;
  model: Model;
  toolbox: Toolbox;
  /** Lists the tools for a turn or its child. The tools that spawn children must know which turn they belong to. */
  toolsFor(turn: Turn): Tool[];
  signal: AbortSignal;
  emit(event: CoderEvent): void;
  noteChange(change: FileChange): void;
};

export const newMessageId = () => `m${uniqueId()}`;

export type Writer = Pick<Turn, 'conversation' | 'emit' | 'runtime'>;

export function addMessage(
  { conversation, emit, runtime }: Writer,
  message: Message,
  id = newMessageId(),
): StoredMessage {
  const stored = { ...message, id, text: runtime.redact(message.text) };
  if (stored.role === 'assistant')
    stored.toolCalls = stored.toolCalls.map((call) => ({
      ...call,
      arguments: runtime.redact(call.arguments),
    }));
  conversation.append({ type: 'message', message: stored });
  emit({ type: 'message', message: stored });
  return stored;
}

/** Tells the model something after the last message. It is stored, so that later requests start as this one does. */
export function addAside({ conversation }: Writer, text: string): void {
  const at = conversation.thread.messages.at(-1)?.id;
  if (at) conversation.append({ type: 'aside', at, text });
}

/** Gives a result to each call that a crash left without one. Every provider refuses a history with such calls. */
export function answerOpenCalls(writer: Writer): void {
  const { messages } = writer.conversation.thread;
  const at = messages.findLastIndex(({ role }) => role !== 'tool');
  const last = messages[at];
  const open = last?.role === 'assistant' ? last.toolCalls.slice(messages.length - at - 1) : [];
  for (const { id, name } of open) {
    addMessage(writer, {
      role: 'tool',
      callId: id,
      name,
      isError: true,
      text: 'Interrupted before it gave a result. It may have been partly done.',
    });
  }
}
