/**
 * Works out what one part of a shell command reaches: the files that it names, and any other effect outside the
 * worktree.
 */
import path from 'node:path';
import { classifyArguments, type FileArg, familyOf, isKnownProgram } from './arguments.ts';
import { discardsEverywhere, keepsToWorktree, readGitCall } from './git-reach.ts';
import { linksUnder } from './globs.ts';
import { readCode, runsInput } from './inline-code.ts';
import { follow, followWord, isInWorktree, type Scope, statOf } from './paths.ts';
import { type OutsideEffect, reachOfProgram } from './program-reach.ts';
import type { Run, Setting } from './shell.ts';
import { union, type Values } from './shell-state.ts';
import { type Arg, oneOf } from './shell-words.ts';
import { programOf } from './wrappers.ts';

export type Target = {
  /** The file's real path, or undefined if that can't be known before the command runs. */
  file: string | undefined;
  use: 'read' | 'write' | 'any';
  /** The index of the word that names the file. A rule that spells the command out this far allows it. */
  index: number;
};

export type Reach = { targets: Target[]; effects: OutsideEffect[] };

/** The index for a target that no word of the command names, so that no rule for the command can allow it. */
const UNNAMED = Number.POSITIVE_INFINITY;

/** Whether a word names a device such as /dev/null, whose use reads or changes no file. */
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

/** These variables redirect git, tmux, muster or the shell itself, or make them run something. */
const REDIRECTING_VARIABLE =
  /^(GIT_(?!(AUTHOR|COMMITTER)_|TERMINAL_PROMPT$|OPTIONAL_LOCKS$|MERGE_AUTOEDIT$)|MUSTER_|TMUX|(CDPATH|BASH_ENV|PROMPT_COMMAND)$|npm_config_(global|location)$)/i;

/** The shell has inherited these variables, so an assignment to one reaches other programs even without `export`. */
const INHERITED_VARIABLE = /^(HOME|PATH|TMPDIR|XDG_\w+)$/;

const REGEX_LITERAL = /^\/[^/]*[$^|\\][^/]*\/[a-z]*$/;

/** What a relative path starts from. `folders` lists every folder that the shell may be in. */
type Origin = { scope: Scope; folders: Values };

export function resolve({ scope, folders }: Origin, word: string): (string | undefined)[] {
  if (isStream(word) || word === '') return [];
  return (folders ?? [undefined]).map((folder) => followWord(scope, folder && follow('/', folder), word));
}

/**
 * Whether a piece of a longer text should be treated as a path. The route `/api/users` and the import `../base/x.ts` in
 * a quoted source file should not, because they lead through a folder that doesn't exist. `/` alone is a separator.
 */
function mayBePath(origin: Origin, piece: string): boolean {
  if (piece.startsWith('/')) {
    const [, top] = piece.split('/');
    return Boolean(top) && statOf(`/${top}`) !== undefined;
  }
  if (piece.startsWith('~')) return /^~(\/|$)/.test(piece);
  const firstFolder = /^(?:\.\.\/)+[^/]+(?=\/)/.exec(piece)?.[0];
  return !firstFolder || resolve(origin, firstFolder).some((file) => file === undefined || statOf(file));
}

const resolvePieces = (origin: Origin, pieces: string[]) =>
  [...new Set(pieces)].filter((piece) => mayBePath(origin, piece)).flatMap((piece) => resolve(origin, piece));

/**
 * Finds the paths in one argument: the whole of it, an option's value, and any in a list, a `file:` address or a
 * sentence.
 */
