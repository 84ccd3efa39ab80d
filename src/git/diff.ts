import type { Place } from '../base/env.ts';
import { parseEdits, type Version } from './edits.ts';
import { type GitOptions, git, splitNul } from './git.ts';

export type FileChange = {
  path: string;
  /** The old path of a renamed file. */
  from?: string;
  change: 'added' | 'deleted' | 'modified' | 'renamed';
  added: number;
  removed: number;
  binary: boolean;
};

export type DiffSize = { added: number; removed: number };

/** These flags keep the user's diff settings from running programs or changing the format. */
const PLAIN = [
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--no-relative',
  '--find-renames',
  '--submodule=short',
  '--ignore-submodules=dirty',
];

const CHANGES: Record<string, FileChange['change']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** Reads `--raw --numstat -z`: first every file's kind of change, then every file's line counts. */
function parseChanges(output: string): FileChange[] {
  const tokens = output.split('\0').values();
  const next = () => tokens.next().value ?? '';
  const kinds = new Map<string, FileChange['change']>();
  const files: FileChange[] = [];
  for (const token of tokens) {
    if (token.startsWith(':')) {
      const change = CHANGES[token.split(' ')[4]?.[0] ?? ''] ?? 'modified';
      if (change === 'renamed') next();
      kinds.set(next(), change);
      continue;
    }
    const [, added, removed, name] = /^(\d+|-)\t(\d+|-)\t(.*)$/s.exec(token) ?? [];
    if (name === undefined) continue;
    const names = name === '' ? { from: next(), path: next() } : { path: name };
    const change = kinds.get(names.path) ?? 'modified';
    files.push({
      ...names,
      change,
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      binary: added === '-',
    });
  }
  return files;
}

/** Lists the files that differ between two revisions. Given only one, it compares that with the files on disk. */
export async function listChanges(
  at: Place,
  revisions: string[],
  { pathspecs = [], ...options }: GitOptions & { pathspecs?: readonly string[] } = {},
): Promise<FileChange[]> {
  const args = ['diff', ...PLAIN, '--raw', '--numstat', '-z', ...revisions, '--', ...pathspecs];
  return parseChanges(await git(at, args, options));
}

export type VersionedChange = FileChange & { before: Version | null; after: Version | null };

/** Lists the changes between two trees as `listChanges` does, and adds each file's object on either side. */
export async function listVersions(
  at: Place,
  trees: [string, string],
  options?: GitOptions,
): Promise<VersionedChange[]> {
  const args = ['diff', ...PLAIN, '--raw', '--no-abbrev', '--numstat', '-z', ...trees, '--'];
  const output = await git(at, args, options);
  const edits = parseEdits(output);
  return parseChanges(output).map((file, n) => ({
    ...file,
    before: edits[n]?.before ?? null,
    after: edits[n]?.after ?? null,
  }));
}

export function sizeOf(files: readonly DiffSize[]): DiffSize {
  const sum = (key: keyof DiffSize) => files.reduce((total, file) => total + file[key], 0);
  return { added: sum('added'), removed: sum('removed') };
}

/** The paths that a change touches, which for a rename are two. */
export const pathsOf = ({ from, path }: FileChange) => (from === undefined ? [path] : [from, path]);

/** Every path that differs between two trees. A rename counts as both of its paths. */
export async function changedPaths(at: Place, from: string, to: string, filter = 'ADMT'): Promise<string[]> {
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none'];
  return splitNul(await git(at, [...args, `--diff-filter=${filter}`, from, to]));
}

/** The submodules that `to` adds or moves, each with its new commit. */
export async function changedSubmodules(at: Place, from: string, to: string) {
  const raw = await git(at, ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to]);
  return [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g)].flatMap(
    ([, mode, commit = '', path = '']) => (mode === '160000' ? [{ path, commit }] : []),
  );
}

/** The files of the diff driver `smudged` are compared as they would be checked out, and not as they are stored. */
export async function readPatch(
  at: Place,
  from: string,
  to: string,
  pathspecs: readonly string[] = [],
  smudged?: string,
): Promise<string> {
  const flags = [...PLAIN, '--src-prefix=a/', '--dst-prefix=b/', ...(smudged ? ['--textconv'] : [])];
  // git runs the smudge filter on what it gives to a converter.
  const config = { 'core.quotePath': 'false', ...(smudged && { [`diff.${smudged}.textconv`]: 'cat' }) };
  const patch = await git(at, ['diff', ...flags, from, to, '--', ...pathspecs], { config });
  return patch && `${patch}\n`;
}
