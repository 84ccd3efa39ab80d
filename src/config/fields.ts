/** Building blocks for files that people write. Each error message completes the sentence "KEY ...". */
import * as z from 'zod';
import { listed, nearest } from '../base/text/words.ts';

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Returns the known key that `typed` spells, whatever its case and separators. */
export function knownSpelling(typed: string, known: readonly string[]): string | undefined {
  const squashed = typed.toLowerCase().replace(/[-_ ]/g, '');
  return known.find((key) => key.toLowerCase() === squashed);
}

/** A mapping with fixed keys. A key with no value counts as absent. */
export function section<Shape extends z.ZodRawShape>(shape: Shape, form: string) {
  const known = Object.keys(shape);
  const respell = (value: unknown) => {
    if (!isMapping(value)) return value ?? {};
    const result = new Map<string, unknown>();
    for (const [typed, entry] of Object.entries(value)) {
      const key = knownSpelling(typed, known);
      // A second spelling of one key stays as typed, and so is reported.
      const isFree = key !== undefined && (key === typed || !(key in value || result.has(key)));
      if (!isFree) result.set(typed, entry);
      else if (entry !== null && entry !== '') result.set(key, entry);
    }
    return Object.fromEntries(result);
  };
  const error = (issue: z.core.$ZodRawIssue) => {
    if (issue.code !== 'unrecognized_keys') return `must be ${form}`;
    const [typed = ''] = issue.keys;
    const repeated = knownSpelling(typed, known);
    if (repeated) return `sets ${repeated} a second time\nhint: keep one of them`;
    const match = nearest(typed, known);
    return `is not a known key\nhint: ${match ? `did you mean ${match}?` : `the keys here are ${listed(known, 99)}`}`;
  };
  return z.preprocess(respell, z.strictObject(shape, { error }));
}

export function text(form: string) {
  const error = `must be ${form}`;
  return z.string({ error }).refine((value) => !value.includes('\0'), { error });
}

/** Text that `read` turns into a value, or into undefined if it is not of the expected form. */
export function parsed<T>(form: string, read: (value: string) => T | undefined) {
  return text(form).transform((value, context) => {
    const result = read(value.trim());
    if (result !== undefined) return result;
    context.issues.push({ code: 'custom', message: `must be ${form}`, input: value });
    return z.NEVER;
  });
}

/** A list, or one item standing alone. */
export function listOf<Item extends z.ZodType>(item: Item, form: string) {
  return z.preprocess(
    (value) => (typeof value === 'string' ? [value] : value),
    z.array(item, { error: `must be ${form}` }),
  );
}

export function mappingOf<Value extends z.ZodType>(key: RegExp, value: Value, form: string) {
  const error = (issue: z.core.$ZodRawIssue) =>
    issue.code === 'invalid_key' ? `is not a usable name\nhint: write ${form}` : `must be ${form}`;
  return z.record(z.string().regex(key), value, { error });
}

export const yesOrNo = parsed('true or false', (word) =>
  /^(true|yes|on)$/i.test(word) ? true : /^(false|no|off)$/i.test(word) ? false : undefined,
);
