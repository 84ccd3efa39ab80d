/** The Chat Completions dialect, which DeepSeek and OpenAI-compatible servers speak. */
import { createHash } from 'node:crypto';
import type OpenAI from 'openai';
import type { Message } from '../messages.ts';
import { REASONING_FIELD, readReply } from './chat-reply.ts';
import { argumentsOf, type Dialect, functionTools, type Route, toParts } from './dialect.ts';
import { openaiClient } from './openai-client.ts';

const DEFAULT_CONTEXT = 128_000;
/** OpenAI's reasoning models refuse `max_tokens`. Many other servers ignore or refuse the newer name. */
const TAKES_NEWER_LIMIT = /(^|\/)(o\d|gpt-[5-9])/;

/** What a server may insist on, and how its refusal says so. The last two are Mistral's rules. */
const DEMANDS = {
  'no usage': /stream_options/,
  'the other limit':
    /(unsupported|unknown|unrecogni|not supported|not permitted).{0,60}max_(completion_)?tokens|max_(completion_)?tokens.{0,60}(unsupported|not supported|not permitted|not allowed)/i,
  'short ids': /tool call id.{0,120}length (of )?9/i,
  'no user after a tool': /role .user. after role .tool|roles must alternate/i,
};

type Demands = (name: keyof typeof DEMANDS) => boolean;

const shortId = (id: string) =>
  /^[a-z\d]{9}$/i.test(id) ? id : createHash('sha256').update(id).digest('hex').slice(0, 9);

function toWire(
  { id, provider }: Route,
  message: Message,
  demands: Demands,
): OpenAI.ChatCompletionMessageParam {
  const wireId = demands('short ids') ? shortId : String;
  if (message.role === 'user') return { role: 'user', content: message.text };
  if (message.role === 'tool')
    return { role: 'tool', tool_call_id: wireId(message.callId), content: message.text };
  const parts = toParts(id, message);
  const calls = parts
    .filter((part) => part.kind === 'call')
    .map(({ call, extra }) => ({
      id: wireId(call.id),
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
function takingTurns(messages: readonly Message[], demands: Demands): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === 'user' && last?.role === 'user')
      turns[turns.length - 1] = { role: 'user', text: `${last.text}\n\n${message.text}` };
    else if (message.role === 'user' && last?.role === 'tool' && demands('no user after a tool'))
      turns.push({ role: 'assistant', text: '(interrupted)', toolCalls: [] }, message);
    else turns.push(message);
  }
  return turns;
}

export function openDialect(route: Route): Dialect {
  const client = openaiClient(route);
  const demands: Demands = (name) => route.lessons.has(name);
  return {
    contextTokens: route.context ?? DEFAULT_CONTEXT,
    demands: DEMANDS,
    async send(request) {
      const { system, messages, tools, signal } = request;
      const usesNewerLimit = TAKES_NEWER_LIMIT.test(route.name) !== demands('the other limit');
      const body: OpenAI.ChatCompletionCreateParamsStreaming = {
        model: route.name,
        messages: [
          { role: 'system', content: system },
          ...takingTurns(messages, demands).map((message) => toWire(route, message, demands)),
        ],
        stream: true,
        [usesNewerLimit ? 'max_completion_tokens' : 'max_tokens']: route.maxOutput,
        ...(!demands('no usage') && { stream_options: { include_usage: true } }),
        ...functionTools(tools),
      };
      return readReply(await client.chat.completions.create(body, { signal }).asResponse(), request);
    },
  };
}
