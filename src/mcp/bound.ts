/** Keeps a result small enough for a model's context, and says what was left out. */
import { listed } from '../base/text/words.ts';

/** The sizes in this file count characters of JSON. */
export const MAX_RESULT = 40_000;
const MAX_PAGE = 24_000;
/** Lists are shortened only once texts are down to this, which still holds a path or a hint. */
const LEAST_TEXT = 400;
const MAX_NAMED_CUTS = 5;

export type Fields = Record<string, unknown>;

type Limits = { text: number; items: number };

export const sizeOf = (value: unknown) => JSON.stringify(value).length;

/** Returns `index`, or the one before it if a cut there would split a surrogate pair. */
const boundary = (text: string, index: number) =>
  (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;

/** Cuts out the middle, because a prompt's point is at its start and a check's verdict is at its end. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = Math.floor(most / 2);
  const from = boundary(text, half);
  const to = boundary(text, text.length - half);
  return `${text.slice(0, from)}\n[${to - from} characters left out]\n${text.slice(to)}`;
}

function shrink(value: unknown, limits: Limits, where: string, cuts: string[]): unknown {
  if (typeof value === 'string') {
    const short = shorten(value, limits.text);
    if (short.length >= value.length) return value;
    cuts.push(`the middle of ${where}`);
    return short;
  }
  if (Array.isArray(value)) {
    // A cut list is named first in the warning, because nothing in the list itself shows that it was cut.
    if (value.length > limits.items)
      cuts.unshift(`all but the first ${limits.items} of the ${value.length} in ${where}`);
    return value.slice(0, limits.items).map((item, n) => shrink(item, limits, `${where}[${n}]`, cuts));
  }
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      shrink(item, limits, where ? `${where}.${key}` : key, cuts),
    ]),
  );
}

/** Shrinks `fields` to `room` characters and keeps their shape. `warning` is present if anything was cut. */
export function bound<T extends Fields>(fields: T, room: number): { fields: T; warning?: string } {
  if (sizeOf(fields) <= room) return { fields };
  const limits = { text: room, items: 1024 };
  for (;;) {
    const cuts: string[] = [];
    const smaller = shrink(fields, limits, '', cuts) as T;
    if (sizeOf(smaller) <= room || limits.items === 1) {
      const warning = `The result was too large, so this is left out: ${listed(cuts, MAX_NAMED_CUTS)}. For the rest, name fewer agents, or use a tool that takes an offset.`;
      return { fields: smaller, warning };
    }
    if (limits.text > LEAST_TEXT) limits.text = Math.max(LEAST_TEXT, Math.floor(limits.text * 0.8));
    else limits.items = Math.floor(limits.items * 0.8);
  }
}

/** The part of `text` from `offset` that fits a result, in whole lines if possible. `next` is null at the end. */
export function pageOf(text: string, offset: number): { page: string; next: number | null } {
  let length = MAX_PAGE;
  while (sizeOf(text.slice(offset, offset + length)) > MAX_PAGE) length = Math.floor(length * 0.9);
  if (offset + length >= text.length) return { page: text.slice(offset), next: null };
  const lineEnd = text.lastIndexOf('\n', offset + length - 1) + 1;
  const next = lineEnd > offset ? lineEnd : boundary(text, offset + length);
  return { page: text.slice(offset, next), next };
}
