import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Problem } from '../base/error.ts';
import { bound, type Fields, MAX_RESULT, sizeOf } from './bound.ts';

/** This many characters of a result are kept free for the warning that says what was cut. */
const NOTE_ROOM = 1000;

export type ToolOutcome = {
  fields?: Fields;
  /** These fields are never cut, so the tool must keep them small enough itself. */
  exact?: Fields;
  /** Any problem makes the result an error result, which still holds the fields. */
  problems?: readonly (Problem | undefined)[];
};

const describe = ({ message, output, hint }: Problem) =>
  [`error: ${message}`, output?.trimEnd(), hint && `hint: ${hint}`].filter(Boolean).join('\n');

/** Some clients show a model only the text, and others only the structured content, so both hold everything. */
export function toResult(
  { fields, exact = {}, problems = [] }: ToolOutcome,
  warned: string[],
): CallToolResult {
  const all = { ...fields, warnings: warned, errors: problems.filter((problem) => problem !== undefined) };
  const bounded = bound(all, MAX_RESULT - NOTE_ROOM - sizeOf(exact));
  const { errors, warnings, ...rest } = bounded.fields;
  const answer = {
    ...rest,
    ...exact,
    warnings: [...warnings, ...(bounded.warning ? [bounded.warning] : [])],
  };
  const content = [
    { type: 'text' as const, text: [...errors.map(describe), JSON.stringify(answer)].join('\n') },
  ];
  return errors.length > 0
    ? { content, structuredContent: { ...answer, errors }, isError: true }
    : { content, structuredContent: answer };
}
