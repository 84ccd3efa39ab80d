/**
 * A test that calls a helper which only its author wrote fails on every rival's code, however right that is. This
 * finds such names, so that the failure is not held against the rival.
 */
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { askGit } from '../../git/git.ts';
import { codeIn, isDocsFile, withoutStrings } from './change-kind.ts';
import { addedLines, type FilePatch } from './patch-files.ts';

const NAME = /[\p{L}_][\p{L}\p{N}_]{2,}/gu;

/** Bounds the search of the target's files. The longest names go first, since they are the likeliest to be new. */
const MOST_NAMES = 50;

/** How compilers and runtimes say that a name is missing. */
const NOT_THERE = /\b(not|no|cannot|can't|undefined|unresolved|unknown|undeclared|unexpected|missing)\b/i;

const namesIn = (text: string): string[] => text.match(NAME) ?? [];

const addedCode = (file: FilePatch) => codeIn(file.path, addedLines(file)).map(({ text }) => text);

/** These list dependencies, whose names they put in quotes. */
const MANIFEST =
  /(^|\/)(package\.json|composer\.json|deno\.jsonc?|Gemfile|setup\.py)$|\.(toml|gemspec|gradle|kts)$/;

const addedWords = (file: FilePatch) =>
  MANIFEST.test(file.path) ? addedCode(file) : addedCode(file).map(withoutStrings);

/** The names in the code that a change adds, and in the names of its files, by which a test would import them. */
export function namesAddedBy(files: readonly FilePatch[]): Set<string> {
  return new Set(
    files
      .filter((file) => !isDocsFile(file.path))
      .flatMap((file) => [path.parse(file.path).name, ...addedWords(file)])
      .flatMap(namesIn),
  );
}

export type Author = { task: string; code: readonly FilePatch[]; tests: readonly FilePatch[] };

/** The names that an author's tests share with its code, and that neither the target nor the task has. */
export async function findPrivateNames(at: Place, target: string, author: Author): Promise<string[]> {
  const invented = namesAddedBy(author.code);
  const given = new Set(namesIn(author.task));
  const shared = [...new Set(author.tests.flatMap(addedCode).flatMap(namesIn))]
    .filter((name) => invented.has(name) && !given.has(name))
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_NAMES);
  const unknown: string[] = [];
  // Each search stops at its first match, so a common name costs little even in a large repository.
  for (const name of shared)
    if ((await askGit(at, ['grep', '--quiet', '-w', '-F', '-e', name, target, '--'])) === undefined)
      unknown.push(name);
  return unknown;
}

/**
 * Which of `names` explain a test's failure on a rival's code. The rival lacks them, and either the failure's output
 * mentions them or the test calls or reads them. A local variable that happens to share a name does neither.
 */
export function namesBehindFailure(
  names: readonly string[],
  failure: { tests: readonly FilePatch[]; rivalNames: ReadonlySet<string>; output: string },
): string[] {
  const code = failure.tests.flatMap(addedCode).map(withoutStrings).join('\n');
  const complaints = failure.output.split('\n').filter((line) => NOT_THERE.test(line));
  const mentioned = new Set(complaints.flatMap(namesIn));
  const isUsed = (name: string) => new RegExp(`(\\.|::)${name}\\b|\\b${name}\\(`, 'u').test(code);
  return names.filter((name) => !failure.rivalNames.has(name) && (mentioned.has(name) || isUsed(name)));
}
