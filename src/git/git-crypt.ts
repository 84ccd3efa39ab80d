/** git-crypt encrypts files through a filter. It looks for its keys in each worktree's own admin folder. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { listIfExists } from '../base/files.ts';
import { parseRows } from '../base/text/patch.ts';
import { type FileChange, pathsOf, readPatch } from './diff.ts';
import type { Edit } from './edits.ts';
import { filtersOf } from './filters.ts';
import { git } from './git.ts';
import { adminDirAt } from './worktrees.ts';

const KEYS = 'git-crypt/keys';
/** The name of the filter, and of the diff driver, for the default key or a named one. */
const FILTER = /^git-crypt(-[\w-]+)?$/;
const HEADER = '\0GITCRYPT\0';

/**
 * Lets a new worktree use the keys with which `checkout` is unlocked. Each key gets a link of its own. A copy would
 * outlast `git-crypt lock` in the checkout, and through a link to their folder, that command in the worktree would
 * delete the user's keys.
 */
export function shareCryptKeys(checkout: string, worktree: string): void {
  const keys = path.join(adminDirAt(checkout), KEYS);
  const links = path.join(adminDirAt(worktree), KEYS);
  for (const name of listIfExists(keys)) {
    fs.mkdirSync(links, { recursive: true });
    const key = path.join(fs.realpathSync.native(keys), name);
    fs.symlinkSync(path.relative(fs.realpathSync.native(links), key), path.join(links, name));
  }
}

/** Finds the files that git-crypt should have encrypted and has not, as happens once the repository is locked. */
export async function findUnencrypted(at: Place, edits: readonly Edit[]): Promise<string[]> {
  if (edits.length === 0) return [];
  const filters = await filtersOf(
    at,
    edits.map((edit) => edit.path),
  );
  const plain: string[] = [];
  for (const { path: file, after } of edits) {
    if (!after?.mode.startsWith('100') || !FILTER.test(filters.get(file) ?? '')) continue;
    const content = await git(at, ['cat-file', 'blob', after.id]);
    if (content !== '' && !content.startsWith(HEADER)) plain.push(file);
  }
  return plain;
}

type Decrypted = { file: FileChange; patch: string };

/**
 * Reads the changes to the encrypted ones among `files` as plain text. A file is left out if it is binary even then, or
 * if its key is missing. git-crypt's own converter isn't used, because it shows a very short file as empty.
 */
export async function decryptChanges(
  at: Place,
  [from, to]: [string, string],
  files: readonly FileChange[],
): Promise<Decrypted[]> {
  const binary = files.filter((file) => file.binary);
  if (binary.length === 0) return [];
  const filters = await filtersOf(
    at,
    binary.map((file) => file.path),
  );
  const decrypted: Decrypted[] = [];
  for (const file of binary) {
    const driver = filters.get(file.path) ?? '';
    if (!FILTER.test(driver)) continue;
    const pathspecs = pathsOf(file).map((each) => `:(top,literal)${each}`);
    const patch = await readPatch(at, from, to, pathspecs, driver).catch(() => '');
    if (patch.includes('\0')) continue;
    const kinds = parseRows(patch).map(({ kind }) => kind);
    const count = (wanted: string) => kinds.filter((kind) => kind === wanted).length;
    if (count('hunk') > 0)
      decrypted.push({
        file: { ...file, added: count('added'), removed: count('removed'), binary: false },
        patch,
      });
  }
  return decrypted;
}
