import * as z from 'zod';
import { timeout } from './checks.ts';
import { parsed, section } from './fields.ts';

export type AdviserSettings = ({ model: string } | { command: string }) & { timeoutMs?: number | undefined };

const FORM = 'either {model: PROVIDER/NAME} or {command: a shell command}, with a timeout if you like';

/** Who is asked, for the keys `reviewer` and `commitMessage`. */
export const adviser = section(
  {
    model: parsed('PROVIDER/NAME, such as openai/gpt-5', (id) => id || undefined).optional(),
    command: parsed('a shell command, such as: claude -p', (command) => command || undefined).optional(),
    timeout: timeout.optional(),
  },
  FORM,
).transform((value, context): AdviserSettings => {
  const { model, command, timeout: timeoutMs } = value;
  if (model !== undefined && command === undefined) return { model, timeoutMs };
  if (command !== undefined && model === undefined) return { command, timeoutMs };
  context.issues.push({ code: 'custom', message: `must be ${FORM}`, input: value });
  return z.NEVER;
});
