/**
 * Reads a Markdown task's id and dependencies. muster's own way to write them is `(id: api)` and `(after: a, b)`, in
 * the task's first line or on lines of their own. The wordings that other tools and models use are read too, but
 * those may be running text, so a name that is no task's is not an error there.
 */
import type { Reference } from '../draft.ts';
import { plainName } from '../names.ts';
import type { Line } from './lines.ts';

type Fields = {
  id?: string | undefined;
  name?: string | undefined;
  title: string;
  rest: Line[];
  references: Reference[];
};

const DEPENDS = 'after|depends(?:[ -]on)?|dependenc(?:y|ies)|blocked[ -]by';
const IN_BRACKETS = new RegExp(`\\((id|name|${DEPENDS})(:| )([^()]*)\\)`, 'gi');
const OWN_LINE = new RegExp(`^[(*_]{0,3}(id|name|${DEPENDS})[*_]{0,2}:[*_]{0,2}(.*)$`, 'i');
/** "Add the API (id: api, after: schema)" has two fields in one pair of brackets. */
const SECOND_FIELD = /[,;] ?(?=(?:id|name|after):)/g;
const WORD = /^[\p{L}\d][\p{L}\d_.-]{0,63}$/u;
const NOTHING = /^(none|nothing|n\/a|no\b|[-–—]$)/i;
const RANGE = /^(?:tasks? )?(t-?)?(\d{1,4}) ?(?:[-–]|to|through) ?(?:t-?)?(\d{1,4})\b/i;
const LEADING_NUMBER = /^(?:(?:tasks? #?)?t-?\d+[a-z]?|tasks? #?\d+)(?:\.\d+)*\b/i;
const LONGEST_RANGE = 32;

function expandRange(name: string): string[] {
  const [, prefix = '', from, to] = RANGE.exec(name) ?? [];
  const length = Number(to) - Number(from) + 1;
  if (!(length > 1 && length <= LONGEST_RANGE)) return [name];
  return Array.from({ length }, (_, n) => `${prefix}${Number(from) + n}`);
}

/** `titles` are the plan's, as `plainName` gives them. One of those is never split. */
function splitNames(list: string, titles: ReadonlySet<string>): string[] {
  const split = (text: string, at: RegExp) => (titles.has(plainName(text)) ? [text] : text.split(at));
  return split(list, /[,;]/)
    .flatMap((part) => split(part, / and | [&+] |(?<=\d)\/(?=T)/))
    .map((name) => name.trim())
    .filter((name) => name !== '')
    .flatMap((name) => (titles.has(plainName(name)) ? name : expandRange(name)));
}

function toReferences(
  list: string,
  ifUnknown: Reference['ifUnknown'],
  titles: ReadonlySet<string>,
): Reference[] {
  const trimmed = list.trim().replace(/^\[(.*)\]$/, '$1');
  if (NOTHING.test(trimmed) && !titles.has(plainName(trimmed))) return [];
  return splitNames(trimmed, titles).map((name) => {
    // Running text may go on after the task's number, as in "T012 for the model".
    const [number = name] = (ifUnknown !== 'refuse' && LEADING_NUMBER.exec(name)) || [];
    return { name: number, ifUnknown };
  });
}

export function readFields(firstLine: string, lines: Line[], titles: ReadonlySet<string>): Fields {
  const named = new Map<string, string>();
  const lists: Reference[][] = [];

  /** Returns whether the field is muster's own, which the agent need not see. */
  function take(key: string, value: string, isOwn: boolean, otherwise: Reference['ifUnknown']): boolean {
    if (key !== 'id' && key !== 'name') lists.push(toReferences(value, isOwn ? 'refuse' : otherwise, titles));
    else if (isOwn && WORD.test(value.trim()) && !named.has(key)) named.set(key, value.trim());
    else return false;
    return isOwn;
  }

  const title = withoutOwnFields(firstLine, (key, value, hasColon) =>
    take(key, value, hasColon, key === 'after' ? 'ignore' : 'warn'),
  );
  const describesChange = lines.some(({ body }) => /^[*_]{0,2}before[*_]{0,2}:/i.test(body));
  const rest = lines.filter(({ role, body, box }) => {
    const [, typed, value = ''] = (role !== 'code' && !box && OWN_LINE.exec(body)) || [];
    if (!typed) return true;
    const key = typed.toLowerCase();
    if (key === 'after' && describesChange) return true;
    // A line such as "id: UUID" more often lists a field of the thing to be built, and then it has a bullet.
    const isOwn = key === 'after' || ((typed === 'id' || typed === 'name') && role === 'prose');
    return !take(
      key,
      body.startsWith('(') ? value.replace(/\)$/, '') : value.replace(/_$/, ''),
      isOwn,
      'warn',
    );
  });
  return { id: named.get('id'), name: named.get('name'), title, rest, references: lists.flat() };
}

/** Passes each field in brackets to `take`, and leaves out those for which it returns true. */
export function withoutOwnFields(
  line: string,
  take: (key: string, value: string, hasColon: boolean) => boolean,
): string {
  // Brackets in code, or straight after a word as in `find(id: string)`, are not fields.
  const parts = line.split(/(`[^`]*`)/).map((part, n) =>
    n % 2 === 1
      ? part
      : part.replace(/(?<![\w>\]])\([^()]*\)/g, (brackets) => {
          const fields = [...brackets.replace(SECOND_FIELD, ')(').matchAll(IN_BRACKETS)];
          const isWhole = fields[0]?.index === 0;
          const taken = isWhole
            ? fields.map(([, key = '', mark, value = '']) => take(key.toLowerCase(), value, mark === ':'))
            : [];
          return isWhole && taken.every(Boolean) ? '\0' : brackets;
        }),
  );
  return parts.join('').replace(/ ?\0/g, '').trim() || line;
}
