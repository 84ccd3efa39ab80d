/**
 * What is known about a shell at one point of a command: which folders it may be in, and what its variables may hold.
 */
import type { SyntaxNode } from 'unbash';

/** Every text that a word or variable may turn out to be. Undefined means that it could be anything. */
export type Values = readonly string[] | undefined;

export type ShellState = {
  /** The folders as the shell names them. Links are not resolved, because `cd ..` removes the last part of the name. */
  folders: Values;
  /** A variable that is not in this map could hold anything. */
  variables: ReadonlyMap<string, Values>;
  functions: ReadonlyMap<string, SyntaxNode>;
};

/** Inside a value, this character stands for the name of any file that a command such as `find` may list. */
export const SOME_FILE = '\u2026';

/** Inside a value, this stands for a number, a date, a commit id or similar text that can't lead to another folder. */
export const PLAIN_WORD = '0';

/** The value given to `$!`. `%%` is the shell's name for its latest background job. */
export const OWN_JOB = '%%';

export const MAX_VALUES = 5000;
const MAX_FOLDERS = 64;

export function union(all: readonly Values[], limit = MAX_VALUES): Values {
  if (all.includes(undefined)) return undefined;
  const values = [...new Set(all.flatMap((some) => some ?? []))];
  return values.length > limit ? undefined : values;
}

export function withVariable(state: ShellState, name: string, values: Values): ShellState {
  return { ...state, variables: new Map(state.variables).set(name, values) };
}

/** Merges the states of two paths through a command, such as the branches of an `if`, where they meet again. */
export function join(a: ShellState, b: ShellState): ShellState {
  if (a === b) return a;
  const variables = [...a.variables].map(
    ([name, values]) => [name, union([values, b.variables.get(name)])] as const,
  );
  return {
    folders: union([a.folders, b.folders], MAX_FOLDERS),
    variables: new Map(variables),
    functions: new Map([...a.functions, ...b.functions]),
  };
}

/** Marks as unknown whatever has more values in `after` than in `before`, so that the analysis of a loop terminates. */
export function widen(before: ShellState, after: ShellState): ShellState {
  const unlessGrown = (old: Values, now: Values) => (old?.length === now?.length ? now : undefined);
  const variables = [...after.variables].map(
    ([name, values]) => [name, unlessGrown(before.variables.get(name), values)] as const,
  );
  return { ...after, folders: unlessGrown(before.folders, after.folders), variables: new Map(variables) };
}

/** Whether `after`, which is `before` joined with another state, has gained any value. */
export function hasGrown(before: ShellState, after: ShellState): boolean {
  return (
    before.folders?.length !== after.folders?.length ||
    [...after.variables].some(([name, values]) => before.variables.get(name)?.length !== values?.length)
  );
}
