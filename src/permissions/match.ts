import path from 'node:path';

/** A command's words. Undefined stands for a word that is only known when the command runs, such as `$FILE`. */
export type Words = (string | undefined)[];

/** `*` stands for any text. Matched piece by piece, so no pattern takes more than linear time. */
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

/** A trailing `*` adds nothing: a rule always covers further arguments. */
const wordsOf = (rule: string) =>
  rule.split(/\s+/).filter((word, n, all) => !(word === '*' && n > 0 && n === all.length - 1));

/** For allowing: the command starts with exactly the rule's words. */
export function surelyMatches(rule: string, words: Words): boolean {
  return wordsOf(rule).every((pattern, n) => {
    const word = words[n];
    return word !== undefined && matchesWildcard(pattern, word);
  });
}

/** Whether a rule spells a command out as far as the word at `index`. A `*` never stands for a way up, `..`. */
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
  // -rf, -fr and -r -f are one thing.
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
    // What follows a flag may be its value, as in `git -C dir push`. Past the subcommand, order is free.
    else if (next === 0 && !isFlag(arg) && !isFlag(args[n - 1])) return 'no';
  }
  return next >= patterns.length ? 'yes' : 'no';
}

/** For denying and asking: also through a path, added flags and flags in another order. */
export function mayMatch(rule: string, words: Words): Match {
  const [[name = '', ...patterns], [file, ...args]] = [wordsOf(rule), words];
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
