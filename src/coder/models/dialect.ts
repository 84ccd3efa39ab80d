/**
 * A dialect is one provider's wire format. This file says what each must supply; index.ts adds retries, ids and cost.
 */
import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import type { AssistantMessage, Message, ToolCall } from '../messages.ts';
import type { ModelRequest, Reply, ToolSpec } from './model.ts';
import type { Endpoint } from './providers.ts';

export type Target = Endpoint & {
  id: string;
  name: string;
  context?: number | undefined;
  maxOutput?: number | undefined;
  /** The variable that names the proxy through which the server is reached, if there is one. */
  proxy?: string | undefined;
};

/** A target, and the means to talk to it. */
export type Route = Target & {
  fetch: typeof fetch;
  /** The names of the dialect's `demands` that this server has made so far. */
  lessons: Set<string>;
};

/** `input` includes the tokens that were read from or written to a cache. */
export type Tokens = {
  input: number;
  output: number;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
};

/** One piece of a reply. A `sealed` part and an `extra` field are opaque data for the model that produced them. */
export type Part =
  | { kind: 'sealed'; value: unknown }
  | { kind: 'text'; text: string; extra?: unknown }
  | { kind: 'call'; call: ToolCall; extra?: unknown };

/** A reply as the server gave it. A call's id may be empty, or may repeat an earlier one. */
export type Answer = { parts: Part[]; tokens: Tokens | undefined; stop: Reply['stop'] };

export type Dialect = {
  contextTokens: number;
  /** Sends the request once, with no retries. */
  send(request: ModelRequest): Promise<Answer>;
  /** What some servers insist on, and how a refusal says so. One that matches joins `lessons`, and `send` obeys it. */
  demands?: Record<string, RegExp>;
  /** Matches a refusal of the sealed reasoning in earlier messages. */
  staleReasoning?: RegExp;
};

/**
 * Parses a call's arguments, and gives `{}` for any that are not an object, because servers refuse those in a history.
 * The call's result has already told the model what was wrong.
 */
export const argumentsOf = (call: ToolCall) =>
  parseJson(z.record(z.string(), z.unknown()), call.arguments) ?? {};

/** The `tools` field of a request, in the form that Chat Completions and Ollama share. It is left out if empty. */
export function functionTools(specs: readonly ToolSpec[]) {
  const tools = specs.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    function: { name, description, parameters },
  }));
  return tools.length > 0 ? { tools } : {};
}

const layoutSchema = z.array(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('sealed'), value: z.unknown() }),
    z.object({ kind: z.literal('text'), length: z.number(), extra: z.unknown().optional() }),
    z.object({ kind: z.literal('call'), extra: z.unknown().optional() }),
  ]),
);

/**
 * Builds the message to store. `native` keeps the order of the parts and their opaque data, but no copy of their text.
 */
export function toMessage(model: string, parts: Part[]): AssistantMessage {
  const data = parts.map((part) => {
    if (part.kind === 'sealed') return part;
    return { kind: part.kind, extra: part.extra, ...(part.kind === 'text' && { length: part.text.length }) };
  });
  const isPlain = parts.every((part) => part.kind !== 'sealed' && part.extra === undefined);
  return {
    role: 'assistant',
    text: parts.map((part) => (part.kind === 'text' ? part.text : '')).join(''),
    toolCalls: parts.flatMap((part) => (part.kind === 'call' ? [part.call] : [])),
    ...(!isPlain && { native: { model, data } }),
  };
}

/** Leaves out the opaque reasoning that a message has for `model`. */
export function withoutSealed(model: string, message: Message): Message {
  if (message.role !== 'assistant' || message.native?.model !== model) return message;
  const data = layoutSchema.safeParse(message.native.data).data?.filter(({ kind }) => kind !== 'sealed');
  return { ...message, native: { model, data } };
}

/** Reverses `toMessage`. A model other than the message's author gets only the text and the calls. */
export function toParts(model: string, { text, toolCalls, native }: AssistantMessage): Part[] {
  const layout = (native?.model === model && layoutSchema.safeParse(native.data).data) || [];
  const calls = [...toolCalls];
  const parts: Part[] = [];
  let offset = 0;
  for (const slot of layout) {
    if (slot.kind === 'sealed') parts.push(slot);
    else if (slot.kind === 'text') {
      parts.push({ kind: 'text', text: text.slice(offset, offset + slot.length), extra: slot.extra });
      offset += slot.length;
    } else {
      const call = calls.shift();
      if (call) parts.push({ kind: 'call', call, extra: slot.extra });
    }
  }
  parts.push(
    { kind: 'text', text: text.slice(offset) },
    ...calls.map((call): Part => ({ kind: 'call', call })),
  );
  return parts.filter((part) => part.kind !== 'text' || part.text !== '');
}
