/** What one part of a shell command reaches: the files that it names, and whatever else lies outside the worktree. */
import path from 'node:path';
import { familyOf, isKnownProgram, type Sorted, sortArguments } from './arguments.ts';
import { discardsEverywhere, keepsToWorktree, readGitCall } from './git-reach.ts';
import { linksUnder } from './globs.ts';
import { readCode, runsInput } from './inline-code.ts';
import { follow, followWord, isInWorktree, type Scope, statOf } from './paths.ts';
import { type Beyond, reachOfProgram } from './program-reach.ts';
import type { Run, Setting } from './shell.ts';
import { union, type Values } from './shell-state.ts';
import { type Arg, oneOf } from './shell-words.ts';
import { programOf } from './wrappers.ts';

export type Target = {
  /** Its real path. Undefined where that can't be told. */
  file: string | undefined;
  use: 'read' | 'write' | 'any';
  /** The word that names it. A rule that spells the command out this far allows it. */
  index: number;
};

export type Reach = { targets: Target[]; beyond: Beyond[] };

/** The index of what no word of a command names, so that no rule for the command allows it. */
export const UNNAMED = Number.POSITIVE_INFINITY;

/** Using one of these reads or changes no file. */
export const isStream = (word: string | undefined) =>
  /^\/dev\/(null|zero|u?random|std(in|out|err)|fd\/\d+)$/.test(word ?? '');

const SYSTEM_PROGRAMS = /^(\/usr(\/local)?|\/opt\/homebrew)?\/s?bin$/;

/** The flags with which a command that goes through a folder follows the links that it meets there. */
const FOLLOWS_LINKS = new Map([
  ['grep', /^(-[a-zA-Z]*R|--dereference-recursive)/],
  ['rg', /^(-[a-zA-Z]*L|--follow)/],
  ['fd', /^(-[a-zA-Z]*L|--follow)/],
  ['find', /^(-L|-follow)$/],
  ['cp', /^(-[a-zA-Z]*L|--dereference)/],
  ['rsync', /^(-[a-zA-Z]*L|--copy-links)/],
  ['tar', /^(-[a-zA-Z]*h|--dereference)/],
  ['zip', /^-[a-zA-Z]*r/],
]);

const INTERPRETER_PATH = /\/bin\/(python[\d.]*|node|(ba|da|z)?sh|env)$/;

/** The variables that send git, tmux, muster or the shell itself elsewhere, or make them run something. */
const REDIRECTING_VARIABLE =
  /^(GIT_(?!(AUTHOR|COMMITTER)_|TERMINAL_PROMPT$|OPTIONAL_LOCKS$|MERGE_AUTOEDIT$)|MUSTER_|TMUX|(CDPATH|BASH_ENV|PROMPT_COMMAND)$|npm_config_(global|location)$)/i;

/** A plain assignment to one of these reaches other programs, because the shell has inherited it. */
const INHERITED_VARIABLE = /^(HOME|PATH|TMPDIR|XDG_\w+)$/;

const REGEX_LITERAL = /^\/[^/]*[$^|\\][^/]*\/[a-z]*$/;

type Place = { scope: Scope; folders: Values };

export function resolve({ scope, folders }: Place, word: string): (string | undefined)[] {
  if (isStream(word) || word === '') return [];
  return (folders ?? [undefined]).map((folder) => followWord(scope, folder && follow('/', folder), word));
}

/**
 * Whether a piece of a longer text is more than a look-alike of a path. The route `/api/users` and the import
 * `../base/x.ts` in a quoted source file lead through a folder that doesn't exist, and `/` alone is a separator.
 */
function mayBePath(place: Place, piece: string): boolean {
  if (piece.startsWith('/')) {
    const [, top] = piece.split('/');
    return Boolean(top) && statOf(`/${top}`) !== undefined;
  }
  if (piece.startsWith('~')) return /^~(\/|$)/.test(piece);
  const firstFolder = /^(?:\.\.\/)+[^/]+(?=\/)/.exec(piece)?.[0];
  return !firstFolder || resolve(place, firstFolder).some((file) => file === undefined || statOf(file));
}

const resolvePieces = (place: Place, pieces: string[]) =>
  [...new Set(pieces)].filter((piece) => mayBePath(place, piece)).flatMap((piece) => resolve(place, piece));

