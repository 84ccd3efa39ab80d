/** Turns the coder's events and stored messages into ACP's `session/update` notifications. */
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { SessionUpdate, ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { CallView, CoderEvent } from '../coder/events.ts';
import type { StoredMessage } from '../coder/messages.ts';

const CHUNKS = {
  user: 'user_message_chunk',
  text: 'agent_message_chunk',
  reasoning: 'agent_thought_chunk',
} as const;

/** The kind of each tool, for a replay. A stored call has only its name and arguments. */
const KINDS = new Map<string, ToolKind>([
  ['read_file', 'read'],
  ['list_dir', 'read'],
  ['write_file', 'edit'],
  ['edit_file', 'edit'],
  ['find_files', 'search'],
  ['search', 'search'],
  ['code_graph', 'search'],
  ['run_terminal', 'execute'],
  ['web_search', 'fetch'],
  ['web_fetch', 'fetch'],
]);
const MAX_TITLE_CHARACTERS = 120;

const word = z.string().optional().catch(undefined);
const knownInput = z
  .object({
    path: word,
    command: word,
    url: word,
    query: word,
    pattern: word,
    old_text: word,
    new_text: word,
  })
  .catch({});

function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export const textContent = (text: string): ToolCallContent => ({
  type: 'content',
  content: { type: 'text', text },
});

function chunk(kind: keyof typeof CHUNKS, messageId: string, text: string): SessionUpdate[] {
  return text ? [{ sessionUpdate: CHUNKS[kind], messageId, content: { type: 'text', text } }] : [];
}

function diffContent({ diff }: Pick<CallView, 'diff'>, cwd: string): ToolCallContent[] {
  if (!diff) return [];
  return [{ type: 'diff', path: path.resolve(cwd, diff.path), oldText: diff.before, newText: diff.after }];
}

export function describeCall(call: Omit<CallView, 'kind'> & { kind: ToolKind }, cwd: string) {
  const rawInput = parseArguments(call.arguments);
  const file = call.diff?.path ?? (call.kind === 'read' ? knownInput.parse(rawInput).path : undefined);
  return {
    toolCallId: call.id,
    title: call.title,
    name: call.name,
    kind: call.kind,
    rawInput,
    content: diffContent(call, cwd),
    locations: file === undefined ? [] : [{ path: path.resolve(cwd, file) }],
  } satisfies ToolCall;
}

/**
 * The status and content of a call that has ended. A failed call changed nothing, so its diff is left out.
 */
function outcome(call: Pick<CallView, 'diff'>, text: string, isError: boolean, cwd: string) {
  const content = [...(isError ? [] : diffContent(call, cwd)), textContent(text)];
  return { status: isError ? 'failed' : 'completed', content } as const;
}

/**
 * ACP allows a `notice` only for a client that asked for notices. Any other client gets the text as a
 * separate message.
 */
export function noticeUpdates(
  text: string,
  severity: 'info' | 'warning',
  takesNotices: boolean,
): SessionUpdate[] {
  if (!takesNotices) return chunk('text', `notice-${randomUUID()}`, `\n\n${text}\n\n`);
  const [title = '', ...rest] = text.split('\n');
  return [{ sessionUpdate: 'notice', severity, title, description: rest.join('\n') || null }];
}

export function liveUpdates(event: CoderEvent, cwd: string, takesNotices: boolean): SessionUpdate[] {
  switch (event.type) {
    case 'text':
    case 'reasoning':
      return chunk(event.type, event.messageId, event.delta);
    case 'call-start':
      return [{ sessionUpdate: 'tool_call', ...describeCall(event.call, cwd), status: 'pending' }];
    case 'call-end': {
      const { call, text, isError } = event;
      return [
        { sessionUpdate: 'tool_call_update', toolCallId: call.id, ...outcome(call, text, isError, cwd) },
      ];
    }
    case 'usage': {
      const { costUsd } = event.usage;
      const cost = costUsd === null ? null : { amount: costUsd, currency: 'USD' };
      return [{ sessionUpdate: 'usage_update', used: event.usedTokens, size: event.contextTokens, cost }];
    }
    case 'notice':
      return noticeUpdates(event.text, 'info', takesNotices);
    default:
      return [];
  }
}

function storedView(call: Pick<CallView, 'id' | 'name' | 'arguments'>) {
  const input = knownInput.parse(parseArguments(call.arguments));
  const subject = input.command ?? input.url ?? input.query ?? input.pattern ?? input.path ?? '';
  const title = [...`${call.name} ${subject}`.replace(/\s+/g, ' ').trim()]
    .slice(0, MAX_TITLE_CHARACTERS)
    .join('');
  const { path: file, old_text: before, new_text: after } = input;
  const isEdit =
    call.name === 'edit_file' && file !== undefined && before !== undefined && after !== undefined;
  const diff = isEdit ? { path: file, before, after } : undefined;
  return { ...call, title, kind: KINDS.get(call.name) ?? 'other', diff };
}

export function replayUpdates(messages: readonly StoredMessage[], cwd: string): SessionUpdate[] {
  return messages.flatMap((message, at): SessionUpdate[] => {
    if (message.role === 'user') return chunk('user', message.id, message.text);
    if (message.role === 'tool') return [];
    const results = messages
      .slice(at + 1, at + 1 + message.toolCalls.length)
      .filter((next) => next.role === 'tool');
    const calls = message.toolCalls.map(storedView).map((call): SessionUpdate => {
      const result = results.find(({ callId }) => callId === call.id);
      const ending = result
        ? outcome(call, result.text, result.isError, cwd)
        : { status: 'pending' as const };
      return { sessionUpdate: 'tool_call', ...describeCall(call, cwd), ...ending };
    });
    return [
      ...chunk('reasoning', message.id, message.reasoning ?? ''),
      ...chunk('text', message.id, message.text),
      ...calls,
    ];
  });
}
