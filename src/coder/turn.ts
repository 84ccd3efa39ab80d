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
export type Root = {
  conversation: Conversation;
  budget: Budget;
  /** As they are now: a change of autonomy or mode holds at once. */
  settings(): Settings;
  /** More for the system prompt of the root alone. */
  instructions: string;
  ask: Asker;
  askInTurn(question: () => Promise<void>): Promise<void>;
  denied: string[];
};

/** One turn of one conversation, as the loop needs it. */
export type Turn = {
  /** The user message that began the root's turn. A rewind to it undoes a child's work too. */
  id: string;
  runtime: CoderRuntime;
  cwd: string;
  env: Env;
  conversation: Conversation;
  root: Root;
  depth: number;
  model: Model;
  toolbox: Toolbox;
  /** Made for each turn, since the tools that spawn need to know theirs. */
  toolsFor(turn: Turn): Tool[];
  signal: AbortSignal;
  emit(event: CoderEvent): void;
  noteChange(change: FileChange): void;
};

export const newMessageId = () => `m${uniqueId()}`;

type Writer = Pick<Turn, 'conversation' | 'emit' | 'runtime'>;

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

/** After a crash, calls can be left with no result, which every provider refuses. */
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
