/** The dialect of Anthropic's Messages API. */
import { createHash } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';
import * as z from 'zod';
import type { Message } from '../messages.ts';
import { type Answer, argumentsOf, type Dialect, type Part, type Route, toParts } from './dialect.ts';
import { cutShort } from './failures.ts';
import type { ModelRequest } from './model.ts';

const DEFAULT_CONTEXT = 200_000;
const DEFAULT_MAX_OUTPUT = 32_000;
const LEAST_THINKING_BUDGET = 1024;
const CACHED = { type: 'ephemeral' } as const;
/** Models up to Claude 4.5 need a token budget for thinking. Later models refuse one. */
const TAKES_BUDGET = /^claude-[a-z]+-4(-[0-5])?(-\d{8})?$/;

const thoughtSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string().min(1) }),
  z.object({ type: z.literal('redacted_thinking'), data: z.string() }),
]);

type Thought = z.infer<typeof thoughtSchema>;
type Block =
  Anthropic.TextBlockParam | Anthropic.ToolUseBlockParam | Anthropic.ToolResultBlockParam | Thought;
type WireMessage = { role: 'user' | 'assistant'; content: Block[] };

const isThought = (block: Block) => block.type === 'thinking' || block.type === 'redacted_thinking';

/** Hashes a call id from another provider if it has characters that Anthropic refuses. */
const wireId = (id: string) => (/^[\w-]+$/.test(id) ? id : createHash('sha256').update(id).digest('hex'));

/** The API refuses a text block that holds only white space. */
const textBlocks = (text: string): Anthropic.TextBlockParam[] =>
  text.trim() ? [{ type: 'text', text }] : [];

function toBlocks(model: string, message: Message): Block[] {
  if (message.role === 'user') return textBlocks(message.text);
  if (message.role === 'tool') {
    const content = message.text.trim() ? message.text : '(no output)';
    return [{ type: 'tool_result', tool_use_id: wireId(message.callId), content, is_error: message.isError }];
  }
  const blocks = toParts(model, message).flatMap((part): Block[] => {
    if (part.kind === 'text') return textBlocks(part.text);
    if (part.kind === 'call') {
      return [
        { type: 'tool_use', id: wireId(part.call.id), name: part.call.name, input: argumentsOf(part.call) },
      ];
    }
    const thought = thoughtSchema.safeParse(part.value).data;
    return thought ? [thought] : [];
  });
  // The API refuses a message that ends in thinking, as a reply that ran out of tokens may.
  return blocks.slice(0, blocks.findLastIndex((block) => !isThought(block)) + 1);
}

function toWireMessages(model: string, messages: readonly Message[]): WireMessage[] {
  const wire: WireMessage[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = toBlocks(model, message);
    const last = wire.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) wire.push({ role, content });
  }
  // The last user turn is marked to write the prompt cache. The one before it is marked to read what the previous
  // request wrote, however many blocks lie between them.
  for (const { content } of wire.filter(({ role }) => role === 'user').slice(-2)) {
    const block = content.at(-1);
    if (block && !isThought(block)) block.cache_control = CACHED;
  }
  return wire;
}

function thinkingFor(name: string, maxOutput: number): Anthropic.ThinkingConfigParam | undefined {
  if (!/^claude-[a-z]/.test(name)) return undefined;
  if (!TAKES_BUDGET.test(name)) return { type: 'adaptive', display: 'summarized' };
  const budget = Math.floor(maxOutput / 2);
  return budget >= LEAST_THINKING_BUDGET ? { type: 'enabled', budget_tokens: budget } : undefined;
}

type Draft = { block: Anthropic.ContentBlock; json: string };

function toPart({ block, json }: Draft): Part[] {
  if (block.type === 'text') return [{ kind: 'text', text: block.text }];
  if (block.type === 'tool_use') {
    return [
      {
        kind: 'call',
        call: { id: block.id, name: block.name, arguments: json || JSON.stringify(block.input ?? {}) },
      },
    ];
  }
  const value = thoughtSchema.safeParse(block).data;
  return value ? [{ kind: 'sealed', value }] : [];
}

