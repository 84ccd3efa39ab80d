/** The context sizes and prices of known models. */
import type { Prices } from '../../config/providers.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import type { Tokens } from './dialect.ts';
import type { Endpoint } from './providers.ts';

type Facts = {
  context?: number | undefined;
  maxOutput?: number | undefined;
  prices?: Prices | undefined;
};

const MILLION = 1_000_000;

/** The first model listed for a provider is its default. docs/models.md names the sources of these figures. */
export const CATALOGUE: Record<string, Facts> = {
  'anthropic/claude-sonnet-5-5': {
    context: MILLION,
    prices: { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
  },
  'anthropic/claude-opus-5-5': {
    context: MILLION,
    prices: { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
  },
  'anthropic/claude-haiku-5-5': { context: MILLION },
  'anthropic/claude-fable-5-1': {
    context: MILLION,
    prices: { input: 10, output: 50, cacheRead: 0.25, cacheWrite: 12.5 },
  },
  // These models accept a larger context, but then charge a higher price for the whole request.
  'openai/gpt-5.6-terra': { context: 272_000 },
  'openai/gpt-5.4': { context: 272_000, prices: { input: 2.5, output: 15, cacheRead: 0.25 } },
  'deepseek/deepseek-flash': { context: MILLION },
  'deepseek/deepseek-v4-pro': { context: MILLION },
};

/** The user's config overrides the catalogue. The catalogue's prices don't apply at a custom address. */
export function factsOf({ config }: BaseRuntime, { provider, isCustom }: Endpoint, name: string): Facts {
  const id = `${provider}/${name}`;
  const untagged = provider === 'ollama' ? id.replace(/:latest$/, '') : id;
  const own = config.models?.[id] ?? config.models?.[untagged];
  return { ...CATALOGUE[id], ...(isCustom && { prices: undefined }), ...own };
}

export function costOf(tokens: Tokens | undefined, prices: Prices | undefined): number | null {
  if (!tokens || !prices) return null;
  const { input, output, cacheRead = 0, cacheWrite = 0 } = tokens;
  const total =
    Math.max(0, input - cacheRead - cacheWrite) * prices.input +
    cacheRead * (prices.cacheRead ?? prices.input) +
    cacheWrite * (prices.cacheWrite ?? prices.input) +
    output * prices.output;
  return total / MILLION;
}
