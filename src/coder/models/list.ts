import * as z from 'zod';
import type { Prices } from '../../config/providers.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import { CATALOGUE, factsOf } from './catalogue.ts';
import { type Endpoint, endpointOf, lacksKey, PROVIDER_NAMES } from './providers.ts';

export type ModelView = {
  id: string;
  provider: string;
  /** `ready` means that there is a key or that the server answered. The key has not been tried. */
  status: 'ready' | 'no key' | 'no answer';
  contextTokens: number | null;
  prices: Prices | null;
};

const LIST_TIMEOUT_MS = 2000;

const listSchema = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name)),
]);

/** Asks a server which models it has, and returns undefined if it doesn't say. It uses `fetch`, so no SDK is loaded. */
export async function askServer(
  runtime: BaseRuntime,
  { provider, url, key }: Endpoint,
): Promise<string[] | undefined> {
  try {
    const response = await fetch(`${url}/${provider === 'ollama' ? 'api/tags' : 'models'}`, {
      headers: key ? { authorization: `Bearer ${key}` } : {},
      signal: AbortSignal.timeout(LIST_TIMEOUT_MS),
    });
    return listSchema.parse(await response.json()).filter((name) => !/embed/i.test(name));
  } catch (error) {
    runtime.debug(`no list of models from ${provider}`, error);
    return undefined;
  }
}

/** Whether only the server can say what models it has. */
export const hasOwnModels = ({ provider, isCustom }: Endpoint) =>
  provider === 'ollama' || (provider === 'openai' && isCustom);

export const namesIn = (models: object, { provider }: Endpoint) =>
  Object.keys(models).flatMap((id) => (id.startsWith(`${provider}/`) ? [id.slice(provider.length + 1)] : []));

async function modelsAt(runtime: BaseRuntime, endpoint: Endpoint): Promise<ModelView[]> {
  const { provider } = endpoint;
  const offered = hasOwnModels(endpoint) ? await askServer(runtime, endpoint) : namesIn(CATALOGUE, endpoint);
  const status = lacksKey(endpoint) ? 'no key' : offered ? 'ready' : 'no answer';
  return [...new Set([...(offered ?? []), ...namesIn(runtime.config.models ?? {}, endpoint)])].map((name) => {
    const { context = null, prices = null } = factsOf(runtime, endpoint, name);
    return { id: `${provider}/${name}`, provider, status, contextTokens: context, prices };
  });
}

/** Lists the models that can be used now. With `all`, it adds those whose key or server is missing. */
export async function listModels(runtime: BaseRuntime, { all = false } = {}): Promise<ModelView[]> {
  const lists = await Promise.all(
    PROVIDER_NAMES.map((provider) => modelsAt(runtime, endpointOf(runtime, provider))),
  );
  return lists.flat().filter(({ status }) => all || status === 'ready');
}
