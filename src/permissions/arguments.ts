/**
 * Tells which of a command's arguments may be paths. Every argument may be, unless it is known here to be text, such as
 * grep's pattern or a commit message. So a mistake or a gap in these tables makes muster ask, and lets nothing through.
 */
import type { Arg } from './shell-words.ts';
import { programOf } from './wrappers.ts';

/** `any` is a path that a command may read or write. `code` is a script that is given on the command line. */
type Use = 'read' | 'write' | 'any' | 'code';

/** An argument that may be a path or a script, with what the command does to it. */
export type FileArg = {
  arg: Arg;
  /** The argument's index among the command's words. */
  index: number;
  use: Use;
  isOperand: boolean;
};

type Syntax = {
  /** What the command does with its operands. The default is `any`. */
  operands?: Use | 'text';
  /** The first operand has this use instead, unless a flag that matches `unless` supplies the pattern or script. */
  first?: { use: 'text' | 'code'; unless?: RegExp };
  /**
   * The next four fields list flags, separated by spaces, whose value is text, a script, or a file to read or write.
   */
  text?: string;
  code?: string;
  read?: string;
  write?: string;
  /** Whether a word that starts with one dash is a single flag, and never a group of one-letter flags. */
  hasLongFlags?: boolean;
};

const COMMON_TEXT_FLAGS =
  '--message --grep --exclude --exclude-dir --ignore-pattern --testNamePattern --test-name-pattern';

const GIVES_PATTERN = /^(-[a-zA-Z]*[ef]|--(regexp|expression|file|files|from-file|type-list)(=|$))/;

const GIT_LOG_TEXT = '-S -G -L -n --author --format --pretty --since --until --date --word-diff-regex';

const SYNTAXES: [programs: string, syntax: Syntax][] = [
  [
    'echo printf tr seq sleep true false : expr basename dirname exit return break continue shift wait set unset read ' +
      'export local declare readonly typeset let type which printenv kill jobs',
    { operands: 'text' },
  ],
  [
    'cat tac nl wc ls stat file du df diff cmp comm od hexdump strings realpath readlink cd pushd md5sum shasum ' +
      'sha1sum sha256sum column',
    { operands: 'read' },
  ],
  ['rm rmdir unlink shred truncate rimraf trash mv tee touch mkdir chmod chown chgrp', { operands: 'write' }],
  ['cp install', { operands: 'read', write: '-t --target-directory' }],
  ['ln', { write: '-t --target-directory' }],
  ['head tail', { operands: 'read', text: '-n -c --lines --bytes' }],
  ['cut paste', { operands: 'read', text: '-d -f -c -b --delimiter --output-delimiter' }],
  ['sort', { operands: 'read', text: '-t -k --field-separator', write: '-o --output' }],
  ['tree', { operands: 'read', text: '-I -P -L', write: '-o' }],
  ['date', { operands: 'text', text: '-d --date', read: '-f -r --file --reference' }],
  [
    'grep egrep fgrep',
    {
      operands: 'read',
      first: { use: 'text', unless: GIVES_PATTERN },
      text: '-e -A -B -C -m --regexp --include',
      read: '-f --file',
    },
  ],
  [
    'rg',
    {
      operands: 'read',
      first: { use: 'text', unless: GIVES_PATTERN },
      text: '-e -A -B -C -m -M -g -t -T -r --regexp --glob --iglob --type --type-not --replace --context --max-count',
      read: '-f --file --ignore-file',
    },
  ],
  ['fd', { first: { use: 'text' }, text: '-e -t -d -E', read: '--search-path --base-directory' }],
  [
    'find',
    {
      operands: 'read',
      text: '-name -iname -path -ipath -wholename -regex -iregex -lname -printf -perm',
      write: '-fprint -fprint0 -fprintf -fls',
      hasLongFlags: true,
    },
  ],
  [
    'sed gsed',
    {
      operands: 'read',
      first: { use: 'code', unless: GIVES_PATTERN },
      code: '-e --expression',
      read: '-f --file',
    },
  ],
  ['awk gawk mawk', { first: { use: 'code', unless: /^-f/ }, text: '-F', read: '-f -v' }],
  ['jq', { operands: 'read', first: { use: 'text', unless: GIVES_PATTERN }, read: '-f -L --from-file' }],
  ['node tsx ts-node bun', { code: '-e -p -pe --eval --print', hasLongFlags: true }],
  ['python', { code: '-c' }],
  ['perl ruby', { code: '-e -E', read: '-I' }],
  ['php', { code: '-r' }],
  ['vitest jest', { text: '-t', hasLongFlags: true }],
  ['mocha playwright', { text: '-g', hasLongFlags: true }],
  ['pytest', { text: '-k -m', hasLongFlags: true }],
  ['npm pnpm yarn', { text: '-t', hasLongFlags: true }],
  ['go', { text: '-run -bench -skip', hasLongFlags: true }],
  ['curl', { text: '-X -w -A --request --write-out --data-raw', write: '-o --output' }],
  ['gh', { text: '-q -S --jq --search --json' }],
  ['git commit', { text: '-m --author --date --trailer', read: '-F -C -c -t' }],
  ['git merge', { text: '-m', read: '-F -s -X' }],
  ['git log', { text: GIT_LOG_TEXT }],
  ['git show', { text: GIT_LOG_TEXT }],
  ['git diff', { text: '-S -G -I --word-diff-regex', read: '-O' }],
  ['git blame', { text: '-L' }],
  ['git clean', { text: '-e' }],
  ['git grep', { first: { use: 'text', unless: GIVES_PATTERN }, text: '-e -A -B -C', read: '-f' }],
];

