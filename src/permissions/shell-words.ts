/** Works out what a word of a shell command may expand to, without running anything. */
import type { ParameterExpansionPart, SyntaxNode, WordPart } from 'unbash';
import { expandGlob } from './globs.ts';
import { expandHome, type Scope } from './paths.ts';
import {
  MAX_VALUES,
  OWN_JOB,
  PLAIN_WORD,
  type ShellState,
  SOME_FILE,
  union,
  type Values,
} from './shell-state.ts';

/** One word of a command. */
export type Arg = {
  /** The word as it is written. Undefined if a part of it is only known when the command runs, as in `$FILE`. */
  text: string | undefined;
  /** The text before the first part that is not yet known, such as `--out=` in `--out="$FILE"`. */
  lead: string;
  values: Values;
  /** Whether the shell may expand the word into several arguments. */
  isMany: boolean;
  isGlob: boolean;
};

export const literal = (text: string): Arg => ({
  text,
  lead: text,
  values: [text],
  isMany: false,
  isGlob: false,
});

export const oneOf = (values: Values): Arg => ({ ...literal(''), text: undefined, values, isMany: true });

type Expansion = {
  scope: Scope | undefined;
  state: ShellState;
  /** What each command substitution may print. */
  outputs: ReadonlyMap<SyntaxNode, Values>;
};

const MAX_EXPANDED_CHARS = 300_000;
const FIXED_PARTS = new Set(['Literal', 'SingleQuoted', 'AnsiCQuoted', 'Glob']);
const SPLIT_PARTS = new Set(['SimpleExpansion', 'ParameterExpansion', 'CommandExpansion']);

/** These inherited or special variables never hold a path to the user's own files. */
const PLAIN_VARIABLES = /^([$?#]|PORT(_\w+)?|PATH|RANDOM|SECONDS|PIPESTATUS|E?UID|USER|MUSTER_AGENT)$/;

export function startingState(scope: Scope | undefined, folders: Values): ShellState {
  const known = scope ? { HOME: [scope.home], MUSTER_WORKTREE: [scope.worktree] } : {};
  return { folders, variables: new Map(Object.entries(known)), functions: new Map() };
}

function variable({ variables, folders }: ShellState, name: string): Values {
  if (variables.has(name)) return variables.get(name);
  if (name === 'PWD') return folders;
  if (name === '!') return [OWN_JOB];
  return PLAIN_VARIABLES.test(name) ? [PLAIN_WORD] : undefined;
}

function parameter({ parameter: name, prefix, operation }: ParameterExpansionPart, at: Expansion): Values {
  if (prefix) return prefix === '#' ? [PLAIN_WORD] : undefined;
  const values = variable(at.state, name);
  if (!operation) return values;
  if (operation.type === 'Default' && !operation.operator.includes('='))
    return union([values, expandWord(operation.operand, at, false).values]);
  const suffix = operation.type === 'Remove' && operation.operator === '%' ? operation.operand.value : '';
  if (suffix === '.*') return values?.map((value) => value.replace(/\.[^.]*$/, ''));
  if (!/^[\w.-]+$/.test(suffix)) return undefined;
  return values?.map((value) => (value.endsWith(suffix) ? value.slice(0, -suffix.length) : value));
}

function alternatives(braces: string): Values {
  const inside = braces.slice(1, -1);
  if (/^\d+\.\.\d+(\.\.\d+)?$/.test(inside)) return [PLAIN_WORD];
  return inside.includes(',') && !/[{}$`'"\\*?[]/.test(inside) ? inside.split(',') : undefined;
}

function valuesOf(part: WordPart, at: Expansion): Values {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
    case 'Glob':
      return [part.value];
    case 'SimpleExpansion':
      return variable(at.state, part.text.slice(1));
    case 'ParameterExpansion':
      return parameter(part, at);
    case 'CommandExpansion': {
      const printed = at.outputs.get(part);
      // A search may find nothing, and `$(find ...)/src` is then `/src`.
      const mayBeEmpty = printed?.length === 0 || printed?.some((line) => line.includes(SOME_FILE));
      return mayBeEmpty ? union([printed, ['']]) : printed;
    }
    case 'ArithmeticExpansion':
      return [PLAIN_WORD];
    case 'ProcessSubstitution':
      return ['/dev/fd/63'];
    case 'BraceExpansion':
      return alternatives(part.text);
    default:
      return undefined;
  }
}

function concatenate(heads: Values, tails: Values): Values {
  if (!heads || !tails || heads.length * tails.length > MAX_VALUES) return undefined;
  const size = (texts: readonly string[]) => texts.reduce((sum, text) => sum + text.length, 0);
  if (size(heads) * tails.length + size(tails) * heads.length > MAX_EXPANDED_CHARS) return undefined;
  return heads.flatMap((head) => tails.map((tail) => head + tail));
}

export const splitFields = (values: Values) => values?.flatMap((value) => value.split(/\s+/)).filter(Boolean);

function withMatches(values: Values, { scope, state }: Expansion): Values {
  if (!scope || !values || !state.folders) return undefined;
  const { folders } = state;
  const expanded = values.map((value) => {
    if (!/[*?[]/.test(value)) return [value];
    const matches = union(folders.map((folder) => expandGlob(folder, expandHome(scope, value))));
    // The glob itself is kept as a value, to stand for files that an earlier part of the command may create.
    return union([matches, [value]]);
  });
  return union(expanded);
}

type Expandable = { value: string; parts?: readonly WordPart[] | undefined };

/** `splits` is false where the shell keeps a word whole, as in an assignment or a here-document. */
export function expandWord({ value, parts }: Expandable, at: Expansion, splits = true): Arg {
  if (!parts) return literal(value);
  const flat = parts.flatMap((part): readonly WordPart[] =>
    part.type === 'DoubleQuoted' ? part.parts : [part],
  );
  const firstOpen = flat.findIndex(({ type }) => !FIXED_PARTS.has(type));
  const fixed = firstOpen < 0 ? flat : flat.slice(0, firstOpen);
  const isSplit = splits && parts.some(({ type }) => SPLIT_PARTS.has(type));
  const isGlob = splits && parts.some(({ type }) => type === 'Glob');
  let values = flat.reduce<Values>((heads, part) => concatenate(heads, valuesOf(part, at)), ['']);
  if (isSplit) values = at.state.variables.has('IFS') ? undefined : splitFields(values);
  if (isSplit || isGlob) values = withMatches(values, at);
  return {
    text: firstOpen < 0 ? value : undefined,
    lead: fixed.flatMap((part) => valuesOf(part, at) ?? []).join(''),
    values,
    isMany: isSplit || isGlob || parts.some(({ type }) => type === 'BraceExpansion'),
    isGlob,
  };
}
