/**
 * Predicts what well-known commands may print. That makes `git ls-files | xargs wc` and `cd "$(git rev-parse
 * --show-toplevel)"` known to stay in the worktree, whereas an unknown command could print any path.
 */
import path from 'node:path';
import { classifyArguments } from './arguments.ts';
import type { Scope } from './paths.ts';
import { PLAIN_WORD, type ShellState, SOME_FILE, union, type Values } from './shell-state.ts';
import type { Arg } from './shell-words.ts';
import { foundBy, programOf } from './wrappers.ts';

const SILENT = /^(cd|true|false|:|test|\[)$/;
const PRINTS_PLAIN_WORDS = /^(nproc|seq|date|wc|whoami|id|uname|hostname|uuidgen|expr|getconf)$/;
const GIT_PRINTS_REVISIONS = /^(merge-base|rev-list|describe|symbolic-ref|write-tree)$/;
const PASSES_LINES_ON = /^(sort|uniq|head|tail|tac|cat|[ef]?grep|rg)$/;

type Printer = { words: Arg[]; input: Values; state: ShellState; scope: Scope | undefined };

function printedByGit({ words, scope }: Printer): Values {
  const [, command = '', ...args] = words.map(({ text }) => text ?? '');
  if (command === 'rev-parse') {
    if (args.includes('--show-toplevel')) return scope && [scope.worktree];
    return args.every((arg) => /^([^-]|--(short|verify|abbrev-ref|quiet)|-q)/.test(arg))
      ? [PLAIN_WORD]
      : undefined;
  }
  if (GIT_PRINTS_REVISIONS.test(command) || args.includes('--show-current')) return [PLAIN_WORD];
  const listsFiles =
    command === 'ls-files' ||
    (/^diff/.test(command) && args.includes('--name-only')) ||
    (command === 'grep' && args.includes('-l'));
  return listsFiles ? [SOME_FILE] : undefined;
}

/** The lines that a command may print. */
export function outputOf(printer: Printer): Values {
  const { words, input, state } = printer;
  const name = programOf(words[0]);
  const hasFlag = (flag: RegExp) => words.slice(1).some(({ lead }) => flag.test(lead));
  if (SILENT.test(name)) return [];
  if (name === 'pwd') return state.folders;
  if (name === 'git') return printedByGit(printer);
  if (name === 'mktemp') return hasFlag(/^(?!-[dq]+$)/) ? undefined : [`/tmp/tmp.${PLAIN_WORD}`];
  if (PRINTS_PLAIN_WORDS.test(name)) return [PLAIN_WORD];
  if (name === 'echo') return hasFlag(/\\/) ? undefined : union(words.slice(1).map(({ values }) => values));
  if (name === 'basename')
    return words[1]?.lead.startsWith('-')
      ? undefined
      : words[1]?.values?.map((value) => path.basename(value) || '/');
  if (name === 'dirname') return words[1]?.values?.map((value) => path.dirname(value));
  if (name === 'find') return hasFlag(/^-(exec|ok|printf|ls)/) ? undefined : foundBy(words);
  const files = union(
    classifyArguments(words).flatMap(({ arg, isOperand }) => (isOperand ? [arg.values] : [])),
  );
  const listsFiles =
    /^(ls|fd)$/.test(name) || (/^([ef]?grep|rg)$/.test(name) && hasFlag(/^(-[a-zA-Z]*l|--files)/));
  if (listsFiles) {
    // With -a, ls prints `..`, and with -l, where links lead.
    if (name === 'ls' && hasFlag(/^-[a-zA-Z]*[al]/)) return undefined;
    return files && [SOME_FILE, ...files.flatMap((file) => [file, `${file}/${SOME_FILE}`])];
  }
  // With nothing piped to them, rg and grep -r search files.
  const isFilter = PASSES_LINES_ON.test(name) && files?.length === 0 && !hasFlag(/^-[a-zA-Z]*[orR]/);
  return (isFilter || (name === 'sort' && files?.length === 0)) && input?.length ? input : undefined;
}
