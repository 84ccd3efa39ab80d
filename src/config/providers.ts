import * as z from 'zod';
import { mappingOf, parsed, section, text } from './fields.ts';

/** A provider that is given as plain text is read as an address if it contains `://`, and otherwise as a key. */
const spelledOut = (value: unknown) =>
  typeof value === 'string' ? { [value.includes('://') ? 'baseUrl' : 'key']: value } : value;

/** The key and the address are checked where they are used, because an error here would quote a secret. */
const provider = z
  .preprocess(
    spelledOut,
    section(
      { key: text('an API key').optional(), baseUrl: text('an address').optional() },
      'a mapping such as {baseUrl: "http://localhost:8000/v1"}',
    ),
  )
  .optional();

const tokens = parsed('a number of tokens, such as 128000', (value) =>
  /^[1-9][\d_]{0,11}$/.test(value) ? Number(value.replaceAll('_', '')) : undefined,
).optional();

const dollars = parsed('dollars for a million tokens, such as 1.25', (value) =>
  /^\$?\d{1,9}(\.\d+)?$/.test(value) ? Number(value.replace('$', '')) : undefined,
);

const prices = section(
  { input: dollars, output: dollars, cacheRead: dollars.optional(), cacheWrite: dollars.optional() },
  'dollars for a million tokens, such as {input: 1.25, output: 10}',
);

export type Prices = z.infer<typeof prices>;

const model = section(
  { context: tokens, maxOutput: tokens, prices: prices.optional() },
  'a mapping such as {context: 128000, prices: {input: 1.25, output: 10}}',
);

/**
 * These keys say where code and API keys are sent, and what a budget counts, so only the user's config may set them.
 */
export const PROVIDER_KEYS = {
  providers: section(
    { anthropic: provider, openai: provider, deepseek: provider, ollama: provider, deepseekSearch: provider },
    'providers, each with a key or a baseUrl',
  ).optional(),
  models: mappingOf(
    /^(anthropic|openai|deepseek|ollama)\/\S+$/,
    model,
    'PROVIDER/NAME, such as ollama/qwen3, each with a context or prices',
  ).optional(),
};
