/** The dialect of Ollama's own API. Its OpenAI-compatible API has no way to set the context size. */
import { type ChatRequest, Ollama, type Message as WireMessage } from 'ollama/browser';
import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import type { Message } from '../messages.ts';
import { OLLAMA_CONTEXT } from './catalogue.ts';
import { type Answer, argumentsOf, type Dialect, functionTools, type Part, type Route } from './dialect.ts';
import { cutShort, ServerError } from './failures.ts';
import type { ModelRequest } from './model.ts';
import { splitThinking } from './think-tags.ts';

/** This figure is on the high side, so that the estimate refuses only a request that certainly can't fit. */
const CHARS_PER_TOKEN = 5;

const chunkSchema = z.object({
  message: z
    .object({
      content: z.string().nullish(),
      thinking: z.string().nullish(),
      tool_calls: z
        .array(
          z.object({
            id: z.string().nullish(),
            function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
          }),
        )
        .nullish(),
    })
    .nullish(),
  done: z.boolean().nullish(),
  done_reason: z.string().nullish(),
  prompt_eval_count: z.number().nullish(),
  eval_count: z.number().nullish(),
});

/**
 * The SDK gets its own `fetch`, because it takes no abort signal, drops a failure's headers, and prints to stdout if a
 * failure isn't JSON.
 */
function clientFor({ url, key, fetch }: Route, signal: AbortSignal): Ollama {
  return new Ollama({
    host: url,
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    async fetch(input, init) {
      const response = await fetch(input, { ...init, signal });
      if (response.ok) return response;
      const body = await response.text();
      throw new ServerError(parseJson(z.object({ error: z.string() }), body)?.error ?? body, response);
    },
  });
}

function toWire(message: Message): WireMessage & { tool_call_id?: string } {
  if (message.role === 'user') return { role: 'user', content: message.text };
  if (message.role === 'tool') {
    return { role: 'tool', content: message.text, tool_name: message.name, tool_call_id: message.callId };
  }
  const calls = message.toolCalls.map((call) => ({
    id: call.id,
    function: { name: call.name, arguments: argumentsOf(call) },
  }));
  return {
    role: 'assistant',
    content: message.text,
    thinking: message.reasoning,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

async function read(stream: AsyncIterable<unknown>, request: ModelRequest): Promise<Answer> {
  const calls: Part[] = [];
  const content = splitThinking(request);
  for await (const raw of stream) {
    const chunk = chunkSchema.safeParse(raw).data;
    if (!chunk) throw new ServerError("the reply is not in Ollama's format");
    const { message, prompt_eval_count: input, eval_count: output } = chunk;
    request.onReasoning(message?.thinking ?? '');
    content.add(message?.content ?? '');
    for (const { id, function: call } of message?.tool_calls ?? []) {
      calls.push({
        kind: 'call',
        call: { id: id ?? '', name: call.name, arguments: JSON.stringify(call.arguments ?? {}) },
      });
    }
    if (!chunk.done) continue;
    return {
      parts: [{ kind: 'text', text: content.end() }, ...calls],
      tokens: input == null ? undefined : { input, output: output ?? 0 },
      stop: chunk.done_reason === 'length' ? 'length' : 'end',
    };
  }
  throw cutShort();
}

/**
 * Throws if a request can't fit. Older servers ignore `truncate: false`, and would drop the task to make room. Earlier
 * thinking is not counted, because it isn't part of the prompt.
 */
function checkFit({ system, messages }: ModelRequest, context: number): void {
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.toolCalls : []));
  const texts = [system, ...messages.map(({ text }) => text), ...calls.map((call) => call.arguments)];
  const least = Math.floor(texts.reduce((total, { length }) => total + length, 0) / CHARS_PER_TOKEN);
  if (least > context) throw new Error(`about ${least} tokens would exceed the context size of ${context}`);
}

export function openDialect(target: Route): Dialect {
  const context = target.context ?? OLLAMA_CONTEXT;
  return {
    contextTokens: context,
    async send(request) {
      const { system, messages, tools, signal } = request;
      const client = clientFor(target, signal);
      checkFit(request, context);
      const body: ChatRequest & { stream: true; truncate: boolean; shift: boolean } = {
        model: target.name,
        messages: [{ role: 'system', content: system }, ...messages.map(toWire)],
        stream: true,
        options: { num_ctx: context, num_predict: target.maxOutput },
        truncate: false,
        shift: false,
        ...functionTools(tools),
      };
      return read(await client.chat(body), request);
    },
  };
}
