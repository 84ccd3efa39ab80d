/** Reads a reply in the Chat Completions format, in all the forms that compatible servers give it. */
import { Stream } from 'openai/streaming';
import * as z from 'zod';
import { fragmentSchema, joinFragments } from './call-fragments.ts';
import type { Answer, Part } from './dialect.ts';
import { cutShort, ServerError } from './failures.ts';
import type { ModelRequest } from './model.ts';
import { splitThinking } from './think-tags.ts';

/** A message is marked with this field's name if its server sent the field, and so may expect it back. */
export const REASONING_FIELD = 'reasoning_content';

const DONE = Symbol('done');
/** This many characters at the end of a stream hold its last line. */
const MARK_ROOM = 100;

const words = z.string().nullish();
const count = z.number().nullish();

const textParts = z
  .array(z.object({ text: words }))
  .transform((parts) => parts.map(({ text }) => text).join(''));

/** Mistral's reasoning models give their content as a list of parts. */
const contentSchema = z.union([
  words.transform((text) => [{ text, thinking: '' }]),
  z.array(z.object({ text: words, thinking: z.union([words, textParts]) })),
]);

const deltaSchema = z
  .object({
    content: contentSchema.optional(),
    refusal: words,
    reasoning_content: words,
    reasoning: words.catch(null),
    tool_calls: z.array(fragmentSchema).nullish(),
  })
  .nullish();

const usageSchema = z
  .object({
    // Some servers send zeros in place of counts that they don't have.
    prompt_tokens: z.number().positive(),
    completion_tokens: z.number(),
    prompt_cache_hit_tokens: count,
    prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  })
  .transform(({ prompt_tokens_details: details, ...usage }) => ({
    input: usage.prompt_tokens,
    output: usage.completion_tokens,
    cacheRead: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    cacheWrite: details?.cache_write_tokens ?? 0,
  }));

const chunkSchema = z.object({
  choices: z.array(z.object({ delta: deltaSchema, finish_reason: words })).nullish(),
  usage: usageSchema.nullish().catch(null),
});

const wholeSchema = z.looseObject({
  choices: z.array(z.object({ message: z.unknown(), finish_reason: words })).min(1),
});

const notInFormat = () => new ServerError('the reply is not in the Chat Completions format');

/** Turns the answer of a server that ignored `stream` into one chunk. */
function asChunk(body: unknown): unknown {
  const whole = wholeSchema.safeParse(body).data;
  if (whole) {
    const choices = whole.choices.map(({ message, finish_reason }) => ({
      delta: message,
      finish_reason: finish_reason || 'stop',
    }));
    return { ...whole, choices };
  }
  const problem = z.object({ error: z.object({ message: z.string() }) }).safeParse(body).data;
  throw problem ? new ServerError(problem.error.message) : notInFormat();
}

/**
 * Yields a response's chunks, and then `DONE` if the server marked its end. The SDK hides that mark, but it is the only
 * proof that a reply is whole when a server gives no finish reason.
 */
async function* chunksOf(response: Response): AsyncGenerator<unknown> {
  const decoder = new TextDecoder();
  // This is all of the body if it starts as JSON does, and otherwise only its end. Content-Type is often wrong.
  let kept = '';
  let isJson: boolean | undefined;
  const watcher = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller) {
      kept += decoder.decode(bytes, { stream: true });
      if (kept.trim()) isJson ??= kept.trimStart().startsWith('{');
      if (isJson) return;
      kept = kept.slice(-MARK_ROOM);
      controller.enqueue(bytes);
    },
  });
  yield* Stream.fromSSEResponse(new Response(response.body?.pipeThrough(watcher)), new AbortController());
  if (isJson) yield asChunk(JSON.parse(kept));
  else if (/(^|\n)data: ?\[DONE\]\s*$/.test(kept)) yield DONE;
}

function stopFor(finish: string): Answer['stop'] {
  // DeepSeek reports `insufficient_system_resource` for a reply that it gave up on, and vLLM reports `abort`.
  if (['', 'error', 'abort', 'insufficient_system_resource'].includes(finish)) throw cutShort();
  // A proxy may pass on the word of the provider behind it.
  if (['length', 'model_length', 'max_tokens'].includes(finish)) return 'length';
  return ['content_filter', 'refusal', 'safety'].includes(finish) ? 'refusal' : 'end';
}

export async function readReply(response: Response, request: ModelRequest): Promise<Answer> {
  const fragments: z.infer<typeof fragmentSchema>[] = [];
  const content = splitThinking(request);
  let finish = '';
  let hasReasoningField = false;
  let hasRefused = false;
  let tokens: Answer['tokens'];
  for await (const raw of chunksOf(response)) {
    if (raw === DONE) {
      finish ||= 'stop';
      break;
    }
    const chunk = chunkSchema.safeParse(raw).data;
    if (!chunk) throw notInFormat();
    const { delta, finish_reason } = chunk.choices?.[0] ?? {};
    request.onReasoning(delta?.reasoning_content || delta?.reasoning || '');
    for (const { thinking, text } of delta?.content ?? []) {
      request.onReasoning(thinking ?? '');
      content.add(text ?? '');
    }
    content.add(delta?.refusal ?? '');
    fragments.push(...(delta?.tool_calls ?? []));
    hasReasoningField ||= Boolean(delta?.reasoning_content);
    hasRefused ||= Boolean(delta?.refusal);
    finish = finish_reason || finish;
    tokens = chunk.usage ?? tokens;
  }
  const stop = stopFor(finish.toLowerCase());
  const marks: Part[] = hasReasoningField ? [{ kind: 'sealed', value: REASONING_FIELD }] : [];
  return {
    parts: [...marks, { kind: 'text', text: content.end() }, ...joinFragments(fragments)],
    tokens,
    stop: hasRefused ? 'refusal' : stop,
  };
}
