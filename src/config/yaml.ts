/** Parses YAML that a person wrote, and reports each fault with its line. */

import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { MusterError } from '../base/error.ts';
import { knownSpelling } from './fields.ts';

type YamlFile = {
  value: unknown;
  /** Checks `input` (by default the whole value), and reports the first fault with its key and line. */
  parse<T>(schema: z.ZodType<T>, input?: unknown): T;
};

function duplicateKey(document: Document): { key: string; offset: number } | undefined {
  let found: { key: string; offset: number } | undefined;
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) found ??= { key: String(key.value), offset: key.range?.[0] ?? 0 };
        seen.add(key.value);
      }
    },
  });
  return found;
}

/**
 * Returns the offset of the first unquoted no-break space. Text that was copied from a web page has these, and
 * neither YAML nor a shell splits words at them.
 */
function noBreakSpace(document: Document, source: string): number | undefined {
  let found: number | undefined;
  visit(document, {
    Scalar(_, { type, range }) {
      const at = type === 'PLAIN' && range ? source.slice(range[0], range[1]).indexOf('\u00a0') : -1;
      if (at >= 0) found ??= (range?.[0] ?? 0) + at;
    },
  });
  return found;
}

/** Follows a schema's path as far as the file has it, however the file spells the keys. */
function locate(document: Document, path: readonly PropertyKey[]) {
  let node: unknown = document.contents;
  let marker = node;
  const typed = path.map((step) => {
    const keys = isMap(node) ? node.items.map(({ key }) => String(key)) : [];
    const name = String(step);
    const spelling = keys.includes(name) ? name : keys.find((key) => knownSpelling(key, [name]));
    const pair = isMap(node) ? node.items.find(({ key }) => String(key) === spelling) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    marker = pair?.key ?? node ?? marker;
    return spelling ?? name;
  });
  return { node, key: typed.join('.'), offset: isNode(marker) ? marker.range?.[0] : undefined };
}

/** Unless `isTyped`, every scalar is read as text, so `true` stays a command and `007` keeps its zeros. */
export function readYaml(file: string, text: string, { isTyped = false } = {}): YamlFile {
  const lines = new LineCounter();
  const source = text.replace(/\r\n?/g, '\n');
  const document = parseDocument(source, {
    ...(!isTyped && { schema: 'failsafe', customTags: ['null'] }),
    merge: true,
    // `duplicateKey` does this check instead, because the library's takes quadratic time.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter: lines,
  });
  const fault = (offset: number | undefined, message: string, hint?: string) => {
    const where = offset === undefined ? file : `${file}, line ${lines.linePos(offset).line}`;
    return new MusterError('usage', `${where}: ${message}`, { hint });
  };

  const space = noBreakSpace(document, source);
  if (space !== undefined)
    throw fault(
      space,
      'there is a no-break space here.',
      'type a plain space, or quote the value to keep it',
    );
  const [error] = document.errors;
  if (error) {
    const hint =
      'write "key: value" lines, indent with spaces, start a title with #, and quote a value that holds ": "';
    throw fault(error.pos[0], `this is not valid YAML (${error.message}).`, hint);
  }
  // Without this check, the word after the ! would be dropped silently.
  const tag = document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (tag)
    throw fault(tag.pos[0], 'YAML reads the word with ! as a tag.', 'quote a value that starts with !');
  const duplicate = duplicateKey(document);
  if (duplicate) throw fault(duplicate.offset, `${duplicate.key} is set twice.`, 'keep one of them');
  let value: unknown;
  try {
    value = document.toJS();
  } catch (cause) {
    throw fault(
      undefined,
      `${cause instanceof Error ? cause.message : cause}.`,
      'quote a value that starts with *',
    );
  }

  function parse<T>(schema: z.ZodType<T>, input = value): T {
    const result = schema.safeParse(input);
    if (result.success) return result.data;
    // An unknown key is reported first, because a mistyped key is also the cause of a missing one.
    const { issues } = result.error;
    const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
    const path = [
      ...(issue?.path ?? []),
      ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []),
    ];
    const { node, key, offset } = locate(document, path);
    const [message = '', hint] = (issue?.message ?? '').split('\nhint: ');
    const found =
      isScalar(node) && issue?.code !== 'unrecognized_keys'
        ? `, not "${String(node.value).slice(0, 80)}"`
        : '';
    throw fault(offset, `${key || 'the file'} ${message}${found}.`, hint);
  }
  return { value, parse };
}
