/** The Chat Completions dialect, which DeepSeek and OpenAI-compatible servers speak. */
import type OpenAI from 'openai';
import * as z from 'zod';
import type { Message } from '../messages.ts';
import { fragmentSchema, joinFragments } from './call-fragments.ts';
import {
  type Answer,
  argumentsOf,
  type Dialect,
  functionTools,
  type Part,
  type Target,
  toParts,
} from './dialect.ts';
import { cutShort, ServerError } from './failures.ts';
import type { ModelRequest } from './model.ts';
import { openaiClient } from './openai-client.ts';

const DEFAULT_CONTEXT = 128_000;
/** A message is marked with this field's name if its server sent the field, and so may expect it back. */
const REASONING_FIELD = 'reasoning_content';

const words = z.string().nullish();
const count = z.number().nullish();

const chunkSchema = z.object({
  choices: z
    .array(
      z.object({
        delta: z
          .object({
            content: words,
            refusal: words,
            reasoning_content: words,
            reasoning: words.catch(null),
            tool_calls: z.array(fragmentSchema).nullish(),
          })
          .nullish(),
        finish_reason: words,
      }),
    )
    .nullish(),
  usage: z
    .object({
      prompt_tokens: z.number(),
      completion_tokens: z.number(),
      prompt_cache_hit_tokens: count,
      prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
    })
    .nullish()
    .catch(null),
});

function toWire({ id, provider }: Target, message: Message): OpenAI.ChatCompletionMessageParam {
  if (message.role === 'user') return { role: 'user', content: message.text };
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: message.text };
  const parts = toParts(id, message);
  const calls = parts
    .filter((part) => part.kind === 'call')
    .map(({ call, extra }) => ({
      id: call.id,
      type: 'function' as const,
      function: { name: call.name, arguments: JSON.stringify(argumentsOf(call)) },
      extra_content: extra,
    }));
  // When tools are in use, DeepSeek refuses an assistant message that lacks the field, even if it had no reasoning.
  const wantsReasoning = provider === 'deepseek' || parts.some((part) => part.kind === 'sealed');
  return {
    role: 'assistant',
    content: message.text,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(wantsReasoning && { [REASONING_FIELD]: message.reasoning ?? '' }),
  };
}

/** Many chat templates insist that user and assistant take turns. */
function joinUserMessages(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role !== 'user' || last?.role !== 'user') joined.push(message);
    else joined[joined.length - 1] = { role: 'user', text: `${last.text}\n\n${message.text}` };
  }
  return joined;
}

async function read(stream: AsyncIterable<unknown>, request: ModelRequest): Promise<Answer> {
  const fragments: z.infer<typeof fragmentSchema>[] = [];
  let text = '';
  let finish = '';
  let hasReasoningField = false;
  let hasRefused = false;
  let tokens: Answer['tokens'];
  for await (const raw of stream) {
    const chunk = chunkSchema.safeParse(raw).data;
    if (!chunk) throw new ServerError('the reply is not in the Chat Completions format');
    const { delta, finish_reason } = chunk.choices?.[0] ?? {};
    const said = (delta?.content ?? '') + (delta?.refusal ?? '');
    request.onReasoning(delta?.reasoning_content || delta?.reasoning || '');
    request.onText(said);
    text += said;
    fragments.push(...(delta?.tool_calls ?? []));
    hasReasoningField ||= Boolean(delta?.reasoning_content);
    hasRefused ||= Boolean(delta?.refusal);
    finish = finish_reason || finish;
    const { usage } = chunk;
    if (usage) {
      const cacheRead = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0;
      tokens = { input: usage.prompt_tokens, output: usage.completion_tokens, cacheRead };
    }
  }
  // DeepSeek reports `insufficient_system_resource` for a reply that it gave up on.
  if (['', 'error', 'insufficient_system_resource'].includes(finish)) throw cutShort();
  const marks: Part[] = hasReasoningField ? [{ kind: 'sealed', value: REASONING_FIELD }] : [];
  return {
    parts: [...marks, { kind: 'text', text }, ...joinFragments(fragments)],
    tokens,
    stop: finish === 'length' ? 'length' : hasRefused || finish === 'content_filter' ? 'refusal' : 'end',
  };
}

export function openDialect(target: Target): Dialect {
  const client = openaiClient(target);
  let asksForUsage = true;
  return {
    contextTokens: target.context ?? DEFAULT_CONTEXT,
    async send(request) {
      const { system, messages, tools, signal } = request;
      const body: OpenAI.ChatCompletionCreateParamsStreaming = {
        model: target.name,
        messages: [
          { role: 'system', content: system },
          ...joinUserMessages(messages).map((message) => toWire(target, message)),
        ],
        stream: true,
        max_tokens: target.maxOutput,
        ...(asksForUsage && { stream_options: { include_usage: true } }),
        ...functionTools(tools),
      };
      return read(await client.chat.completions.create(body, { signal }), request);
    },
    adapt(refusal) {
      if (!asksForUsage || !refusal.includes('stream_options')) return false;
      asksForUsage = false;
      return true;
    },
  };
}
