import type { Prices } from '../../config/providers.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import { hasOwnModels, type Served, servedModels } from './ask-server.ts';
import { CATALOGUE, factsOf } from './catalogue.ts';
import { type Endpoint, endpointOf, lacksKey, PROVIDER_NAMES } from './providers.ts';

export type ModelView = {
  id: string;
  provider: string;
  /** `ready` means that there is a key or that the server answered. The key has not been tried. */
  status: 'ready' | 'no key' | 'no answer' | 'no tools';
  contextTokens: number | null;
  prices: Prices | null;
};

export const namesIn = (models: object, { provider }: Endpoint) =>
  Object.keys(models).flatMap((id) => (id.startsWith(`${provider}/`) ? [id.slice(provider.length + 1)] : []));

async function modelsAt(runtime: BaseRuntime, endpoint: Endpoint): Promise<ModelView[]> {
  const { provider } = endpoint;
  const offered: Served[] | undefined = hasOwnModels(endpoint)
    ? await servedModels(runtime, endpoint)
    : namesIn(CATALOGUE, endpoint).map((name) => ({ name }));
  const usual = lacksKey(endpoint) ? 'no key' : offered ? 'ready' : 'no answer';
  const served = new Map(offered?.map((model) => [model.name, model]));
  return [...new Set([...served.keys(), ...namesIn(runtime.config.models ?? {}, endpoint)])].map((name) => {
    const model = served.get(name);
    const { context = null, prices = null } = factsOf(runtime, endpoint, name, model?.context);
    const status = model?.lacksTools ? 'no tools' : usual;
    return { id: `${provider}/${name}`, provider, status, contextTokens: context, prices };
  });
}

/** Lists the models that can be used now. With `all`, it adds those that lack a key, a server or tools. */
export async function listModels(runtime: BaseRuntime, { all = false } = {}): Promise<ModelView[]> {
  const lists = await Promise.all(
    PROVIDER_NAMES.map((provider) => modelsAt(runtime, endpointOf(runtime, provider))),
  );
  return lists.flat().filter(({ status }) => all || status === 'ready');
}
