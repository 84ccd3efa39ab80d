/** Asks a user's own server which models it has, and what they can do. No SDK is loaded for this. */
import * as z from 'zod';
import { isThisMachine, proxiedFetch } from '../base/proxy.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import type { Endpoint } from './providers.ts';

/** A model as its server describes it. `lacksTools` is true only if the server says so. */
export type Served = { name: string; context?: number | undefined; lacksTools?: boolean | undefined };

/** Another machine may never answer. This one refuses at once if nothing listens, but may be busy running a model. */
const TIMEOUT_MS = { remote: 2000, local: 15_000 };

const size = z.int().positive().optional().catch(undefined);

/** llama.cpp gives the context size in `meta`, vLLM as `max_model_len`, and OpenRouter as `context_length`. */
const compatibleSchema = z.object({
  data: z.array(
    z
      .object({
        id: z.string(),
        meta: z.object({ n_ctx: size }).optional().catch(undefined),
        max_model_len: size,
        context_length: size,
      })
      .transform(({ id, meta, max_model_len, context_length }) => ({
        name: id,
        context: meta?.n_ctx ?? max_model_len ?? context_length,
      })),
  ),
});

const tagsSchema = z.object({ models: z.array(z.object({ name: z.string() })) });

const shownSchema = z.object({
  model_info: z.record(z.string(), z.unknown()).nullish(),
  capabilities: z.array(z.string()).nullish(),
});

/** Returns undefined if the server gives no such answer. */
async function ask<T>(
  runtime: BaseRuntime,
  { provider, url, key }: Endpoint,
  route: string,
  schema: z.ZodType<T>,
  { body, signal }: { body?: object; signal?: AbortSignal | undefined } = {},
): Promise<T | undefined> {
  const timeout = AbortSignal.timeout(isThisMachine(new URL(url)) ? TIMEOUT_MS.local : TIMEOUT_MS.remote);
  try {
    const response = await proxiedFetch(runtime.env)(`${url}/${route}`, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: key ? { authorization: `Bearer ${key}` } : {},
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    return schema.parse(await response.json());
  } catch (error) {
    runtime.debug(`no answer from ${provider} at ${route}`, error);
    return undefined;
  }
}

async function showOllama(
  runtime: BaseRuntime,
  endpoint: Endpoint,
  name: string,
  signal?: AbortSignal,
): Promise<Served> {
  const shown = await ask(runtime, endpoint, 'api/show', shownSchema, { body: { model: name }, signal });
  const info = Object.entries(shown?.model_info ?? {});
  const [, context] = info.find(([key]) => /^[^.]+\.context_length$/.test(key)) ?? [];
  return { name, context: size.parse(context), lacksTools: shown?.capabilities?.includes('tools') === false };
}

/** Whether only the server can say what models it has. */
export const hasOwnModels = ({ provider, isCustom }: Endpoint) =>
  provider === 'ollama' || (provider === 'openai' && isCustom);

const isForChat = ({ name }: Served) => !/embed/i.test(name);

/** Lists a server's models in its own order, or returns undefined if it doesn't say. */
export async function servedModels(runtime: BaseRuntime, endpoint: Endpoint): Promise<Served[] | undefined> {
  if (endpoint.provider !== 'ollama')
    return (await ask(runtime, endpoint, 'models', compatibleSchema))?.data.filter(isForChat);
  const models = (await ask(runtime, endpoint, 'api/tags', tagsSchema))?.models.filter(isForChat);
  return models && Promise.all(models.map(({ name }) => showOllama(runtime, endpoint, name)));
}

export async function servedContext(
  runtime: BaseRuntime,
  endpoint: Endpoint,
  name: string,
  signal?: AbortSignal,
): Promise<number | undefined> {
  if (!hasOwnModels(endpoint)) return undefined;
  if (endpoint.provider === 'ollama') return (await showOllama(runtime, endpoint, name, signal)).context;
  const models = (await ask(runtime, endpoint, 'models', compatibleSchema, { signal }))?.data ?? [];
  // A llama.cpp that has one model answers to any name.
  return (models.length === 1 ? models[0] : models.find((model) => model.name === name))?.context;
}
