/** Where a Python environment keeps the records of its editable installs. */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { readTail } from '../../base/files.ts';
import { MAX_TEXT_BYTES } from '../../base/limits.ts';
import { locatorFor } from './paths.ts';

const UNREADABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'EISDIR', 'ENAMETOOLONG'];

const filesIn = (folder: string, pattern: RegExp) =>
  (ignoring(UNREADABLE, () => fs.readdirSync(folder)) ?? [])
    .filter((name) => pattern.test(name))
    .map((name) => path.join(folder, name));

const installedIn = (prefix: string, pattern: RegExp) =>
  filesIn(path.join(prefix, 'lib'), /^(python|pypy)\d/)
    .flatMap((lib) => filesIn(lib, /^(site|dist)-packages$/))
    .flatMap((packages) => filesIn(packages, pattern));

/** A setuptools finder (`.py`) maps each package to its folder or file. `.pth` and `.egg-link` files list folders. */
function importRootsIn(file: string): string[] {
  const text = ignoring(UNREADABLE, () => readTail(file, MAX_TEXT_BYTES).text) ?? '';
  if (!file.endsWith('.py')) return text.split(/\r?\n/).filter((line) => path.isAbsolute(line));
  const [mapping = ''] = /^MAPPING\b.*/m.exec(text) ?? [];
  return [...mapping.matchAll(/'(\/[^']*)'/g)].map(([, location = '']) => path.dirname(location));
}

/** The folders that the environment at `prefix` imports from because of an editable install. */
export const editableRoots = (prefix: string) =>
  installedIn(prefix, /\.pth$|^__editable__.*\.py$/).flatMap(importRootsIn);

/**
 * `setup.py develop` keeps a package's metadata beside its sources, and its scripts don't start without that.
 * Returns the metadata folders of the environments among `copies`, as paths from the checkout's root.
 */
export function findEggInfo(checkout: string, copies: readonly string[]): string[] {
  const locate = locatorFor(checkout);
  return copies
    .flatMap((copy) => installedIn(path.join(checkout, copy), /\.egg-link$/))
    .flatMap(importRootsIn)
    .flatMap((sources) => filesIn(sources, /\.egg-info$/))
    .flatMap((folder) => locate(folder) ?? []);
}
