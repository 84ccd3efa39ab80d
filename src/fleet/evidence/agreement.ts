/**
 * How alike the attempts' changes are. Right attempts tend to resemble each other, while each wrong one is wrong in
 * its own way. docs/picking.md has the measurements.
 */
import { codeBlocks, isDocsFile, isLockFile, kindOf, type SortedChange } from './change-kind.ts';
import { addedLines, type FilePatch, type Line, removedLines } from './patch-files.ts';

/**
 * From these similarities on, two attempts have made much the same change. Any two edits of one line share most of
 * that line's tokens, even if they mean the opposite, so what they alter in it must be alike too.
 */
const MUCH_THE_SAME = { touched: 0.7, altered: 0.6 };

const TOKEN = /[\p{L}\p{N}_$]+|[^\s\p{L}\p{N}_$]/gu;

/** The parts of a change that say what it does: its code if it has any, else its tests, else its words. */
function essenceOf(change: SortedChange): FilePatch[] {
  const kind = kindOf(change);
  if (kind === 'docs') return [...change.rest, ...change.tests];
  const files = kind === 'tests' ? change.tests : change.rest;
  return files
    .filter(({ path }) => !isDocsFile(path) && !isLockFile(path))
    .map((file) => ({ path: file.path, blocks: codeBlocks(file) }));
}

/**
 * Each token is held together with its file, with whether it was added or removed, and with the kind of change, so
 * that a comment does not vote for the code that happens to share its words.
 */
export type Tokens = {
  /** The tokens of every line that the change adds or removes. */
  touched: Set<string>;
  /** The tokens of which a file ends up with more, or with fewer. */
  altered: Set<string>;
};

export function tokensOf(change: SortedChange): Tokens {
  const tokens: Tokens = { touched: new Set(), altered: new Set() };
  const kind = kindOf(change);
  for (const file of essenceOf(change)) {
    const balance = new Map<string, number>();
    const keyOf = (token: string, sign: number) => `${kind}\0${file.path}\0${Math.sign(sign)}\0${token}`;
    const tally = (lines: Line[], sign: number) => {
      for (const token of lines.flatMap(({ text }) => text.match(TOKEN) ?? [])) {
        tokens.touched.add(keyOf(token, sign));
        balance.set(token, (balance.get(token) ?? 0) + sign);
      }
    };
    tally(addedLines(file), 1);
    tally(removedLines(file), -1);
    for (const [token, gain] of balance) if (gain !== 0) tokens.altered.add(keyOf(token, gain));
  }
  return tokens;
}

/** The Jaccard index: the share of all the tokens in either change that are in both. */
function similarity(first: ReadonlySet<string>, second: ReadonlySet<string>): number {
  let shared = 0;
  for (const token of first) if (second.has(token)) shared++;
  return shared === 0 ? 0 : shared / (first.size + second.size - shared);
}

export type Agreement = {
  /** The attempt's mean similarity to the others, from 0 to 1. It is null if there are no others. */
  agreement: number | null;
  /** The attempts that made much the same change. */
  agreesWith: string[];
};

export type Voter = { name: string; tokens: Tokens; tree: string | null };

function likeness(first: Voter, second: Voter): { score: number; isMuchTheSame: boolean } {
  // A change to a binary file has no tokens, and is still the same as its copy.
  if (first.tree !== null && first.tree === second.tree) return { score: 1, isMuchTheSame: true };
  const score = similarity(first.tokens.touched, second.tokens.touched);
  const altered = similarity(first.tokens.altered, second.tokens.altered);
  return { score, isMuchTheSame: score >= MUCH_THE_SAME.touched && altered >= MUCH_THE_SAME.altered };
}

export function agreementOf(attempt: Voter, voters: readonly Voter[]): Agreement {
  const others = voters
    .filter(({ name }) => name !== attempt.name)
    .map((other) => ({ name: other.name, ...likeness(attempt, other) }));
  const total = others.reduce((sum, { score }) => sum + score, 0);
  return {
    // Rounding keeps the order of a floating-point sum from breaking a tie.
    agreement: others.length > 0 ? Number((total / others.length).toFixed(3)) : null,
    agreesWith: others.filter(({ isMuchTheSame }) => isMuchTheSame).map(({ name }) => name),
  };
}
