import { MusterError } from '../../base/error.ts';
import { listed, nearest } from '../../base/text/words.ts';
import { findKey, KEY_VARIABLES } from '../base/keys.ts';
import type { BaseRuntime } from '../base/runtime.ts';

/**
 * The providers, in the order in which they are tried when no model is named. `family` matches the model names that may
 * be given without their provider.
 */
const PROVIDERS = {
  anthropic: { variable: 'ANTHROPIC_BASE_URL', url: 'https://api.anthropic.com', family: /^claude-/ },
  openai: { variable: 'OPENAI_BASE_URL', url: 'https://api.openai.com/v1', family: /^(gpt-|o\d)[^:]*$/ },
  deepseek: { variable: 'DEEPSEEK_BASE_URL', url: 'https://api.deepseek.com', family: /^deepseek-[^:]*$/ },
  ollama: { variable: 'OLLAMA_HOST', url: 'http://127.0.0.1:11434', family: /:/ },
};

export type Provider = keyof typeof PROVIDERS;

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];

export type Endpoint = {
  provider: Provider;
  url: string;
  key: string | undefined;
  /** The address is not the provider's usual one, so the catalogue can't say what models and prices it has. */
  isCustom: boolean;
};

/** Completes the short forms that OLLAMA_HOST allows: `name`, `name:port` and `:port`. */
function ollamaAddress(value: string): string {
  if (value.includes('://')) return value;
  const [, name, port = ':11434', rest] = /^(\[.*\]|[^:/]*)(:\d+)?(.*)$/s.exec(value) ?? [];
  return `http://${name || '127.0.0.1'}${port}${rest}`;
}

export function endpointOf(runtime: BaseRuntime, provider: Provider): Endpoint {
  const { variable, url: usual } = PROVIDERS[provider];
  const fromEnv = runtime.env[variable]?.trim();
  const given = fromEnv || runtime.config.providers?.[provider]?.baseUrl || usual;
  const address = provider === 'ollama' ? ollamaAddress(given) : given;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    const source = fromEnv ? variable : `${runtime.paths.userConfig}: providers.${provider}.baseUrl`;
    throw new MusterError(
      'usage',
      `${source} must be an address with no password or query, such as ${usual}.`,
    );
  }
  const isCustom = url.origin !== new URL(usual).origin;
  return { provider, url: url.href.replace(/\/+$/, ''), key: findKey(runtime, provider), isCustom };
}

export const lacksKey = ({ provider, key, isCustom }: Endpoint) => !key && !isCustom && provider !== 'ollama';

export const keyHint = (provider: Provider) =>
  `set ${KEY_VARIABLES[provider]}, or run: muster key ${provider}`;

export const addressHint = ({ provider }: Endpoint) =>
  provider === 'ollama'
    ? 'start it with "ollama serve", or set OLLAMA_HOST'
    : `check the network, and ${PROVIDERS[provider].variable} if it is set`;

export function parseModelId(typed: string): { provider: Provider; name: string } {
  const [first = '', ...rest] = typed.trim().split('/');
  const isBare = rest.length === 0;
  const name = isBare ? first : rest.join('/');
  const provider = PROVIDER_NAMES.find((known) =>
    isBare ? PROVIDERS[known].family.test(name) : known === first.toLowerCase(),
  );
  if (provider && /^[^\s\p{Cc}]+$/u.test(name)) return { provider, name };
  const meant = !provider && !isBare && nearest(first, PROVIDER_NAMES);
  throw new MusterError('usage', `"${typed}" is not a model: write PROVIDER/NAME.`, {
    hint: meant
      ? `did you mean ${meant}/${name}?`
      : `the providers are ${listed(PROVIDER_NAMES, 9)}; see: muster models`,
  });
}
