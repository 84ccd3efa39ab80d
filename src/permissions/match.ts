/** Matches a command's words against a rule: strictly for `allow`, and broadly for `ask` and `deny`. */
import path from 'node:path';

/** A command's words. Undefined stands for a word that is only known when the command runs, such as `$FILE`. */
export type Words = (string | undefined)[];

/**
 * Gives one spelling to all the names that macOS takes for the same file: it ignores case and Unicode form, and HFS+
 * ignores invisible characters too. Linux can mount such a file system, so whatever restricts folds names everywhere.
 */
export const foldName = (name: string) =>
  name
    .replace(/\p{Cf}/gu, '')
    .toUpperCase()
    .toLowerCase()
    .normalize();

/** `*` stands for any text. The pattern is matched piece by piece, without the backtracking of a regular expression. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Splits a rule into words. A trailing `*` is dropped, because a rule always covers further arguments. */
const wordsOf = (rule: string) =>
  rule.split(/\s+/).filter((word, n, all) => !(word === '*' && n > 0 && n === all.length - 1));

/** The match for `allow` rules: the command must start with exactly the rule's words. */
export function surelyMatches(rule: string, words: Words): boolean {
  return wordsOf(rule).every((pattern, n) => {
    const word = words[n];
    return word !== undefined && matchesWildcard(pattern, word);
  });
}

/** Whether a rule spells a command out as far as the word at `index`. A `*` never matches a word that contains `..`. */
export function spellsOut(rule: string, words: Words, index: number): boolean {
  const patterns = wordsOf(rule);
  const climbs = patterns.some((pattern, n) => pattern.includes('*') && words[n]?.includes('..'));
  return index < patterns.length && patterns[index] !== '*' && !climbs && surelyMatches(rule, words);
}

export type Match = 'yes' | 'maybe' | 'no';

const isFlag = (word: string | undefined) => word?.startsWith('-') === true;

function hasFlag(pattern: string, args: Words): boolean {
  if (!/^-[a-zA-Z]+$/.test(pattern))
    return args.some((arg) => arg !== undefined && matchesWildcard(pattern, arg.replace(/=.*/s, '')));
  // `-rf`, `-fr` and `-r -f` all mean the same, so one-letter flags are compared as a set.
  const letters = args.filter((arg) => /^-[a-zA-Z]+$/.test(arg ?? '')).join('');
  return [...pattern].every((letter) => letters.includes(letter));
}

function matchOperands(patterns: string[], args: Words): Match {
  let next = 0;
  for (const [n, arg] of args.entries()) {
    const pattern = patterns[next];
    if (pattern === undefined) break;
    if (arg === undefined && !isFlag(args[n - 1])) return 'maybe';
    if (arg !== undefined && matchesWildcard(pattern, arg)) next++;
    // A word after a flag may be that flag's value, as in `git -C dir push`. After the subcommand, any word is skipped.
    else if (next === 0 && !isFlag(arg) && !isFlag(args[n - 1])) return 'no';
  }
  return next >= patterns.length ? 'yes' : 'no';
}

/** A flag keeps its case, since `-d` and `-D` differ. Any other word may name a program or a file. */
const foldWord = (word: string) => (isFlag(word) ? word : foldName(word));

/**
 * The match for `ask` and `deny` rules. It also sees through a program's path, the case of names, added flags and
 * reordered flags.
 */
export function mayMatch(rule: string, words: Words): Match {
  const folded = words.map((word) => word?.replace(/\S+/g, foldWord));
  return matchLoosely(rule.replace(/\S+/g, foldWord), folded);
}

function matchLoosely(rule: string, words: Words): Match {
  const [name = '', ...patterns] = wordsOf(rule);
  const [file, ...args] = words;
  if (file === undefined) return 'no';
  if (rule.includes('*') && matchesWildcard(rule, words.join(' '))) return 'yes';
  if (!matchesWildcard(path.basename(name), path.basename(file))) return 'no';
  const operands = matchOperands(
    patterns.filter((pattern) => !isFlag(pattern)),
    args,
  );
  if (operands === 'no' || patterns.filter(isFlag).every((flag) => hasFlag(flag, args))) return operands;
  return args.includes(undefined) ? 'maybe' : 'no';
}
