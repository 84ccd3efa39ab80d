/** The context sizes and prices of known models. docs/models.md names the sources of these figures. */
import type { Prices } from '../../config/providers.ts';
import type { BaseRuntime } from '../base/runtime.ts';
import type { Tokens } from './dialect.ts';
import type { Endpoint } from './providers.ts';

/** When a prompt has more tokens than `above`, the whole request's prices are multiplied by these factors. */
type Surcharge = { above: number; input: number; output: number };

type Facts = {
  context?: number | undefined;
  maxOutput?: number | undefined;
  prices?: Prices | undefined;
  surcharge?: Surcharge | undefined;
};

const MILLION = 1_000_000;
const CACHE_WRITE_FACTOR = 1.25;
/** OpenAI's larger models accept more than this, but are kept within it because of the surcharge. */
const GPT_CONTEXT = 272_000;

function claude(input: number, output: number, cacheRead: number, context = MILLION): Facts {
  return { context, prices: { input, output, cacheRead, cacheWrite: input * CACHE_WRITE_FACTOR } };
}

function gpt(prices: Prices): Facts {
  return { context: GPT_CONTEXT, prices, surcharge: { above: GPT_CONTEXT, input: 2, output: 1.5 } };
}

/** The models that are offered in lists. The first of a provider's is its default. */
export const CATALOGUE: Record<string, Facts> = {
  'anthropic/claude-sonnet-5-5': claude(2, 10, 0.2),
  'anthropic/claude-sonnet-5-6': claude(2, 10, 0.2),
  'anthropic/claude-opus-5-5': claude(4, 20, 0.2),
  'anthropic/claude-opus-5-6': claude(4, 20, 0.2),
  'anthropic/claude-haiku-5-5': {
    ...claude(0.1, 0.5, 0.01),
    surcharge: { above: 100_000, input: 5, output: 5 },
  },
  'anthropic/claude-fable-5-1': claude(10, 50, 0.25),
  'anthropic/claude-fable-5-2': claude(8, 40, 0.2),
  'openai/gpt-5.6-terra': gpt({ input: 2, output: 12, cacheRead: 0.2, cacheWrite: 2.5 }),
  'openai/gpt-5.6-sol': gpt({ input: 4, output: 20, cacheRead: 0.4, cacheWrite: 5 }),
  'openai/gpt-5.6-luna': gpt({ input: 0.2, output: 1.2, cacheRead: 0.02, cacheWrite: 0.25 }),
  'openai/gpt-5.4': gpt({ input: 2.5, output: 15, cacheRead: 0.25 }),
  'deepseek/deepseek-flash': { context: MILLION },
  'deepseek/deepseek-v4-pro': { context: MILLION },
};

/** Older models, and those that few may use. They are known, but not offered. */
const UNLISTED: Record<string, Facts> = {
  'anthropic/claude-mythos-5-2': claude(8, 40, 0.2),
  'anthropic/claude-mythos-5-1': claude(10, 50, 0.25),
  'anthropic/claude-mythos-5': claude(10, 50, 1),
  'anthropic/claude-fable-5': claude(10, 50, 1),
  'anthropic/claude-opus-5': claude(5, 25, 0.5),
  'anthropic/claude-opus-4-8': claude(5, 25, 0.5),
  'anthropic/claude-opus-4-7': claude(5, 25, 0.5),
  'anthropic/claude-opus-4-6': claude(5, 25, 0.5),
  'anthropic/claude-opus-4-5': claude(5, 25, 0.5, 200_000),
  'anthropic/claude-sonnet-5': claude(2, 10, 0.2),
  'anthropic/claude-sonnet-4-6': claude(3, 15, 0.3),
  'anthropic/claude-haiku-4-5': claude(1, 5, 0.1, 200_000),
  'openai/gpt-5.5': gpt({ input: 5, output: 30, cacheRead: 0.5 }),
  'openai/gpt-5.4-mini': gpt({ input: 0.75, output: 4.5, cacheRead: 0.075 }),
  'openai/gpt-5.4-nano': gpt({ input: 0.2, output: 1.25, cacheRead: 0.02 }),
  'openai/gpt-5.2': gpt({ input: 1.75, output: 14, cacheRead: 0.175 }),
  'openai/gpt-5.2-pro': gpt({ input: 21, output: 168 }),
};

/** A dated snapshot has the facts of its model. */
function knownFacts(id: string): Facts | undefined {
  const undated = id.replace(/-\d{4}-?\d\d-?\d\d$/, '');
  return CATALOGUE[undated] ?? UNLISTED[undated];
}

/**
 * The user's config overrides `served`, the context size that the server reports, and that overrides the catalogue. The
 * catalogue's prices don't apply at a custom address.
 */
export function factsOf(
  { config }: BaseRuntime,
  { provider, isCustom }: Endpoint,
  name: string,
  served?: number,
): Facts {
  const id = `${provider}/${name}`;
  const untagged = provider === 'ollama' ? id.replace(/:latest$/, '') : id;
  const own = config.models?.[id] ?? config.models?.[untagged];
  const known = knownFacts(id);
  const isOwnPrice = isCustom || own?.prices !== undefined;
  return {
    context: contextOf(provider, own?.context, served) ?? known?.context,
    maxOutput: own?.maxOutput,
    prices: isOwnPrice ? own?.prices : known?.prices,
    surcharge: isOwnPrice ? undefined : known?.surcharge,
  };
}

/** Ollama's memory use grows with the context size, so the default is less than many models can take. */
export const OLLAMA_CONTEXT = 32_768;

/** Ollama reports the size that a model was trained for, and silently lowers a larger request to that. */
function contextOf(provider: Endpoint['provider'], own: number | undefined, served: number | undefined) {
  return provider === 'ollama' && served ? Math.min(own ?? OLLAMA_CONTEXT, served) : (own ?? served);
}

export function costOf(tokens: Tokens | undefined, { prices, surcharge }: Facts): number | null {
  if (!tokens || !prices) return null;
  const { input, output, cacheRead = 0, cacheWrite = 0 } = tokens;
  const factors = surcharge && input > surcharge.above ? surcharge : { input: 1, output: 1 };
  const inputCost =
    Math.max(0, input - cacheRead - cacheWrite) * prices.input +
    cacheRead * (prices.cacheRead ?? prices.input) +
    cacheWrite * (prices.cacheWrite ?? prices.input);
  return (inputCost * factors.input + output * prices.output * factors.output) / MILLION;
}
