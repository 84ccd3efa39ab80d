import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import { hasOwnModels, servedModels } from './ask-server.ts';
import { CATALOGUE } from './catalogue.ts';
import { namesIn } from './list.ts';
import { type Endpoint, endpointOf, keyHint, lacksKey, PROVIDER_NAMES, parseModelId } from './providers.ts';

export function resolveModel(runtime: BaseRuntime, typed: string): Endpoint & { id: string; name: string } {
  const { provider, name } = parseModelId(typed);
  const endpoint = endpointOf(runtime, provider);
  if (lacksKey(endpoint)) {
    throw new MusterError('usage', `There is no key for ${provider}.`, { hint: keyHint(provider) });
  }
  return { ...endpoint, id: `${provider}/${name}`, name };
}

async function defaultAt(runtime: BaseRuntime, endpoint: Endpoint): Promise<string | undefined> {
  const [usual] = namesIn(CATALOGUE, endpoint);
  if (!hasOwnModels(endpoint)) return usual;
  const served = (await servedModels(runtime, endpoint)) ?? [];
  const offered = served.filter(({ lacksTools }) => !lacksTools).map(({ name }) => name);
  if (offered.length === 0 && served.length > 0) {
    const names = served.map(({ name }) => name);
    throw new MusterError('usage', `Ollama has ${listed(names, 5)}, but no model that can call tools.`, {
      hint: 'pull one that can, such as with: ollama pull qwen3',
    });
  }
  if (endpoint.provider === 'ollama' || offered.length === 1) return offered[0];
  if (usual && (offered.length === 0 || offered.includes(usual))) return usual;
  throw new MusterError('usage', `The server has several models: ${listed(offered, 5)}.`, {
    hint: `name one with --model openai/NAME, or with "model:" in ${runtime.paths.userConfig}`,
  });
}

/**
 * Returns the id of `wanted`, else of the model in config, else of the default model of the first provider that is set
 * up. It loads no SDK.
 */
export async function chooseModel(runtime: BaseRuntime, wanted?: string): Promise<string> {
  const named = wanted ?? runtime.config.model;
  if (named !== undefined) return resolveModel(runtime, named).id;
  for (const provider of PROVIDER_NAMES) {
    const endpoint = endpointOf(runtime, provider);
    // ANTHROPIC_BASE_URL with no key doesn't count as set up: it is usually meant for another program with its own
    // sign-in.
    const name = endpoint.key || hasOwnModels(endpoint) ? await defaultAt(runtime, endpoint) : undefined;
    if (name) return `${provider}/${name}`;
  }
  throw new MusterError(
    'usage',
    'There is no model to use: no provider has a key, and no Ollama has a model.',
    {
      hint: 'set ANTHROPIC_API_KEY, OPENAI_API_KEY or DEEPSEEK_API_KEY, run "muster key PROVIDER", or start Ollama',
    },
  );
}