/** The paths in one argument: all of it, an option's value, and those in a list, a `file:` address or a sentence. */
function filesIn(place: Place, value: string): (string | undefined)[] {
  const text = value
    .replace(/\b(file:(\/\/(localhost)?)?|sqlite:\/\/\/|unix:\/\/)/gi, ' ')
    .replace(/\b[a-z][a-z0-9+]{0,20}:\/\/[^\s"']*/gi, ' ');
  const optionValue = /^(?:-[\w.-]+=|-[a-zA-Z]+(?=[/~.]))(.*)/s.exec(text)?.[1];
  const pieces = text.split(/[\s,:;=@"'`()<>|&]+/).filter((piece) => piece !== value && piece !== '~');
  const named = optionValue === undefined ? [value] : [value, optionValue];
  return [...named.flatMap((word) => resolve(place, word)), ...resolvePieces(place, pieces)];
}

/** A command may be told which of the system's shells to use, and a virtual environment links to its interpreter. */
function namesInterpreter(place: Place, value: string): boolean {
  const file = value.replace(/^-[\w-]+=/, '');
  if (!INTERPRETER_PATH.test(file) || /[\s,:=]/.test(file)) return false;
  return programFile(place, file).every((target) => isInWorktree(place.scope, target.file));
}

function targetsOf(place: Place, { values }: Arg, use: Target['use'], index: number): Target[] {
  const isPattern = (value: string) => use === 'any' && REGEX_LITERAL.test(value) && !mayBePath(place, value);
  const isExempt = (value: string) => isPattern(value) || (use !== 'write' && namesInterpreter(place, value));
  const files = values
    ? values.flatMap((value) => (isExempt(value) ? [] : filesIn(place, value)))
    : [undefined];
  return [...new Set(files)].map((file) => ({ file, use, index }));
}

/** `flag` is the word that brings a script in, such as `-e`. A rule that names it allows what can't be told of the script. */
function reachOfCode(place: Place, program: string, scripts: Values, index: number, flag: number): Reach {
  if (!scripts)
    return { targets: [], beyond: [{ why: `the script for ${program} can't be told`, index: flag }] };
  const readings = scripts.map((script) => readCode(program, script));
  const paths = readings.flatMap((reading) => reading.paths);
  const files = /^g?sed$/.test(program)
    ? paths.flatMap((file) => resolve(place, file))
    : resolvePieces(place, paths);
  return {
    targets: files.map((file) => ({ file, use: 'any', index })),
    beyond: readings.flatMap(({ doubt }) =>
      doubt ? [{ why: `the script for ${program} ${doubt}`, index: flag }] : [],
    ),
  };
}

function merge(reaches: Partial<Reach>[]): Reach {
  return {
    targets: reaches.flatMap(({ targets = [] }) => targets),
    beyond: reaches.flatMap(({ beyond = [] }) => beyond),
  };
}

function reachOfArguments(place: Place, program: string, sorted: Sorted[]): Reach {
  return merge(
    sorted.map(({ arg, use, index }) =>
      use === 'code'
        ? reachOfCode(place, program, arg.values, index, Math.max(1, index - 1))
        : { targets: targetsOf(place, arg, use, index) },
    ),
  );
}

function reachOfGit(start: Place, words: Arg[]): Reach {
  const { subcommand, folders, doubt } = readGitCall(words);
  const reach: Reach = { targets: [], beyond: doubt ? [{ why: doubt, index: subcommand - 1 }] : [] };
  let place = start;
  for (const { arg, index } of folders) {
    const reached = arg.values?.flatMap((value) => resolve(place, value || '.')) ?? [undefined];
    reach.targets.push(...reached.map((file): Target => ({ file, use: 'any', index })));
    place = {
      ...place,
      folders: union(reached.map((folder) => (folder === undefined ? undefined : [folder]))),
    };
  }
  // A folder's name, such as `docs`, may well be a branch's too, and git would take it for that.
  const isFile = (name: string) => resolve(place, name).every((file) => file && statOf(file)?.isFile());
  if (!keepsToWorktree(words.slice(subcommand), isFile)) {
    const why = `git ${words[subcommand]?.lead} may change what the worktree shares with your checkout`;
    reach.beyond.push({ why, index: subcommand });
  }
  // The built-in agent may be given one folder of a checkout to work in.
  const isPartOfCheckout = !statOf(path.join(place.scope.worktree, '.git'));
  if (isPartOfCheckout && discardsEverywhere(words.slice(subcommand)))
    reach.beyond.push({ why: 'git may discard changes outside the work folder', index: subcommand });
  return merge([reach, reachOfArguments(place, 'git', sortArguments(words, subcommand))]);
}

/** A program that is named by its path must be the worktree's or the system's. It may be a link to elsewhere. */
function programFile(place: Place, file: string): Target[] {
  if (!file.includes('/') || SYSTEM_PROGRAMS.test(path.dirname(file))) return [];
  return resolve(place, path.dirname(file)).map((folder) => ({
    file: folder && path.join(folder, path.basename(file)),
    use: 'any',
    index: 0,
  }));
}

/** A link's relative target starts from where the link is made, which need not be where `ln` runs. */
function linkTargets(place: Place, sorted: Sorted[]): Target[] {
  const link = sorted.find(({ use }) => use === 'write')?.arg.values ?? [];
  const parents = link.flatMap((name) => resolve(place, name)).map((file) => file && path.dirname(file));
  const folders = parents
    .filter((folder) => folder !== undefined)
    .filter((folder) => isInWorktree(place.scope, folder));
  return sorted.flatMap(({ arg, use, index }) =>
    use === 'any' ? targetsOf({ ...place, folders }, arg, use, index) : [],
  );
}

/** Where the links lead that a command such as `grep -R` would follow. */
function followedLinks(place: Place, program: string, args: Arg[], sorted: Sorted[]): Target[] {
  if (!args.some(({ lead }) => FOLLOWS_LINKS.get(program)?.test(lead))) return [];
  const operands = sorted.filter(({ isOperand }) => isOperand).flatMap(({ arg }) => arg.values ?? []);
  const roots = (operands.length > 0 ? operands : ['.']).flatMap((operand) => resolve(place, operand));
  const links = union(roots.map((root) => (root && isInWorktree(place.scope, root) ? linksUnder(root) : [])));
  return targetsOf(place, oneOf(links), 'read', UNNAMED);
}

/** An interpreter with no script of its own runs its input, and a program that isn't known may take paths from it. */
function reachOfInput(place: Place, program: string, { input }: Run, sorted: Sorted[]): Partial<Reach> {
  const [first] = sorted.filter(({ use, isOperand }) => use === 'code' || isOperand);
  if (runsInput(program) && (!first || /^(-|\/dev\/stdin)$/.test(first.arg.text ?? '')))
    return reachOfCode(place, program, input, UNNAMED, first?.index ?? UNNAMED);
  if (isKnownProgram(program) || program === 'git' || !input) return {};
  if (program === 'apply_patch') return { targets: patchedFiles(place, input) };
  const files = resolvePieces(
    place,
    input.flatMap((text) => text.split(/[\s,;="'`()<>]+/)),
  );
  return { targets: files.map((file) => ({ file, use: 'any', index: UNNAMED })) };
}

/** Codex's `apply_patch` names each file in a heading. The rest of the patch is only text. */
function patchedFiles(place: Place, patches: readonly string[]): Target[] {
  const headings = patches.flatMap((patch) => [...patch.matchAll(/^\s*\*\*\* (?:\w+ File|Move to): (.+)/gm)]);
  const files = headings.flatMap(([, file = '']) => resolve(place, file.trim()));
  return files.map((file) => ({ file, use: 'write', index: UNNAMED }));
}

export function reachOfRun(scope: Scope, run: Run): Reach {
  const { args, folders } = run;
  if (args.length === 0) return merge([]);
  const place = { scope, folders };
  const program = familyOf(programOf(args[0]));
  const isChangingFolder = /^(cd|pushd)$/.test(program);
  const sorted = program === 'git' ? [] : sortArguments(args);
  // A command acts on its folder without naming it, and `cd` alone goes home.
  const here = isChangingFolder ? (args.every(({ lead }, n) => n === 0 || /^-./.test(lead)) ? '~' : '') : '.';
  const onlyReads = isChangingFolder || /^(ls|pwd|cat|head|tail|wc|grep|rg|find|echo)$/.test(program);
  const beyond = reachOfProgram(args, run.hasVirtualEnv);
  return merge([
    { targets: programFile(place, args[0]?.text ?? ''), beyond: beyond ? [beyond] : [] },
    program === 'git' ? reachOfGit(place, args) : reachOfArguments(place, program, sorted),
    { targets: program === 'ln' ? linkTargets(place, sorted) : [] },
    { targets: followedLinks(place, program, args, sorted) },
    reachOfInput(place, program, run, sorted),
    {
      targets: resolve(place, here).map((file) => ({
        file,
        use: onlyReads ? 'read' : 'any',
        index: UNNAMED,
      })),
    },
  ]);
}

export function reachOfSetting(scope: Scope, { name, value, folders, isExported }: Setting): Reach {
  if (REDIRECTING_VARIABLE.test(name) && (isExported || name === name.toUpperCase()))
    return {
      targets: [],
      beyond: [{ why: `setting ${name} may lead it outside the worktree`, index: UNNAMED }],
    };
  // A variable that only the shell has is judged where it is used.
  if (!value.values && !isExported && !INHERITED_VARIABLE.test(name)) return merge([]);
  const values = name === 'PATH' ? value.values?.flatMap((list) => list.split(':')) : value.values;
  const targets = targetsOf({ scope, folders }, { ...value, values }, 'any', UNNAMED);
  return {
    targets: targets.filter(({ file }) => name !== 'PATH' || !SYSTEM_PROGRAMS.test(file ?? '')),
    beyond: [],
  };
}
