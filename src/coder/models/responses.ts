/**
 * The dialect of OpenAI's Responses API. Unlike Chat Completions, it carries reasoning from one tool call to the next.
 */
import type OpenAI from 'openai';
import * as z from 'zod';
import type { Message } from '../messages.ts';
import { type Answer, argumentsOf, type Dialect, type Part, type Route, toParts } from './dialect.ts';
import { cutShort, ServerError } from './failures.ts';
import type { ModelRequest } from './model.ts';
import { openaiClient } from './openai-client.ts';

const DEFAULT_CONTEXT = 128_000;
const HAS_NO_REASONING = /^(gpt-[34]|chatgpt)|-chat/;

const thoughtSchema = z.object({
  type: z.literal('reasoning'),
  id: z.string(),
  summary: z.array(z.object({ type: z.literal('summary_text'), text: z.string() })),
  encrypted_content: z.string(),
});

const phaseSchema = z.enum(['commentary', 'final_answer']);

function toItems(model: string, message: Message): OpenAI.Responses.ResponseInputItem[] {
  if (message.role === 'user') return [{ role: 'user', content: message.text }];
  if (message.role === 'tool')
    return [{ type: 'function_call_output', call_id: message.callId, output: message.text }];
  const parts = toParts(model, message);
  // The API refuses a reasoning item that has nothing after it.
  const kept = parts.slice(0, parts.findLastIndex(({ kind }) => kind !== 'sealed') + 1);
  return kept.flatMap((part): OpenAI.Responses.ResponseInputItem[] => {
    if (part.kind === 'text')
      return [{ role: 'assistant', content: part.text, phase: phaseSchema.safeParse(part.extra).data }];
    if (part.kind === 'call') {
      const { id, name } = part.call;
      return [
        { type: 'function_call', call_id: id, name, arguments: JSON.stringify(argumentsOf(part.call)) },
      ];
    }
    const thought = thoughtSchema.safeParse(part.value).data;
    return thought ? [thought] : [];
  });
}

function toPart(item: OpenAI.Responses.ResponseOutputItem): Part[] {
  if (item.type === 'function_call') {
    return [{ kind: 'call', call: { id: item.call_id, name: item.name, arguments: item.arguments } }];
  }
  if (item.type === 'message') {
    const text = item.content
      .map((piece) => (piece.type === 'refusal' ? piece.refusal : piece.text))
      .join('');
    return [{ kind: 'text', text, extra: item.phase ?? undefined }];
  }
  const value = thoughtSchema.safeParse(item).data;
  return value ? [{ kind: 'sealed', value }] : [];
}

async function read(
  stream: AsyncIterable<OpenAI.Responses.ResponseStreamEvent>,
  request: ModelRequest,
): Promise<Answer> {
  let hasRefused = false;
  for await (const event of stream) {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        hasRefused ||= event.type === 'response.refusal.delta';
        request.onText(event.delta);
        break;
      case 'response.reasoning_summary_part.added':
        if (event.summary_index > 0) request.onReasoning('\n\n');
        break;
      case 'response.reasoning_summary_text.delta':
        request.onReasoning(event.delta);
        break;
      case 'error':
        throw new ServerError(`${event.message} (${event.code})`);
      case 'response.failed':
        throw new ServerError(`${event.response.error?.message} (${event.response.error?.code})`);
      case 'response.completed':
      case 'response.incomplete': {
        const { output, usage, incomplete_details } = event.response;
        const isRefusal = hasRefused || incomplete_details?.reason === 'content_filter';
        return {
          parts: output.flatMap(toPart),
          tokens: usage
            ? {
                input: usage.input_tokens,
                output: usage.output_tokens,
                cacheRead: usage.input_tokens_details?.cached_tokens,
                cacheWrite: usage.input_tokens_details?.cache_write_tokens,
              }
            : undefined,
          stop: isRefusal ? 'refusal' : event.type === 'response.incomplete' ? 'length' : 'end',
        };
      }
    }
  }
  throw cutShort();
}

export function openDialect(target: Route): Dialect {
  const client = openaiClient(target);
  const reasons = !HAS_NO_REASONING.test(target.name);
  return {
    contextTokens: target.context ?? DEFAULT_CONTEXT,
    async send(request) {
      const { system, messages, tools, cacheKey, signal } = request;
      const asksForSummary = reasons && !target.lessons.has('no summary');
      const body: OpenAI.Responses.ResponseCreateParamsStreaming = {
        model: target.name,
        instructions: system,
        input: messages.flatMap((message) => toItems(target.id, message)),
        prompt_cache_key: cacheKey,
        stream: true,
        store: false,
        max_output_tokens: target.maxOutput,
        ...(reasons && { include: ['reasoning.encrypted_content'] }),
        ...(asksForSummary && { reasoning: { summary: 'auto' } }),
        ...(tools.length > 0 && {
          // Strict mode is off, because a strict schema can have no optional argument.
          tools: tools.map(({ name, description, parameters }) => ({
            type: 'function',
            name,
            description,
            parameters,
            strict: false,
          })),
        }),
      };
      return read(await client.responses.create(body, { signal }), request);
    },
    // OpenAI gives reasoning summaries only to verified organisations.
    demands: { 'no summary': /reasoning.summar/i },
    // Reasoning that was encrypted for another account is refused.
    staleReasoning: /encrypted.content|of type 'reasoning'/i,
  };
}