const SYNTAX_OF = new Map(
  SYNTAXES.flatMap(([programs, syntax]) =>
    (programs.startsWith('git ') ? [programs] : programs.split(' ')).map((name) => [name, syntax] as const),
  ),
);

/** Strips the version from a program's name, so that `python3.12` is treated as `python`. */
export const familyOf = (program: string) => program.replace(/^(python|pip)[\d.]+$/, '$1');

export const isKnownProgram = (program: string) => SYNTAX_OF.has(familyOf(program));

function flagUses(syntax: Syntax): Map<string, Use | 'text'> {
  const uses = new Map<string, Use | 'text'>(COMMON_TEXT_FLAGS.split(' ').map((flag) => [flag, 'text']));
  for (const use of ['text', 'code', 'read', 'write'] as const)
    for (const flag of syntax[use]?.split(' ') ?? []) uses.set(flag, use);
  return uses;
}

function withoutLead(arg: Arg, length: number): Arg {
  const lead = arg.lead.slice(0, length);
  return {
    ...arg,
    text: arg.text?.slice(length),
    lead: arg.lead.slice(length),
    values: arg.values?.map((value) => (value.startsWith(lead) ? value.slice(length) : value)),
  };
}

/** Finds a known flag that takes a value in a word, and the offset in the word at which the value starts. */
function valuedFlag(lead: string, uses: Map<string, Use | 'text'>, hasLongFlags: boolean) {
  const [name = ''] = lead.split('=');
  const whole = uses.get(name);
  if (whole && (name.length > 2 || name === lead))
    return { use: whole, start: name.length + Number(name !== lead) };
  if (hasLongFlags) return undefined;
  const letters = /^-([a-zA-Z0-9]+)/.exec(lead)?.[1] ?? '';
  const at = [...letters].findIndex((letter) => uses.has(`-${letter}`));
  const use = uses.get(`-${letters[at]}`);
  return use && { use, start: at + 2 };
}

type Found = Omit<FileArg, 'use'> & { use: Use | 'text' };

