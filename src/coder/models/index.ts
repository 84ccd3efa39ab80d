/**
 * This folder talks to model providers. `openModel` returns one `Model` interface for all of them, and each provider's
 * wire format is a dialect (dialect.ts) in a file of its own.
 */
import { uniqueId } from '../../base/files.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import type { Message, ToolCall } from '../messages.ts';
import { costOf, factsOf } from './catalogue.ts';
import { resolveModel } from './choose.ts';
import { type Dialect, type Target, toMessage } from './dialect.ts';
import type { Model } from './model.ts';
import { sendWithRetries } from './retry.ts';

/** Each dialect imports its SDK, so only the dialect in use is loaded. */
function loadDialect({ provider, isCustom }: Target): Promise<{ openDialect(target: Target): Dialect }> {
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
    return { id, name: call.name, arguments: call.arguments.trim() || '{}' };
  });
}

export async function openModel(runtime: BaseRuntime, id: string): Promise<Model> {
  return openResolved(runtime, resolveModel(runtime, id));
}

export async function openResolved(runtime: BaseRuntime, resolved: Target): Promise<Model> {
  const { prices, ...sizes } = factsOf(runtime, resolved, resolved.name);
  const target = { ...resolved, ...sizes };
  const dialect = (await loadDialect(target)).openDialect(target);
  return {
    id: target.id,
    get contextTokens() {
      return dialect.contextTokens;
    },
    async complete(request) {
      const { messages, tools } = request;
      runtime.debug('model request', {
        model: target.id,
        url: target.url,
        messages: messages.length,
        tools: tools.length,
      });
      const { parts, tokens, stop, reasoning } = await sendWithRetries(runtime, target, dialect, request);
      const message = toMessage(target.id, parts);
      const toolCalls = withFreshIds(message.toolCalls, messages);
      runtime.debug('model reply', {
        model: target.id,
        stop,
        tokens,
        calls: toolCalls.map(({ name }) => name),
      });
      return {
        message: { ...message, toolCalls, ...(reasoning && { reasoning }) },
        usage: {
          inputTokens: tokens?.input ?? null,
          outputTokens: tokens?.output ?? null,
          costUsd: costOf(tokens, prices),
        },
        stop,
      };
    },
  };
}
