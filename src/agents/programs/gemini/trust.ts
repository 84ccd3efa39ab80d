import path from 'node:path';
import * as z from 'zod';
import type { Env } from '../../../base/env.ts';
import { isInside, parseJson, readIfExists, realPathIfExists } from '../../../base/files.ts';
import { toPlainJson } from '../../sandboxed/commented-json.ts';

function readJson<T>(schema: z.ZodType<T>, file: string): T | undefined {
  return parseJson(schema, toPlainJson(readIfExists(file) ?? ''));
}

const real = (folder: string) => realPathIfExists(folder) ?? folder;

/** The longest rule that covers the folder decides. */
function isTrusted(rules: Record<string, string>, folder: string): boolean | undefined {
  const [, level] =
    Object.entries(rules)
      .filter(([rule, level]) =>
        isInside(real(level === 'TRUST_PARENT' ? path.dirname(rule) : rule), real(folder)),
      )
      .sort(([a], [b]) => b.length - a.length)[0] ?? [];
  return level === undefined ? undefined : level !== 'DO_NOT_TRUST';
}

const trustIsOff = z.object({ security: z.object({ folderTrust: z.object({ enabled: z.literal(false) }) }) });

/**
 * Returns the variable that gives a worktree the trust that the user gave the checkout. A launch with a prompt must not
 * meet the trust dialog, because Gemini CLI starts on the prompt behind it, and runs the prompt again once the folder
 * is trusted.
 */
export function inheritTrust(home: string, worktree: string, env: Env): Env {
  if (env.GEMINI_CLI_TRUST_WORKSPACE || readJson(trustIsOff, path.join(home, 'settings.json'))) return {};
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || path.join(home, 'trustedFolders.json');
  const rules = readJson(z.record(z.string(), z.string()), file) ?? {};
  if (isTrusted(rules, worktree) !== undefined) return {};
  const inherited = env.MUSTER_CHECKOUT ? isTrusted(rules, env.MUSTER_CHECKOUT) : false;
  return { GEMINI_CLI_TRUST_WORKSPACE: String(inherited === true) };
}