function scan(words: Arg[], from: number, syntax: Syntax): Found[] {
  const uses = flagUses(syntax);
  const found: Found[] = [];
  let pending: Use | 'text' | undefined;
  let takesFlags = true;
  for (const [index, arg] of words.entries()) {
    if (index < from) continue;
    if (pending) {
      found.push({ arg, index, use: pending, isOperand: false });
      pending = undefined;
    } else if (!takesFlags || !/^-./.test(arg.lead)) {
      found.push({ arg, index, use: syntax.operands ?? 'any', isOperand: true });
    } else if (arg.text === '--') {
      // After `--`, a package manager's flags go to the script that it runs, so they are still read as flags.
      takesFlags = syntax.hasLongFlags ?? false;
    } else {
      const flag = valuedFlag(arg.lead, uses, syntax.hasLongFlags ?? false);
      const isLast = flag?.start === arg.text?.length && !arg.lead.endsWith('=');
      if (!flag)
        found.push({ arg, index, use: syntax.operands === 'text' ? 'text' : 'any', isOperand: false });
      else if (isLast) pending = flag.use;
      else found.push({ arg: withoutLead(arg, flag.start), index, use: flag.use, isOperand: false });
    }
  }
  return found;
}

/** Of the operands of `test`, only what follows a flag such as `-f` is a file. */
function testedFiles(words: Arg[]): FileArg[] {
  const isFileTest = (word: Arg | undefined) => /^-([b-hkprsuwxGLNOS]|nt|ot|ef)$/.test(word?.text ?? '');
  return words.flatMap((arg, index) =>
    isFileTest(words[index - 1]) ? [{ arg, index, use: 'read', isOperand: true }] : [],
  );
}

/** Marks the files that a command writes, where that depends on their position or on a flag. */
function markWritten(program: string, words: Arg[], found: Found[]): void {
  const operands = found.filter(({ isOperand }) => isOperand);
  const last = operands.at(-1);
  if (/^(cp|install|ln)$/.test(program) && last && !found.some(({ use }) => use === 'write'))
    last.use = 'write';
  const editsInPlace =
    /^g?sed$/.test(program) && words.some(({ lead }) => /^(-[Enrsuz]*[iI]|--in-place)/.test(lead));
  for (const operand of operands) {
    if (editsInPlace && operand.use === 'read') operand.use = 'write';
    if (program === 'dd' && operand.arg.lead.startsWith('of='))
      Object.assign(operand, { arg: withoutLead(operand.arg, 'of='.length), use: 'write' });
  }
}

/**
 * Lists the arguments that may be paths or scripts. For git, `subcommand` is the subcommand's index, and only the words
 * after it are listed.
 */
export function classifyArguments(words: Arg[], subcommand = 0): FileArg[] {
  const program = familyOf(programOf(words[0]));
  if (program === 'test' || program === '[') return testedFiles(words);
  const syntax = SYNTAX_OF.get(subcommand > 0 ? `${program} ${words[subcommand]?.text}` : program) ?? {};
  const found = scan(words, subcommand + 1, syntax);
  const { first } = syntax;
  if (first && !words.slice(1).some(({ lead }) => first.unless?.test(lead))) {
    // BSD's `sed -i` takes its suffix as a word, which is usually empty.
    const isSuffix = ({ arg, index }: Found) =>
      arg.text === '' && first.use === 'code' && words[index - 1]?.text === '-i';
    const operand = found.find((each) => each.isOperand && !isSuffix(each));
    if (operand) Object.assign(operand, { use: first.use, isOperand: false });
  }
  markWritten(program, words, found);
  return found.flatMap(({ use, ...rest }): FileArg[] => {
    if (use !== 'text') return [{ ...rest, use }];
    // Text may still name files: the shell expands a glob anywhere, and a word that it splits may become several
    // operands.
    const spills = rest.arg.isMany && syntax.operands !== 'text';
    return rest.arg.isGlob || spills
      ? [{ ...rest, use: syntax.operands === 'write' ? 'write' : 'read' }]
      : [];
  });
}
