/** Finds source files that an ignore rule hides from the work, as `lib/` hides `src/lib/util.js`. */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { isInside, lstatIfExists } from '../../base/files.ts';
import { git, splitNul, tryGit } from '../../git/git.ts';
import { isRegenerableFolder } from '../regenerable.ts';
import type { Worktree } from '../worktree.ts';
import { isSourceName } from './unwanted.ts';

/** Folders that builds and package managers fill with files that look like sources. Under `src` they are sources. */
const OUTPUT_FOLDER = /^(dist|build|_build|out|target|coverage|vendor|deps|obj|Pods|\..+)$/;

const isOutputFolder = (folder: string) =>
  OUTPUT_FOLDER.test(path.basename(folder)) && !folder.split('/').includes('src');

/** The search stops after this many entries, so that a huge ignored folder can't hold up a landing. */
const MOST_VISITED = 20_000;

/** The ignored source files that were written after the time `since`, other than copies. */
export async function findIgnoredSources(worktree: Worktree, since: number): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const queue = new Set(splitNul(await git(worktree, args)).map((entry) => entry.replace(/\/$/, '')));
  const skipped = [...worktree.copied, ...(worktree.included ?? [])];
  const sources: string[] = [];
  for (const entry of queue) {
    const absolute = path.join(worktree.cwd, entry);
    const stat = skipped.some((each) => isInside(each, entry)) ? undefined : lstatIfExists(absolute);
    if (stat?.isFile() && isSourceName(entry) && stat.ctimeMs > since) sources.push(entry);
    if (!stat?.isDirectory() || queue.size > MOST_VISITED) continue;
    if (isOutputFolder(entry) || isRegenerableFolder(absolute)) continue;
    for (const name of ignoring(['ENOENT', 'EACCES'], () => fs.readdirSync(absolute)) ?? [])
      queue.add(`${entry}/${name}`);
  }
  return sources.sort();
}

/** The ignored files that `--include` names, or that lie in an ignored folder that it names. Copies never land. */
export async function findIncludedIgnored(worktree: Worktree): Promise<string[]> {
  const files: string[] = [];
  for (const entry of worktree.included ?? []) {
    // Naming `src` must not bring in the caches under it, so only a path that is itself ignored counts.
    if ((await tryGit(worktree, ['check-ignore', '--quiet', '--no-index', '--', `./${entry}`])).code !== 0)
      continue;
    const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
    files.push(...splitNul(await git(worktree, [...args, '--', `:(literal)${entry}`])));
  }
  const isCopy = (file: string) => worktree.copied.some((copy) => isInside(copy, file));
  return [...new Set(files)].filter((file) => !file.endsWith('/') && !isCopy(file));
}
