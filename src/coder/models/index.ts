/**
 * This folder talks to model providers. `openModel` returns one `Model` interface for all of them, and each provider's
 * wire format is a dialect (dialect.ts) in a file of its own.
 */
import { uniqueId } from '../../base/files.ts';
import { isThisMachine, proxiedFetch, proxyFor } from '../base/proxy.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import { isEmptyReply, type Message, type ToolCall } from '../messages.ts';
import { hasOwnModels, servedContext } from './ask-server.ts';
import { costOf, factsOf } from './catalogue.ts';
import { resolveModel } from './choose.ts';
import { type Dialect, type Route, type Target, toMessage, withoutSealed } from './dialect.ts';
import type { Model } from './model.ts';
import { repairCall } from './repair-call.ts';
import { sendWithRetries } from './retry.ts';

/** Each dialect imports its SDK, so only the dialect in use is loaded. */
function loadDialect({ provider, isCustom }: Target): Promise<{ openDialect(route: Route): Dialect }> {
  if (provider === 'anthropic') return import('./anthropic.ts');
  if (provider === 'ollama') return import('./ollama.ts');
  if (provider === 'openai' && !isCustom) return import('./responses.ts');
  return import('./chat-completions.ts');
}

/** Makes each call's id unique. Some servers give no ids, or number the calls from 0 in every reply. */
function withFreshIds(calls: ToolCall[], history: readonly Message[]): ToolCall[] {
  const used = new Set(history.flatMap((message) => (message.role === 'tool' ? [message.callId] : [])));
  return calls.map((call) => {
    const id = call.id && !used.has(call.id) ? call.id : `call_${uniqueId()}`;
    used.add(id);
    return { ...call, id };
  });
}

/** Leaves out of a history what a server would refuse: empty replies, and thinking that it has refused before. */
function acceptable(model: string, messages: readonly Message[]): Message[] {
  const voided = messages.findLastIndex(
    (message) => message.role === 'assistant' && message.voidsThinkingOf === model,
  );
  return messages
    .map((message, n) => (n < voided ? withoutSealed(model, message) : message))
    .filter((message) => !isEmptyReply(message));
}

function contextHintFor(target: Target, served: number | undefined): string | undefined {
  if (!hasOwnModels(target)) return undefined;
  const setting = `"context" for ${target.id} under models: in your config`;
  if (target.provider === 'ollama') return target.context === served ? undefined : `raise ${setting}`;
  if (target.context === undefined) return `set ${setting} to the server's context size`;
  const restart = 'start the server with a larger context, as with --ctx-size';
  return target.context === served ? restart : `${restart}, and raise ${setting}`;
}

/** What has been found out about a model's server: what it insists on, and the context size that it reports. */
export type ServerMemory = { lessons: Set<string>; context?: number | undefined };

/** Pass the same `memory` for each turn, and the server need not refuse the same thing twice. */
type OpenOptions = { memory?: ServerMemory; signal?: AbortSignal };

export async function openModel(runtime: BaseRuntime, id: string, options?: OpenOptions): Promise<Model> {
  return openResolved(runtime, resolveModel(runtime, id), options);
}

export async function openResolved(
  runtime: BaseRuntime,
  resolved: Target,
  { memory = { lessons: new Set() }, signal }: OpenOptions = {},
): Promise<Model> {
  const url = new URL(resolved.url);
  const proxy = proxyFor(runtime.env, url)?.variable;
  // A server on this machine is asked each time, because the user may have restarted it with a larger context.
  if (memory.context === undefined || isThisMachine(url))
    memory.context = (await servedContext(runtime, resolved, resolved.name, signal)) ?? memory.context;
  const { lessons, context: served } = memory;
  const facts = factsOf(runtime, resolved, resolved.name, served);
  const target = { ...resolved, ...facts, proxy, lessons, fetch: proxiedFetch(runtime.env) };
  const dialect = (await loadDialect(target)).openDialect(target);
  return {
    id: target.id,
    contextTokens: dialect.contextTokens,
    contextHint: contextHintFor(target, served),
    async complete(request) {
      const { tools } = request;
      const messages = acceptable(target.id, request.messages);
      runtime.debug('model request', {
        model: target.id,
        url: target.url,
        messages: messages.length,
        tools: tools.length,
      });
      const answer = await sendWithRetries(runtime, target, dialect, { ...request, messages });
      const { parts, tokens, stop, reasoning, voidsThinking } = answer;
      const message = toMessage(target.id, parts);
      const toolCalls = withFreshIds(message.toolCalls, messages).map((call) => repairCall(call, tools));
      runtime.debug('model reply', {
        model: target.id,
        stop,
        tokens,
        calls: toolCalls.map(({ name }) => name),
      });
      return {
        message: {
          ...message,
          toolCalls,
          ...(reasoning && { reasoning }),
          ...(voidsThinking && { voidsThinkingOf: target.id }),
        },
        usage: {
          inputTokens: tokens?.input ?? null,
          outputTokens: tokens?.output ?? null,
          costUsd: costOf(tokens, facts),
        },
        stop,
      };
    },
  };
}
