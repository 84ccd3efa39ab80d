/** Finds, stores and hides the keys of model providers. */
import path from 'node:path';
import * as z from 'zod';
import { type Env, omitEnv } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { keysLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';
import { refuseNewer } from '../../state/store.ts';
import type { BaseRuntime } from './runtime.ts';

export const KEY_VARIABLES = {
  anthropic: 'ANTHROPIC_API_KEY',
  openai: 'OPENAI_API_KEY',
  deepseek: 'DEEPSEEK_API_KEY',
  ollama: 'OLLAMA_API_KEY',
  deepseek_search: 'DEEPSEEK_SEARCH_API_KEY',
} as const;

export type KeyName = keyof typeof KEY_VARIABLES;

export const KEY_NAMES = Object.keys(KEY_VARIABLES) as KeyName[];

/** muster doesn't use the last two variables, but they give access to the same accounts. */
const SECRET_VARIABLES: string[] = [
  ...Object.values(KEY_VARIABLES),
  'ANTHROPIC_AUTH_TOKEN',
  'OPENAI_ADMIN_KEY',
];

const VERSION = 1;
const keyFileSchema = z.object({ version: z.literal(VERSION), keys: z.record(z.string(), z.string()) });

type Sources = Pick<BaseRuntime, 'env' | 'paths' | 'config'>;

export const keyFile = (paths: Paths) => path.join(paths.data, 'keys.json');

function readStored(paths: Paths): Record<string, string> {
  const file = keyFile(paths);
  const text = readIfExists(file);
  if (text === undefined) return {};
  const json = parseJson(z.unknown(), text);
  refuseNewer(file, json, VERSION);
  const stored = keyFileSchema.safeParse(json).data;
  if (stored) return stored.keys;
  throw new MusterError('failed', `${file} is damaged.`, {
    hint: 'delete it, then store each key again: muster key PROVIDER',
  });
}

const configured = ({ config }: Sources, name: KeyName) =>
  config.providers?.[name === 'deepseek_search' ? 'deepseekSearch' : name]?.key;

/** Returns the key trimmed. A key is sent in an HTTP header, so it must be one word of printable ASCII. */
export function checkKey(key: string | undefined, what: string): string | undefined {
  const trimmed = key?.trim();
  if (!trimmed || /^[!-~]+$/.test(trimmed)) return trimmed || undefined;
  throw new MusterError('usage', `${what} has a space or a character that no key has.`, {
    hint: 'give the key alone',
  });
}

/** Takes a provider's key from the environment, else from what `muster key` stored, else from the user's config. */
export function findKey(runtime: Sources, provider: KeyName): string | undefined {
  const variable = KEY_VARIABLES[provider];
  return (
    checkKey(runtime.env[variable], variable) ??
    readStored(runtime.paths)[provider] ??
    checkKey(configured(runtime, provider), `The key for ${provider} in ${runtime.paths.userConfig}`)
  );
}

/** Stores a key, or with undefined removes it. Resolves to whether there was one before. */
export function storeKey(paths: Paths, provider: KeyName, key: string | undefined): Promise<boolean> {
  makePrivateDir(paths.data);
  return withLock(keysLock(paths), () => {
    const stored = readStored(paths);
    const content = JSON.stringify({ version: VERSION, keys: { ...stored, [provider]: key } }, null, 2);
    if (stored[provider] !== key) writeAtomic(keyFile(paths), `${content}\n`, { durable: true });
    return provider in stored;
  });
}

/** Local servers are given placeholder keys such as "lm-studio". Blanking such words would garble files and paths. */
const isSecret = (key: string) => key.length >= 16 || (key.length >= 8 && /\d|^sk-/.test(key));

function storedIfReadable(paths: Paths): string[] {
  try {
    return Object.values(readStored(paths));
  } catch {
    // `findKey` reports a damaged file. Blanking must keep working while that error is being reported.
    return [];
  }
}

/** Lists every secret key, whether in use or overridden. The longest come first, since one may contain another. */
export function allKeys(runtime: Sources): string[] {
  return [
    ...SECRET_VARIABLES.map((variable) => runtime.env[variable]?.trim() ?? ''),
    ...storedIfReadable(runtime.paths),
    ...KEY_NAMES.map((name) => configured(runtime, name)?.trim() ?? ''),
  ]
    .filter(isSecret)
    .sort((a, b) => b.length - a.length);
}

/** The environment for commands that a model runs. It has no variable that holds a key, under whatever name. */
export function withoutKeys(runtime: Sources): Env {
  const keys = allKeys(runtime);
  return omitEnv(
    runtime.env,
    (name) => SECRET_VARIABLES.includes(name) || keys.some((key) => runtime.env[name]?.includes(key)),
  );
}
