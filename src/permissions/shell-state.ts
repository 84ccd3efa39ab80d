/** What is known of a shell at one point of a command: where it may be, and what its variables may hold. */
import type { SyntaxNode } from 'unbash';

/** Every text that something may turn out to be. Undefined where that can't be told. */
export type Values = readonly string[] | undefined;

export type ShellState = {
  /** As the shell names them, with links not followed, because `cd ..` goes back along the name. */
  folders: Values;
  /** A variable that isn't here can't be told. */
  variables: ReadonlyMap<string, Values>;
  functions: ReadonlyMap<string, SyntaxNode>;
};

/** In a value, stands for the name of some file that a command such as `find` came upon. */
export const SOME_FILE = '\u2026';

/** In a value, stands for a number, a date, a commit id or the like, which leads to no other folder. */
export const PLAIN_WORD = '0';

/** The value of `$!`. It is how a shell names its latest background job. */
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

/** What holds where two ways through a command meet. */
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

/** `after` is `before` joined with more. Whatever has grown is given up as unknown, so that a loop's study ends. */
export function widen(before: ShellState, after: ShellState): ShellState {
  const unlessGrown = (old: Values, now: Values) => (old?.length === now?.length ? now : undefined);
  const variables = [...after.variables].map(
    ([name, values]) => [name, unlessGrown(before.variables.get(name), values)] as const,
  );
  return { ...after, folders: unlessGrown(before.folders, after.folders), variables: new Map(variables) };
}

/** `after` is `before` joined with more. */
export function hasGrown(before: ShellState, after: ShellState): boolean {
  return (
    before.folders?.length !== after.folders?.length ||
    [...after.variables].some(([name, values]) => before.variables.get(name)?.length !== values?.length)
  );
}
