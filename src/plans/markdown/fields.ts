/**
 * Finds a Markdown task's id and dependencies. muster's own way to write them is `(id: api)` and `(after: a, b)` in
 * the task's first line, or `id:` and `after:` on lines of their own. Those are taken out of the task's text. The
 * wordings that other tools and models use, such as "depends on", are read too, but they may be running text. So they
 * stay in, and a name in them that is no task's is not an error.
 */
import type { Reference } from '../draft.ts';
import type { Line } from './lines.ts';

type Field = { key: string; value: string; isOwn: boolean };

type Fields = {
  id: string | undefined;
  /** The first line and the further lines, without muster's own fields. */
  title: string;
  rest: Line[];
  dependencies: { list: string; ifUnknown: Reference['ifUnknown'] }[];
};

const KEY = '(id|after|depends(?:[ -]on)?|dependenc(?:y|ies)|blocked[ -]by)';
const FIELD = new RegExp(`^${KEY}(:| )(.*)$`, 'i');
const OWN_LINE = new RegExp(`^[*_]{0,3}${KEY}[*_]{0,2}:[*_]{0,2}(.*)$`, 'i');
/** Code is matched only so that it is passed over. So are brackets straight after a word, as in `find(id: key)`. */
const IN_FIRST_LINE = /`[^`]*`| ?(?<![\w>\]])\(([^()]*)\)|(?:[,;]| [-–—])? (after: .*)$/g;
const ID = /^[\p{L}\d][\p{L}\d_.-]{0,63}$/u;
/** "Add a users table (id: uuid)" gives a column's type. */
const TYPE = /^(string|str|text|number|int|integer|bigint|long|serial|uuid|guid|ulid|objectid)$/i;

function toField(typed: string, written: string, isOwn: boolean): Field | undefined {
  const [key, value] = [typed.toLowerCase(), written.trim()];
  return key !== 'id' || (isOwn && ID.test(value) && !TYPE.test(value)) ? { key, value, isOwn } : undefined;
}

/** One pair of brackets may hold two fields, as in "(id: api, after: schema)". Returns none if it holds other text. */
function fieldsIn(text: string): Field[] {
  const fields = text.split(/[,;] ?(?=(?:id|after):)/).map((part) => {
    const [, key, mark, value = ''] = FIELD.exec(part) ?? [];
    return key ? toField(key, value, mark === ':' && /^(id|after)$/i.test(key)) : undefined;
  });
  return fields.every((field) => field !== undefined) ? fields : [];
}

function fieldOn({ role, body, box }: Line): Field | undefined {
  if (role === 'code' || box) return undefined;
  const [, key, value = ''] = OWN_LINE.exec(body.replace(/^\((.*)\)$|^_(.*)_$/, '$1$2')) ?? [];
  // With a bullet or a capital, "id: key" more often lists a field of the thing that is to be built.
  return key ? toField(key, value, /^after$/i.test(key) || (key === 'id' && role === 'prose')) : undefined;
}

export function readFields(firstLine: string, lines: Line[]): Fields {
  const fields: Field[] = [];
  const title = firstLine.replace(IN_FIRST_LINE, (whole, inBrackets?: string, atEnd?: string) => {
    const found = fieldsIn(inBrackets ?? atEnd ?? '');
    for (const field of found) fields.push(field);
    return found.length > 0 && found.every(({ isOwn }) => isOwn) ? '' : whole;
  });
  const isBeforeAndAfter = lines.some(({ body }) => /^[*_]{0,2}before[*_]{0,2}:/i.test(body));
  const rest = lines.filter((line) => {
    const field = fieldOn(line);
    if (!field || (field.key === 'after' && isBeforeAndAfter)) return true;
    fields.push(field);
    return !field.isOwn;
  });
  const dependencies = fields.flatMap(({ key, value, isOwn }): Fields['dependencies'] =>
    key === 'id' ? [] : [{ list: value, ifUnknown: isOwn ? 'refuse' : key === 'after' ? 'ignore' : 'warn' }],
  );
  return {
    id: fields.find(({ key }) => key === 'id')?.value,
    title: title.trim() || firstLine,
    rest,
    dependencies,
  };
}