function extend(draft: Draft, delta: Anthropic.RawContentBlockDelta, request: ModelRequest): void {
  const { block } = draft;
  if (delta.type === 'input_json_delta') draft.json += delta.partial_json;
  else if (delta.type === 'signature_delta' && block.type === 'thinking') block.signature = delta.signature;
  else if (delta.type === 'thinking_delta' && block.type === 'thinking') {
    block.thinking += delta.thinking;
    request.onReasoning(delta.thinking);
  } else if (delta.type === 'text_delta' && block.type === 'text') {
    block.text += delta.text;
    request.onText(delta.text);
  }
}

/**
 * Collects a streamed reply. The SDK's own accumulator is not used, because it would complete a call's cut-off JSON
 * into arguments that could be run.
 */
async function read(
  stream: AsyncIterable<Anthropic.RawMessageStreamEvent>,
  request: ModelRequest,
): Promise<Answer> {
  const drafts = new Map<number, Draft>();
  const counts: Partial<Anthropic.MessageDeltaUsage>[] = [];
  let finish: Anthropic.StopReason | null = null;
  for await (const event of stream) {
    if (event.type === 'message_start') counts.push(event.message.usage);
    else if (event.type === 'content_block_start')
      drafts.set(event.index, { block: event.content_block, json: '' });
    else if (event.type === 'content_block_delta') {
      const draft = drafts.get(event.index);
      if (draft) extend(draft, event.delta, request);
    } else if (event.type === 'message_delta') {
      finish = event.delta.stop_reason ?? finish;
      counts.push(event.usage);
    }
  }
  // The calls of a reply that broke its schema must not be run.
  if (!finish || finish === 'schema_enforcement_failed') throw cutShort();
  // Counts are cumulative, and a later event may leave some out.
  const latest = (name: keyof Anthropic.MessageDeltaUsage & `${string}_tokens`) =>
    counts.map((usage) => usage?.[name]).findLast((count) => typeof count === 'number');
  const fresh = latest('input_tokens');
  const output = latest('output_tokens');
  const cacheRead = latest('cache_read_input_tokens') ?? 0;
  const cacheWrite = latest('cache_creation_input_tokens') ?? 0;
  const isCut = finish === 'max_tokens' || finish === 'model_context_window_exceeded';
  return {
    parts: [...drafts.values()].flatMap(toPart),
    tokens:
      fresh === undefined || output === undefined
        ? undefined
        : { input: fresh + cacheRead + cacheWrite, output, cacheRead, cacheWrite },
    stop: isCut ? 'length' : finish === 'refusal' ? 'refusal' : 'end',
  };
}

export function openDialect({
  id,
  name,
  url,
  key,
  fetch,
  context,
  maxOutput = DEFAULT_MAX_OUTPUT,
}: Route): Dialect {
  // With no key at all the SDK would look for the user's sign-in, and send that to this address.
  const client = new Anthropic({
    baseURL: url,
    fetch,
    apiKey: key ?? 'none',
    authToken: null,
    maxRetries: 0,
    logLevel: 'off',
  });
  return {
    contextTokens: context ?? DEFAULT_CONTEXT,
    async send(request) {
      const { system, messages, tools, signal } = request;
      const body: Anthropic.MessageCreateParamsStreaming = {
        model: name,
        max_tokens: maxOutput,
        thinking: thinkingFor(name, maxOutput),
        system: textBlocks(system).map((block) => ({ ...block, cache_control: CACHED })),
        messages: toWireMessages(id, messages),
        stream: true,
        ...(tools.length > 0 && {
          tools: tools.map(({ name, description, parameters }) => ({
            name,
            description,
            input_schema: { ...parameters, type: 'object' },
          })),
        }),
      };
      return read(await client.messages.create(body, { signal }), request);
    },
    // A thinking block's signature covers everything before it, so a change of mode or tools makes the API refuse it.
    staleReasoning: /(signature|data).{0,12}thinking|thinking.{0,80}cannot be modified/i,
  };
}
