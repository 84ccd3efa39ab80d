import OpenAI from 'openai';
import type { Route } from './dialect.ts';

export function openaiClient({ provider, url, key, fetch }: Route): OpenAI {
  return new OpenAI({
    baseURL: url,
    fetch,
    // The SDK insists on a key, so it gets a placeholder, and the header that would carry it is removed.
    apiKey: key ?? 'none',
    ...(!key && { defaultHeaders: { Authorization: null } }),
    ...(provider !== 'openai' && { organization: null, project: null }),
    adminAPIKey: null,
    maxRetries: 0,
    // The SDK logs to stdout, which may be carrying a protocol such as ACP.
    logLevel: 'off',
  });
}
