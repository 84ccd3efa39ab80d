import type { Place } from '../base/env.ts';
import { git, splitNul, tryGit } from './git.ts';

/** Maps each file to its `filter` attribute, whether or not such a filter is set up. */
export async function filtersOf(at: Place, files: readonly string[]): Promise<Map<string, string>> {
  const input = files.map((file) => `${file}\0`).join('');
  const attributes = await git(at, ['check-attr', '-z', '--stdin', 'filter'], { input });
  const found = [...attributes.matchAll(/([^\0]+)\0filter\0([^\0]*)/g)];
  return new Map(found.map(([, file = '', driver = '']) => [file, driver]));
}

/** Returns the files among `files` that git puts through a clean filter, such as that of LFS or git-crypt. */
export async function filteredFiles(at: Place, files: readonly string[]): Promise<string[]> {
  const { stdout } = await tryGit(at, [
    'config',
    '-z',
    '--name-only',
    '--get-regexp',
    '^filter\\..*\\.(clean|process)$',
  ]);
  const drivers = splitNul(stdout).map((key) => key.slice('filter.'.length, key.lastIndexOf('.')));
  if (drivers.length === 0) return [];
  return [...(await filtersOf(at, files))].flatMap(([file, driver]) =>
    drivers.includes(driver) ? file : [],
  );
}
