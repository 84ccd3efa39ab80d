import * as z from 'zod';
import { parseDuration } from '../base/text/duration.ts';
import { nearest } from '../base/text/words.ts';
import { isMapping, knownSpelling, mappingOf, parsed, section, text } from './fields.ts';

export type Check = { name: string; command: string; timeoutMs?: number | undefined };

/** Node's timers can't count much further. */
const LONGEST_MS = 24 * 86_400_000;

export const timeout = parsed('a length of time, such as 90s or 10m', (value) => {
  const ms = parseDuration(value);
  return ms && ms <= LONGEST_MS ? ms : undefined;
});

const COMMAND_FORM = 'a shell command, such as: npm test';
const FORM =
  'a shell command, or several with names, such as {test: npm test, lint: {command: npm run lint, timeout: 1m}}';

const step = z.preprocess(
  (value) => (typeof value === 'string' ? { command: value } : value),
  section(
    {
      name: text('text').optional(),
      command: text(COMMAND_FORM).refine((command) => command.trim() !== '', `must be ${COMMAND_FORM}`),
      timeout: timeout.optional(),
    },
    FORM,
  ),
);

const isOneStep = (value: unknown) =>
  typeof value === 'string' ||
  (isMapping(value) && Object.keys(value).some((key) => knownSpelling(key, ['command', 'timeout'])));

function isTimeoutBesideNames(value: unknown): boolean {
  const keys = isMapping(value) ? Object.keys(value) : [];
  const isName = (key: string) => !nearest(key, ['name', 'command', 'timeout', 'run', 'cmd']);
  return keys.includes('timeout') && !keys.includes('command') && keys.some(isName);
}

/**
 * The `check` key takes one command, a list of them, or a mapping by name. The shape is worked out first, so that an
 * error is about the shape that the user wrote.
 */
export const checks = z.unknown().transform((value, context): Check[] => {
  if (isTimeoutBesideNames(value)) {
    const message = `has a timeout beside named checks\nhint: give it to one, as in {test: {command: npm test, timeout: 5m}}, or to all with checkTimeout`;
    context.issues.push({ code: 'custom', message, input: value });
    return z.NEVER;
  }
  const named = (fallback: string, { name = fallback, command, timeout }: z.infer<typeof step>) => ({
    name,
    command,
    timeoutMs: timeout,
  });
  const schema = isOneStep(value)
    ? step.transform((only) => [named('check', only)])
    : Array.isArray(value)
      ? z.array(step).transform((list) => list.map((each) => named(each.command, each)))
      : mappingOf(/./, step, FORM).transform((mapping) =>
          Object.entries(mapping).map(([name, each]) => named(name, each)),
        );
  const { data, error } = schema.safeParse(value);
  // Results are shown by name, so one's pass would hide the other's failure.
  const twice = data?.find(({ name }, n) => data.findIndex((other) => other.name === name) < n);
  if (twice) {
    const message = `has two checks named ${twice.name}\nhint: give each its own name`;
    context.issues.push({ code: 'custom', message, input: value });
  }
  for (const issue of error?.issues ?? [])
    context.issues.push({ ...issue, input: value } as z.core.$ZodRawIssue);
  return data ?? z.NEVER;
});
