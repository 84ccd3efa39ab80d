/**
 * This folder decides which of a worktree's files are no part of the work. This file finds what a change adds that
 * must not land: secrets, junk and conflict markers. It reads only git's objects.
 */
import type { Place } from '../../base/env.ts';
import { type Edit, listEdits } from '../../git/edits.ts';
import { git, splitLines } from '../../git/git.ts';
import { findUnencrypted } from '../../git/git-crypt.ts';
import { countMarkers, MARKER_LINE, readMarkerSizes } from './markers.ts';
import {
  countKeys,
  HUGE_BYTES,
  isBinary,
  isDumpName,
  isIncluded,
  isSecretsName,
  KEY_LINE,
  newDependencyFolders,
  type Unwanted,
} from './unwanted.ts';

/** `marked` are the files that have gained conflict markers. */
export type Faults = { unwanted: Unwanted[]; marked: string[] };

export const hasFaults = ({ unwanted, marked }: Faults) => unwanted.length + marked.length > 0;

const isRegularFile = ({ after }: Edit) => after?.mode.startsWith('100') === true;

/** Whether a rename gave a file a name for secrets, as when `.env.example` becomes `.env` and is filled in. */
const isRenamedToSecrets = ({ path, from }: Edit) =>
  from !== undefined && isSecretsName(path) && !isSecretsName(from);

const readBlob = async (at: Place, version: Edit['after']) =>
  version?.mode.startsWith('100') ? git(at, ['cat-file', 'blob', version.id]) : '';

async function readSizes(at: Place, edits: readonly Edit[]): Promise<number[]> {
  if (edits.length === 0) return [];
  const input = edits.map(({ after }) => `${after?.id}\n`).join('');
  return splitLines(await git(at, ['cat-file', '--batch-check=%(objectsize)'], { input })).map(Number);
}

/** Judges new files by their names and sizes. A file that the repository already tracked is not judged. */
async function judgeNewFiles(at: Place, from: string, edits: readonly Edit[]): Promise<Unwanted[]> {
  const created = edits.filter((edit) => !edit.before || isRenamedToSecrets(edit));
  const folderOf = await newDependencyFolders(
    at,
    from,
    created.map(({ path }) => path),
  );
  const files = created.filter((edit) => isRegularFile(edit) && !folderOf.has(edit.path));
  const sizes = await readSizes(at, files);
  const unwanted: Unwanted[] = [];
  for (const [n, { path, after }] of files.entries()) {
    if (isSecretsName(path)) unwanted.push({ path, reason: 'secrets' });
    else if ((sizes[n] ?? 0) > HUGE_BYTES) unwanted.push({ path, reason: 'huge' });
    else if (isDumpName(path) && isBinary(await readBlob(at, after))) unwanted.push({ path, reason: 'dump' });
  }
  for (const path of new Set(folderOf.values())) unwanted.push({ path, reason: 'dependencies' });
  return unwanted;
}

/** Judges files by whether they hold more keys or markers than they did before. */
async function judgeText(at: Place, to: string, edits: readonly Edit[]): Promise<Faults> {
  const faults: Faults = { unwanted: [], marked: [] };
  if (edits.length === 0) return faults;
  const paths = edits.map(({ path }) => path);
  const markerSizes = await readMarkerSizes(at, to, paths);
  for (const { path, before, after } of edits) {
    const [now, earlier] = await Promise.all([readBlob(at, after), readBlob(at, before)]);
    if (isBinary(now)) continue;
    if (countKeys(now) > countKeys(earlier)) faults.unwanted.push({ path, reason: 'key' });
    const size = markerSizes.get(path);
    if (countMarkers(now, size) > countMarkers(earlier, size)) faults.marked.push(path);
  }
  return faults;
}

/** Finds the faults that going `from` one tree or commit `to` another adds, except under the paths in `included`. */
export async function findFaults(
  at: Place,
  [from, to]: [string, string],
  included: readonly string[],
): Promise<Faults> {
  const list = async (flags: string[]) =>
    (await listEdits(at, [from, to], flags)).filter(
      ({ path, after }) => after && !isIncluded(included, path),
    );

  const edits = await list(['--find-renames']);
  const [newFiles, unencrypted] = await Promise.all([
    judgeNewFiles(at, from, edits),
    findUnencrypted(at, edits),
  ]);
  // The work is refused already, and reading through junk would take long.
  if (newFiles.some(({ reason }) => reason !== 'secrets')) return { unwanted: newFiles, marked: [] };

  // The search needs --text, because a lock file is often marked as binary for diffs and still merged as text.
  const search = ['--text', `-G${MARKER_LINE}|${KEY_LINE}`];
  const suspects = await list([...search, '--find-renames']);
  let faults = await judgeText(at, to, suspects);
  // Looking for copies is slow, so it waits until a new file seems to be at fault.
  if (hasFaults(faults) && suspects.some(({ before }) => !before))
    faults = await judgeText(at, to, await list([...search, '--find-copies', '--find-copies-harder']));
  const exposed = unencrypted.map((path) => ({ path, reason: 'unencrypted' as const }));
  return mergeFaults([{ unwanted: [...newFiles, ...exposed], marked: [] }, faults]);
}

/** Combines lists of faults, naming each path once. */
function mergeFaults(all: readonly Faults[]): Faults {
  const unwanted = new Map(all.flatMap((faults) => faults.unwanted).map((item) => [item.path, item]));
  return { unwanted: [...unwanted.values()], marked: [...new Set(all.flatMap(({ marked }) => marked))] };
}

/** Finds the faults that any one of `commits` adds. A merge adds only what it has from none of its parents. */
export async function findFaultsInCommits(
  at: Place,
  commits: readonly { tree: string; parents: string[] }[],
  included: readonly string[],
): Promise<Faults> {
  const found: Faults[] = [];
  for (const { tree, parents } of commits) {
    const origins = parents.length > 0 ? parents : [await git(at, ['mktree'], { input: '' })];
    const each = await Promise.all(origins.map((origin) => findFaults(at, [origin, tree], included)));
    const { unwanted, marked } = mergeFaults(each);
    found.push({
      unwanted: unwanted.filter(({ path }) =>
        each.every((faults) => faults.unwanted.some((item) => item.path === path)),
      ),
      marked: marked.filter((path) => each.every((faults) => faults.marked.includes(path))),
    });
  }
  return mergeFaults(found);
}