function filesIn(origin: Origin, value: string): (string | undefined)[] {
  const text = value
    .replace(/\b(file:(\/\/(localhost)?)?|sqlite:\/\/\/|unix:\/\/)/gi, ' ')
    .replace(/\b[a-z][a-z0-9+]{0,20}:\/\/[^\s"']*/gi, ' ');
  const optionValue = /^(?:-[\w.-]+=|-[a-zA-Z]+(?=[/~.]))(.*)/s.exec(text)?.[1];
  const pieces = text.split(/[\s,:;=@"'`()<>|&]+/).filter((piece) => piece !== value && piece !== '~');
  const named = optionValue === undefined ? [value] : [value, optionValue];
  return [...named.flatMap((word) => resolve(origin, word)), ...resolvePieces(origin, pieces)];
}

/**
 * Whether a value names one of the system's or the worktree's interpreters. That is harmless: a command may be told
 * which shell to use, and a virtual environment links to the system's Python.
 */
function namesInterpreter(origin: Origin, value: string): boolean {
  const file = value.replace(/^-[\w-]+=/, '');
  if (!INTERPRETER_PATH.test(file) || /[\s,:=]/.test(file)) return false;
  return programFile(origin, file).every((target) => isInWorktree(origin.scope, target.file));
}

function targetsOf(origin: Origin, { values }: Arg, use: Target['use'], index: number): Target[] {
  const isPattern = (value: string) =>
    use === 'any' && REGEX_LITERAL.test(value) && !mayBePath(origin, value);
  const isExempt = (value: string) =>
    isPattern(value) || (use !== 'write' && namesInterpreter(origin, value));
  const files = values
    ? values.flatMap((value) => (isExempt(value) ? [] : filesIn(origin, value)))
    : [undefined];
  return [...new Set(files)].map((file) => ({ file, use, index }));
}

/**
 * `flag` is the index of the word that introduces the script, such as `-e`. A rule that spells the command out that far
 * allows the effects that can't be read from the script.
 */
function reachOfCode(origin: Origin, program: string, scripts: Values, index: number, flag: number): Reach {
  if (!scripts)
    return { targets: [], effects: [{ why: `the script for ${program} can't be told`, index: flag }] };
  const findings = scripts.map((script) => readCode(program, script));
  const paths = findings.flatMap((found) => found.paths);
  const files = /^g?sed$/.test(program)
    ? paths.flatMap((file) => resolve(origin, file))
    : resolvePieces(origin, paths);
  return {
    targets: files.map((file) => ({ file, use: 'any', index })),
    effects: findings.flatMap(({ doubt }) =>
      doubt ? [{ why: `the script for ${program} ${doubt}`, index: flag }] : [],
    ),
  };
}

function merge(reaches: Partial<Reach>[]): Reach {
  return {
    targets: reaches.flatMap(({ targets = [] }) => targets),
    effects: reaches.flatMap(({ effects = [] }) => effects),
  };
}

function reachOfArguments(origin: Origin, program: string, classified: FileArg[]): Reach {
  return merge(
    classified.map(({ arg, use, index }) =>
      use === 'code'
        ? reachOfCode(origin, program, arg.values, index, Math.max(1, index - 1))
        : { targets: targetsOf(origin, arg, use, index) },
    ),
  );
}

function reachOfGit(start: Origin, words: Arg[]): Reach {
  const { subcommand, folders, doubt } = readGitCall(words);
  const reach: Reach = { targets: [], effects: doubt ? [{ why: doubt, index: subcommand - 1 }] : [] };
  let origin = start;
  for (const { arg, index } of folders) {
    const reached = arg.values?.flatMap((value) => resolve(origin, value || '.')) ?? [undefined];
    reach.targets.push(...reached.map((file): Target => ({ file, use: 'any', index })));
    origin = {
      ...origin,
      folders: union(reached.map((folder) => (folder === undefined ? undefined : [folder]))),
    };
  }
  // Only a file counts. A folder's name, such as `docs`, may also be a branch's, and git would prefer the branch.
  const isFile = (name: string) => resolve(origin, name).every((file) => file && statOf(file)?.isFile());
  if (!keepsToWorktree(words.slice(subcommand), isFile)) {
    const why = `git ${words[subcommand]?.lead} may change what the worktree shares with your checkout`;
    reach.effects.push({ why, index: subcommand });
  }
  // The built-in agent may be given one folder of a checkout to work in.
  const isPartOfCheckout = !statOf(path.join(origin.scope.worktree, '.git'));
  if (isPartOfCheckout && discardsEverywhere(words.slice(subcommand)))
    reach.effects.push({ why: 'git may discard changes outside the work folder', index: subcommand });
  return merge([reach, reachOfArguments(origin, 'git', classifyArguments(words, subcommand))]);
}

/**
 * Lists a program that is named by its path as a target, unless it is in a system folder. Only its folder is resolved,
 * because the program itself may be a link to an interpreter elsewhere.
 */
function programFile(origin: Origin, file: string): Target[] {
  if (!file.includes('/') || SYSTEM_PROGRAMS.test(path.dirname(file))) return [];
  return resolve(origin, path.dirname(file)).map((folder) => ({
    file: folder && path.join(folder, path.basename(file)),
    use: 'any',
    index: 0,
  }));
}

/** A link's relative target starts from where the link is made, which need not be where `ln` runs. */
function linkTargets(origin: Origin, classified: FileArg[]): Target[] {
  const link = classified.find(({ use }) => use === 'write')?.arg.values ?? [];
  const parents = link.flatMap((name) => resolve(origin, name)).map((file) => file && path.dirname(file));
  const folders = parents
    .filter((folder) => folder !== undefined)
    .filter((folder) => isInWorktree(origin.scope, folder));
  return classified.flatMap(({ arg, use, index }) =>
    use === 'any' ? targetsOf({ ...origin, folders }, arg, use, index) : [],
  );
}

/** Lists the targets of the links that a command such as `grep -R` would follow. */
function followedLinks(origin: Origin, program: string, args: Arg[], classified: FileArg[]): Target[] {
  if (!args.some(({ lead }) => FOLLOWS_LINKS.get(program)?.test(lead))) return [];
  const operands = classified.filter(({ isOperand }) => isOperand).flatMap(({ arg }) => arg.values ?? []);
  const roots = (operands.length > 0 ? operands : ['.']).flatMap((operand) => resolve(origin, operand));
  const links = union(
    roots.map((root) => (root && isInWorktree(origin.scope, root) ? linksUnder(root) : [])),
  );
  return targetsOf(origin, oneOf(links), 'read', UNNAMED);
}

/** An interpreter with no script of its own runs its input, and a program that isn't known may take paths from it. */
function reachOfInput(
  origin: Origin,
  program: string,
  { input }: Run,
  classified: FileArg[],
): Partial<Reach> {
  const [first] = classified.filter(({ use, isOperand }) => use === 'code' || isOperand);
  if (runsInput(program) && (!first || /^(-|\/dev\/stdin)$/.test(first.arg.text ?? '')))
    return reachOfCode(origin, program, input, UNNAMED, first?.index ?? UNNAMED);
  if (isKnownProgram(program) || program === 'git' || !input) return {};
  if (program === 'apply_patch') return { targets: patchedFiles(origin, input) };
  const files = resolvePieces(
    origin,
    input.flatMap((text) => text.split(/[\s,;="'`()<>]+/)),
  );
  return { targets: files.map((file) => ({ file, use: 'any', index: UNNAMED })) };
}

/** Codex's `apply_patch` names each file in a heading. The rest of the patch is only text. */
function patchedFiles(origin: Origin, patches: readonly string[]): Target[] {
  const headings = patches.flatMap((patch) => [...patch.matchAll(/^\s*\*\*\* (?:\w+ File|Move to): (.+)/gm)]);
  const files = headings.flatMap(([, file = '']) => resolve(origin, file.trim()));
  return files.map((file) => ({ file, use: 'write', index: UNNAMED }));
}

export function reachOfRun(scope: Scope, run: Run): Reach {
  const { args, folders } = run;
  if (args.length === 0) return merge([]);
  const origin = { scope, folders };
  const program = familyOf(programOf(args[0]));
  const isChangingFolder = /^(cd|pushd)$/.test(program);
  const classified = program === 'git' ? [] : classifyArguments(args);
  // A command acts on its folder without naming it, and `cd` alone goes home.
  const here = isChangingFolder ? (args.every(({ lead }, n) => n === 0 || /^-./.test(lead)) ? '~' : '') : '.';
  const onlyReads = isChangingFolder || /^(ls|pwd|cat|head|tail|wc|grep|rg|find|echo)$/.test(program);
  const effects = reachOfProgram(args, run.hasVirtualEnv);
  return merge([
    { targets: programFile(origin, args[0]?.text ?? ''), effects: effects ? [effects] : [] },
    program === 'git' ? reachOfGit(origin, args) : reachOfArguments(origin, program, classified),
    { targets: program === 'ln' ? linkTargets(origin, classified) : [] },
    { targets: followedLinks(origin, program, args, classified) },
    reachOfInput(origin, program, run, classified),
    {
      targets: resolve(origin, here).map((file) => ({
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
      effects: [{ why: `setting ${name} may lead it outside the worktree`, index: UNNAMED }],
    };
  // A shell variable that is not exported, and whose value is unknown, is judged where it is used.
  if (!value.values && !isExported && !INHERITED_VARIABLE.test(name)) return merge([]);
  const values = name === 'PATH' ? value.values?.flatMap((list) => list.split(':')) : value.values;
  const targets = targetsOf({ scope, folders }, { ...value, values }, 'any', UNNAMED);
  return {
    targets: targets.filter(({ file }) => name !== 'PATH' || !SYSTEM_PROGRAMS.test(file ?? '')),
    effects: [],
  };
}
