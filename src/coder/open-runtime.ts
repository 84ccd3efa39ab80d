import fs from 'node:fs';
import { inspect } from 'node:util';
import { allKeys } from './base/keys.ts';
import type { CoderRuntime } from './runtime.ts';

const STDERR = 2;
const MAX_DETAIL_CHARS = 20_000;
const BLANK = '[key]';

function describe(detail: unknown): string {
  if (typeof detail === 'string') return detail;
  // Strings are not shortened here, because half a key would no longer be recognised and blanked.
  return inspect(detail, { depth: 6, breakLength: Number.POSITIVE_INFINITY, maxStringLength: null });
}

export function openRuntime({
  env,
  paths,
  config,
}: Pick<CoderRuntime, 'env' | 'paths' | 'config'>): CoderRuntime {
  // The keys are read on each call, so that a key stored while a conversation is open is blanked too.
  const redact = (text: string) =>
    allKeys({ env, paths, config }).reduce((rest, key) => rest.replaceAll(key, BLANK), text);

  function debug(topic: string, detail?: unknown): void {
    const target = env.MUSTER_DEBUG_LOG;
    if (!target) return;
    const entry = {
      at: new Date().toISOString(),
      pid: process.pid,
      topic: redact(topic),
      detail: detail === undefined ? undefined : redact(describe(detail)).slice(0, MAX_DETAIL_CHARS),
    };
    try {
      fs.appendFileSync(target === 'stderr' ? STDERR : target, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    } catch {
      // A log that can't be written must not end a turn.
    }
  }

  return { env, paths, config, debug, redact };
}
