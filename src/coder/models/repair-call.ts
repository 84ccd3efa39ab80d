/**
 * Mends the slips that small models and compatible servers make in a tool call, where the call can mean only one thing.
 * Nothing is guessed: what is cut off or ambiguous stays as it is, and the model is told what is wrong with it. A call is
 * mended before it is stored, so the rules judge, and the user sees, exactly what will run.
 */
import * as z from 'zod';
import { parseJson } from '../../base/files.ts';
import type { ToolCall } from '../messages.ts';
import type { ToolSpec } from './model.ts';

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const parse = (json: string) => parseJson(z.unknown(), json);

/** Finds the one name that differs from `given` only in case and separators. */
function sameName(given: string, names: readonly string[]): string | undefined {
  if (names.includes(given)) return given;
  const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');
  const [match, other] = names.filter((name) => plain(name) === plain(given));
  return other === undefined ? match : undefined;
}

function repairName(given: string, names: readonly string[]): string {
  // Parts of a chat template leak into names, as in `functions.search:0` and `search<|channel|>commentary`.
  const bare = given.trim().replace(/^functions\.|(:\d+|<\|.*)$/gs, '');
  // Providers refuse a history in which a name has other characters, even that of a call that failed.
  return (
    sameName(given, names) ?? sameName(bare, names) ?? (given.replace(/[^\w-]/g, '_').slice(0, 64) || '_')
  );
}

/** Matches a string even if it is never closed, so that no search starts again inside it. */
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`;
const STRING_OR_LAST_COMMA = new RegExp(String.raw`${STRING}|,(?=\s*[}\]])`, 'gs');
const STRING_OR_BRACE = new RegExp(`${STRING}|[{}]`, 'gs');

/** Escapes the line breaks and tabs inside strings, and drops the comma after a last item. */
const tidy = (json: string) =>
  json.replace(STRING_OR_LAST_COMMA, (token) =>
    token === ',' ? '' : token.replace(/[\n\r\t]/g, (blank) => JSON.stringify(blank).slice(1, -1)),
  );

/** Splits JSON objects that follow each other. Whatever is left over is the last piece. */
function pieces(json: string): string[] {
  const found: string[] = [];
  let start = 0;
  let depth = 0;
  for (const { 0: token, index } of json.matchAll(STRING_OR_BRACE)) {
    if (token === '{') depth++;
    if (token !== '}' || --depth !== 0) continue;
    found.push(json.slice(start, index + 1));
    start = index + 1;
  }
  return [...found, json.slice(start)].map((piece) => piece.trim()).filter(Boolean);
}

function readArguments(json: string): Fields | undefined {
  const value = parse(json);
  if (isFields(value)) return value;
  if (value === null || json.trim() === '') return {};
  // The arguments were encoded twice.
  if (typeof value === 'string') return readArguments(value);
  // Some proxies send `{}` ahead of the arguments, or all of them again at the end.
  const [only = '{}', other] = new Set(pieces(tidy(json)).filter((piece) => piece !== '{}'));
  const tidied = other === undefined ? parse(only) : undefined;
  return isFields(tidied) ? tidied : undefined;
}

/** A schema and each of its alternatives. */
function branchesOf(schema: unknown): Fields[] {
  if (!isFields(schema)) return [{}];
  const alternatives = schema.anyOf ?? schema.oneOf;
  return Array.isArray(alternatives) ? alternatives.flatMap(branchesOf) : [schema];
}

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** A branch that names no type allows any. */
const allows = (schema: unknown, value: unknown) =>
  branchesOf(schema).some(({ type = typeOf(value) }) =>
    [type].flat().some((name) => (name === 'integer' ? 'number' : name) === typeOf(value)),
  );

/** A number, boolean, list or object that came as a string is decoded, if the schema allows no string there. */
function decoded(value: unknown, schema: unknown): unknown {
  if (typeof value !== 'string' || allows(schema, value)) return value;
  const inner = parse(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);
  // A whole number that is too large would lose digits.
  const isExact = typeof inner !== 'number' || Math.abs(inner) <= Number.MAX_SAFE_INTEGER;
  return inner !== undefined && isExact && allows(schema, inner) ? inner : value;
}

function fitToSchema(given: unknown, schema: unknown): unknown {
  const value = decoded(given, schema);
  const [shape, other] = branchesOf(schema).filter((branch) => allows(branch, value));
  if (!shape || other) return value;
  if (Array.isArray(value)) return value.map((item) => fitToSchema(item, shape.items));
  const { properties, required } = shape;
  if (!isFields(value) || !isFields(properties)) return value;
  const names = Object.keys(properties);
  const renamed = Object.keys(value).map((key) => sameName(key, names) ?? key);
  const isUnambiguous = new Set(renamed).size === renamed.length;
  const entries = Object.entries(value).flatMap(([key, field], n) => {
    const name = (isUnambiguous && renamed[n]) || key;
    const isOptional = !(Array.isArray(required) && required.includes(name));
    if (field === null && isOptional && !allows(properties[name], null)) return [];
    return [[name, fitToSchema(field, properties[name])]];
  });
  return Object.fromEntries(entries);
}

export function repairCall(call: ToolCall, tools: readonly ToolSpec[]): ToolCall {
  const name = repairName(
    call.name,
    tools.map((tool) => tool.name),
  );
  const fields = readArguments(call.arguments);
  if (!fields) return { ...call, name };
  const json = JSON.stringify(fitToSchema(fields, tools.find((tool) => tool.name === name)?.parameters));
  // Arguments that need no repair keep the model's own text.
  return { ...call, name, arguments: json === JSON.stringify(parse(call.arguments)) ? call.arguments : json };
}
