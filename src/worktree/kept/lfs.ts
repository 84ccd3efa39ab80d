/** A commit holds only a pointer to a Git LFS file, and `git lfs prune` deletes content that no branch points to. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { sharedPlace } from '../../git/confined.ts';
import { git } from '../../git/git.ts';
import { readSetting } from '../../git/repository.ts';
import { linkEntries } from './link-tree.ts';

/** By the Git LFS specification, a pointer is smaller than this. */
const POINTER_LIMIT = 1024;

async function storeOf(at: Place, gitDir: string): Promise<string> {
  return path.resolve(gitDir, (await readSetting(sharedPlace(at), 'lfs.storage')) ?? 'lfs', 'objects');
}

const entryOf = (oid: string) => `${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;

/** Links into `folder` the content that `objects` point to and the commit `since` does not. Returns its size. */
export async function keepLfsContent(
  at: Place,
  gitDir: string,
  { objects, since }: { objects: readonly string[]; since: string },
  folder: string,
): Promise<number> {
  const store = await storeOf(at, gitDir);
  if (!fs.existsSync(store)) return 0;
  const filters = [
    `--filter=blob:limit=${POINTER_LIMIT}`,
    '--filter=object:type=blob',
    '--filter-provided-objects',
  ];
  const args = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', ...filters, '--stdin'];
  const blobs = await git(at, args, { input: `${[...objects, `^${since}`].join('\n')}\n` });
  if (blobs === '') return 0;
  const contents = await git(at, ['cat-file', '--batch'], { input: `${blobs}\n` });
  const oids = [...contents.matchAll(/^oid sha256:([0-9a-f]{64})$/gm)].map(([, oid = '']) => oid);
  return linkEntries(store, folder, [...new Set(oids)].map(entryOf));
}

/** Links back into the repository each LFS file in `folder` that its store lacks or has only a part of. */
export async function putBackLfsContent(at: Place, gitDir: string, folder: string): Promise<void> {
  if (!fs.existsSync(folder)) return;
  const store = await storeOf(at, gitDir);
  const sizeIn = (root: string, entry: string) =>
    fs.statSync(path.join(root, entry), { throwIfNoEntry: false })?.size;
  const entries = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((entry) => /[0-9a-f]{64}$/.test(entry) && sizeIn(store, entry) !== sizeIn(folder, entry));
  linkEntries(folder, store, entries);
}
