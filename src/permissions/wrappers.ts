/** Recognises the commands that run other commands, and extracts what each would run. */

import path from 'node:path';
import { foldName } from './match.ts';
import { SOME_FILE, union, type Values } from './shell-state.ts';
import { type Arg, literal, oneOf, splitFields } from './shell-words.ts';

type Wrapped = {
  /** The command's words without those that it passes on. */
  own: Arg[];
  commands: Arg[][];
  /** The scripts that the wrapper gives to a new shell. */
  scripts: Arg[];
  /** The `NAME=value` words that the wrapper sets for the commands that it runs. */
  assignments: Arg[];
  /** Whether a rule that allows the wrapper also allows what it runs, as a rule for `npx` covers `npx tsc`. */
  isImplied?: boolean;
  unreadable?: string;
};

const withFlags = (table: Record<string, string>) =>
  new Map(Object.entries(table).map(([name, flags]) => [name, flags.split(' ')]));

/** The commands that run their arguments as another command, each with those of its own flags that take a value. */
const WRAPPERS = withFlags({
  builtin: '',
  busybox: '',
  command: '',
  doas: '-u -C',
  env: '-u --unset',
  exec: '-a',
  ionice: '-c -n',
  nice: '-n',
  nohup: '',
  setsid: '',
  stdbuf: '-i -o -e',
  sudo: '-u -g -p -C -U',
  time: '-f -o',
  timeout: '-s -k --signal --kill-after',
  xargs: '-I -n -P -L -d -a -E -s',
});

/** The runners with which a project starts its own programs, in the same form as WRAPPERS. */
const RUNNERS = withFlags({
  'bun x': '',
  'bundle exec': '',
  bunx: '-p --package',
  'cross-env': '',
  'git bisect run': '',
  gtimeout: '-s -k',
  'npm exec': '-p --package -w --workspace',
  'npm x': '-p --package -w --workspace',
  npx: '-p --package -w --workspace',
  'pipenv run': '',
  'pnpm dlx': '--package',
  'pnpm exec': '',
  pnpx: '--package',
  'poetry run': '',
  'python -m': '',
  'python3 -m': '',
  'uv run': '-p --python --with --extra --group --package --project --directory --env-file',
  uvx: '-p --python --with --from',
  'xvfb-run': '-s -n',
  'yarn dlx': '-p --package',
  'yarn exec': '',
});

/** These give each of their operands to a shell. */
const SCRIPT_RUNNERS = new Set(['concurrently', 'hyperfine']);

export const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh']);

/** The name of the program that a word runs, without its folder, case or version: `Muster@latest` runs `muster`. */
export const programOf = (file: Arg | undefined) =>
  foldName(path.basename(file?.text ?? '')).replace(/(?<=.)@.*/s, '');

const nothing = (own: Arg[]): Wrapped => ({ own, commands: [], scripts: [], assignments: [] });

function throughShell(words: Arg[]): Wrapped {
  const args = words.slice(1).map(({ text }) => text);
  const flags = args.findIndex((arg) => arg === undefined || !/^[-+]/.test(arg));
  const options = flags < 0 ? args : args.slice(0, flags);
  if (!args.some((arg) => /^-[a-z]*c[a-z]*$/.test(arg ?? ''))) {
    const readsInput =
      flags < 0 ||
      options.some((arg) => /^-[a-z]*s/.test(arg ?? '')) ||
      /^\/(dev|proc)\//.test(args[flags] ?? '/dev/');
    return readsInput
      ? { ...nothing(words), unreadable: 'a shell reads its commands from elsewhere' }
      : nothing(words);
  }
  const script =
    flags >= 0 && options.every((arg) => /^-[celuxv]+$/.test(arg ?? '')) ? words[flags + 1] : undefined;
  return { ...nothing(words.slice(0, flags + 1)), scripts: [script ?? oneOf(undefined)] };
}

/** Substitutes each of `values` for `mark`, as `find -exec` and `xargs -I` do for `{}`. */
function substitute(words: Arg[], mark: string, values: Values): Arg[] {
  return words.map((word) => {
    if (!word.values?.some((value) => value.includes(mark))) return word;
    const filled = union(
      word.values.map((value) => values?.map((each) => value.replaceAll(mark, () => each))),
    );
    return word.text === mark ? oneOf(filled) : { ...word, values: filled };
  });
}

