/**
 * Builds the messages that the model sees, and summarises them when they get too long. Stored messages never change.
 */

import type { Usage } from '../base/usage.ts';
import type { Threshold } from '../config/coder.ts';
import type { Thread } from './conversations/log.ts';
import type { Message, StoredMessage } from './messages.ts';
import { type Model, ModelError, type ModelRequest } from './models/model.ts';
import { withoutMiddle } from './tools/bounds.ts';

/** This figure is on the low side, so that an estimate errs towards compacting early. */
const BYTES_PER_TOKEN = 3.5;
const SUMMARY_ATTEMPTS = 3;
const MOST_PER_MESSAGE = 6000;

const INSTRUCTIONS = `You write the handoff for a coding agent that is about to lose its memory of this conversation.
Say what the user wants, with their constraints in their own words; what has been done and learned, with file paths and
commands; what failed; and what is left to do. Be complete and brief. Reply with the handoff alone.`;

export const estimateTokens = (...texts: string[]) =>
  Math.ceil(texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) / BYTES_PER_TOKEN);

export const textsOf = (message: Message) => [
  message.text,
  ...(message.role === 'user' ? (message.attachments ?? []).map(({ text }) => text) : []),
  ...(message.role === 'assistant' ? message.toolCalls.map((call) => call.arguments) : []),
];

export function tokenLimit({ kind, amount }: Threshold, contextTokens: number): number {
  return Math.min(
    contextTokens,
    { share: amount * contextTokens, used: amount, left: contextTokens - amount }[kind],
  );
}

function withAttachments(message: Message): Message {
  if (message.role !== 'user' || !message.attachments) return message;
  const files = message.attachments.map(
    ({ path, text }) => `<file path=${JSON.stringify(path)}>\n${text}\n</file>`,
  );
  return {
    role: 'user',
    text: [message.text, 'What was named with @, as it was read then:', ...files].join('\n\n'),
  };
}

/**
 * The messages to send to the model: the latest summary, in place of the messages that it covers, and then the rest. If
 * the summary covers the user message that is being worked on, that message is repeated word for word.
 */
export function visibleMessages({ messages, compactions, asides }: Thread): Message[] {
  const shown = (message: StoredMessage): Message[] => [
    withAttachments(message),
    ...asides
      .filter(({ at }) => at === message.id)
      .map(({ text }): Message => ({ role: 'user', text: `From muster, not from the user: ${text}` })),
  ];
  const compaction = compactions.at(-1);
  if (!compaction) return messages.flatMap(shown);
  const rest = messages.slice(messages.findIndex(({ id }) => id === compaction.through) + 1);
  const task =
    rest[0]?.role === 'user'
      ? undefined
      : messages.slice(0, messages.length - rest.length).findLast(({ role }) => role === 'user');
  const latest = task ? `\n\nThe user's latest message, which you were working on:\n${task.text}` : '';
  return [
    { role: 'user', text: `A summary of this conversation so far:\n\n${compaction.summary}${latest}` },
    ...rest.flatMap(shown),
  ];
}

/** Renders messages as plain text, which can be cut anywhere without breaking a provider's rules for a history. */
function transcript(messages: readonly Message[], mostCharacters: number): string {
  const blocks = messages.map((message) => {
    if (message.role === 'user') return `## User\n${message.text}`;
    if (message.role === 'tool')
      return `## Result of ${message.name}\n${withoutMiddle(message.text, MOST_PER_MESSAGE)}`;
    const calls = message.toolCalls.map(
      (call) => `\nCalled ${call.name} ${withoutMiddle(call.arguments, MOST_PER_MESSAGE)}`,
    );
    return `## Agent\n${message.text}${calls.join('')}`;
  });
  return withoutMiddle(blocks.join('\n\n'), mostCharacters);
}

/** Asks the model for a handoff summary. If the transcript overflows the context, it tries again with half as much. */
export async function summarise(
  model: Model,
  messages: readonly Message[],
  { signal, onRetry }: Pick<ModelRequest, 'signal' | 'onRetry'>,
  charge: (usage: Usage) => void,
): Promise<string> {
  let room = Math.floor(model.contextTokens * 0.6 * BYTES_PER_TOKEN);
  const quiet = { onText() {}, onReasoning() {}, onRetry };
  for (let attempt = 1; ; attempt++) {
    const text = transcript(messages, room);
    try {
      const reply = await model.complete({
        system: INSTRUCTIONS,
        messages: [{ role: 'user', text: `${text}\n\nNow write the handoff summary.` }],
        tools: [],
        signal,
        ...quiet,
      });
      charge(reply.usage);
      if (reply.stop !== 'end' || reply.message.text.trim() === '')
        throw new ModelError('other', 'The model gave no whole summary.');
      return reply.message.text;
    } catch (error) {
      if (!(error instanceof ModelError && error.reason === 'overflow') || attempt === SUMMARY_ATTEMPTS)
        throw error;
      room = Math.floor(text.length / 2);
    }
  }
}
