/** Tells a change to code from one that touches only tests, or only docs and comments. */
import { isTestFile } from '../checks/tampering/test-files.ts';
import type { Block, FilePatch, Line } from './patch-files.ts';

/** `docs` covers comments too. A change is of the first of these kinds that any part of it has. */
export const CHANGE_KINDS = ['code', 'tests', 'docs'] as const;

export type ChangeKind = (typeof CHANGE_KINDS)[number];

const DOCS_FILE =
  /\.(md|mdx|markdown|rst|adoc)$|(^|\/)(readme|change(s|log)|history|news|notes|todo|authors|licen[cs]e)(\.txt)?$|(^|\/)docs?\/.*\.txt$/i;
const LOCK_FILE = /(\.lock|-lock\.(json|yaml)|\.lockb|(^|\/)go\.sum)$/;

export const isDocsFile = (file: string) => DOCS_FILE.test(file);

export const isLockFile = (file: string) => LOCK_FILE.test(file);

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/;

/** Matches a string, which is captured, or a comment. Strings come first, so that the `//` of a URL is no comment. */
const stringOr = (comment: RegExp) => new RegExp(`(${STRING.source})|${comment.source}`, 'g');

const COMMENT_STYLES = [
  {
    files:
      /\.(py|pyi|rb|sh|bash|zsh|fish|pl|r|exs?|ya?ml|toml|cfg|tf|cmake|mk)$|(^|\/)\w*(make|docker|gem|rake)file$/i,
    pattern: stringOr(/(?:^|\s)#(?!!).*/),
  },
  { files: /\.(sql|lua|hs|elm)$/, pattern: stringOr(/(?:^|\s)--.*/) },
  { files: /\.(html?|xml|svg)$/, pattern: stringOr(/<!--.*?(?:-->|$)/) },
];

/** The last form is a line inside a block comment, which by custom starts with a star. */
const C_STYLE = stringOr(/(?:^|\s)\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:[\s/].*|$)/);

/** A longer line is generated or minified, and the patterns here would be slow on it. */
export const LONGEST_LINE = 1000;

export function withoutComments(file: string, text: string): string {
  if (text.length > LONGEST_LINE) return text;
  const pattern = COMMENT_STYLES.find(({ files }) => files.test(file))?.pattern ?? C_STYLE;
  return text.replace(pattern, '$1').trimEnd();
}

export const withoutStrings = (text: string) =>
  text.length > LONGEST_LINE ? '' : text.replace(new RegExp(STRING.source, 'g'), '""');

/** The lines that are more than a comment or a blank, each without its comment. */
export function codeIn(file: string, lines: readonly Line[]): Line[] {
  return lines
    .map(({ text, number }) => ({ text: withoutComments(file, text), number }))
    .filter(({ text }) => text !== '');
}

/** The blocks that change more than comments and blank lines, with only their code. */
export function codeBlocks({ path, blocks }: FilePatch): Block[] {
  const textOf = (lines: Line[]) => lines.map(({ text }) => text).join('\n');
  return blocks
    .map(({ added, removed }) => ({ added: codeIn(path, added), removed: codeIn(path, removed) }))
    .filter(({ added, removed }) => textOf(added) !== textOf(removed));
}

/** A change, with its tests apart from the rest. */
export type SortedChange = { tests: FilePatch[]; rest: FilePatch[] };

export function sortByPath(files: readonly FilePatch[]): SortedChange {
  return {
    tests: files.filter(({ path }) => isTestFile(path)),
    rest: files.filter(({ path }) => !isTestFile(path)),
  };
}

export function kindOf({ tests, rest }: SortedChange): ChangeKind {
  const isCode = (file: FilePatch) =>
    !isDocsFile(file.path) && (file.blocks.length === 0 || codeBlocks(file).length > 0);
  if (rest.some(isCode)) return 'code';
  return tests.some(isCode) ? 'tests' : 'docs';
}

/** How many lines a change adds and removes outside its tests. A binary file counts as one. */
export function sizeWithoutTests({ rest }: SortedChange): number {
  const linesOf = ({ blocks }: FilePatch) =>
    blocks.reduce((sum, { added, removed }) => sum + added.length + removed.length, 0);
  return rest.reduce((sum, file) => sum + Math.max(1, linesOf(file)), 0);
}