function withInput(own: Arg[], inner: Arg[], input: Values): Arg[] {
  const flags = own.map(({ text }) => text ?? '');
  const items = flags.some((flag) => /^(-a|--arg-file)/.test(flag)) ? undefined : splitFields(input);
  const at = flags.findIndex((flag) => /^(-I|-i|--replace)/.test(flag));
  if (at < 0) return [...inner, oneOf(items)];
  const mark = flags[at] === '-I' ? flags[at + 1] : flags[at]?.replace(/^(-I|-i|--replace=?)/, '');
  return substitute(inner, mark || '{}', items);
}

function throughWrapper(words: Arg[], from: number, valued: string[], input: Values): Wrapped {
  const name = programOf(words[0]);
  if (name === 'command' && /^-[vV]$/.test(words[1]?.text ?? '')) return nothing(words.slice(0, 1));
  let start = from;
  for (let word = words[start]; word && /^(-|\w+=|[\d.]+[smhd]?$)/.test(word.lead); word = words[start]) {
    if (word.text === undefined && word.isMany && !word.values) break;
    if (name === 'env' && /^(-[a-z]*[SC]|--(split|chdir))/.test(word.lead))
      return { ...nothing(words), unreadable: `env ${word.lead} changes what runs` };
    if (/^np[mx]$/.test(name) && /^(-c|--call)$/.test(word.lead))
      return { ...nothing(words.slice(0, start)), scripts: words.slice(start + 1, start + 2) };
    start += valued.includes(word.lead) ? 2 : 1;
  }
  const own = words.slice(0, start);
  const inner = words.slice(start);
  return {
    own,
    commands: inner.length === 0 ? [] : [name === 'xargs' ? withInput(own, inner, input) : inner],
    scripts: [],
    assignments: own.filter(({ lead }) => /^\w+=/.test(lead)),
  };
}

/** The paths that a `find` command may list. */
export function foundBy([, ...args]: Arg[]): Values {
  const firstTest = args.findIndex(({ lead }) => /^(-[a-z]|[(!])/.test(lead));
  const given = (firstTest < 0 ? args : args.slice(0, firstTest)).filter(
    ({ lead }) => !/^-[EHLP]$/.test(lead),
  );
  const roots = given.length > 0 ? union(given.map(({ values }) => values)) : ['.'];
  return roots?.flatMap((root) => [root, `${root}/${SOME_FILE}`]);
}

function throughFind(words: Arg[]): Wrapped {
  const found = foundBy(words);
  const wrapped = nothing([]);
  let inner: Arg[] | undefined;
  for (const word of [...words, literal(';')]) {
    if (inner && word.text !== ';' && word.text !== '+') inner.push(word);
    else if (inner) {
      if (inner.length > 0) wrapped.commands.push(substitute(inner, '{}', found));
      inner = undefined;
    } else if (/^-(exec|execdir|ok|okdir)$/.test(word.text ?? '')) inner = [];
    else if (word.text === '-delete') wrapped.commands.push([literal('rm'), oneOf(found)]);
    else wrapped.own.push(word);
  }
  return wrapped;
}

/** Returns undefined for a command that runs no other. `input` is what the command may get on standard input. */
export function unwrap(words: Arg[], input: Values): Wrapped | undefined {
  const name = programOf(words[0]);
  const valued = WRAPPERS.get(name);
  if (valued) return throughWrapper(words, 1, valued, input);
  if (name === 'find') return throughFind(words);
  if (SHELLS.has(name)) return throughShell(words);
  if (SCRIPT_RUNNERS.has(name)) {
    const isScript = (word: Arg, n: number) => n > 0 && !word.lead.startsWith('-');
    const own = words.filter((word, n) => !isScript(word, n));
    return { ...nothing(own), scripts: words.filter(isScript), isImplied: true };
  }
  for (const length of [1, 2, 3]) {
    const flags = RUNNERS.get([name, ...words.slice(1, length).map(({ text }) => text)].join(' '));
    if (flags) return { ...throughWrapper(words, length, flags, input), isImplied: true };
  }
  return undefined;
}
