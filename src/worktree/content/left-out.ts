/** Picks out the untracked files of a worktree that are secrets or junk, and so are no part of its work. */
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { lstatIfExists, readFirstBytes } from '../../base/files.ts';
import { filteredFiles } from '../../git/filters.ts';
import type { Status } from '../../git/status.ts';
import type { Worktree } from '../worktree.ts';
import {
  HUGE_BYTES,
  isBinary,
  isDumpName,
  isKeyFile,
  isSecretsName,
  isSourceName,
  newDependencyFolders,
  type Unwanted,
} from './unwanted.ts';

/** At most this much of a file is read. A key with its whole chain of certificates is far smaller. */
const SAMPLE_BYTES = 32 * 1024;

function readSample(file: string, size: number): string {
  return (
    ignoring(['EACCES'], () => readFirstBytes(file, Math.min(size, SAMPLE_BYTES)).toString('latin1')) ?? ''
  );
}

/** The size of each regular file, by its path in the worktree. */
type Sizes = ReadonlyMap<string, number>;

function reasonToLeaveOut(worktree: Worktree, file: string, size: number): Unwanted['reason'] | undefined {
  // Most new files are sources, and reading them all would slow `ls`. A key in one is refused at landing.
  const isWorthReading = isDumpName(file) || (size <= SAMPLE_BYTES && !isSourceName(file));
  const sample = isWorthReading ? readSample(path.join(worktree.cwd, file), size) : '';
  if (isKeyFile(file, sample)) return 'key';
  if (isSecretsName(file)) return 'secrets';
  if (isDumpName(file) && isBinary(sample)) return 'dump';
  return size > HUGE_BYTES ? 'huge' : undefined;
}

/** Judges untracked files one by one. A huge file that a git filter such as LFS stores is meant to be committed. */
async function findUnwantedFiles(
  worktree: Worktree,
  files: readonly string[],
  sizes: Sizes,
): Promise<Unwanted[]> {
  const found = files.flatMap((file) => {
    const size = sizes.get(file);
    const reason = size === undefined ? undefined : reasonToLeaveOut(worktree, file, size);
    return reason ? [{ path: file, reason }] : [];
  });
  if (found.length === 0) return [];
  const paths = found.map((item) => item.path);
  const filtered = new Set(await filteredFiles(worktree, paths));
  return found.filter((item) => !(item.reason === 'huge' && filtered.has(item.path)));
}

/** Returns the secrets and junk among `untracked`. A folder of dependencies is named once, for all the files in it. */
export async function findLeftOut(
  worktree: Worktree,
  { head, changed }: Status,
  untracked: readonly string[],
  sizes: Sizes,
): Promise<Unwanted[]> {
  // A tracked file that was moved shows as one deleted and one untracked. Leaving it out would land only the deletion.
  const deleted = changed.filter((file) => !lstatIfExists(path.join(worktree.cwd, file)));
  const movedNames = new Set(deleted.flatMap((file) => file.split('/')));
  const folderOf = await newDependencyFolders(worktree, head, untracked);
  const folders = [...new Set(folderOf.values())].map(
    (folder): Unwanted => ({ path: folder, reason: 'dependencies' }),
  );
  const files = await findUnwantedFiles(
    worktree,
    untracked.filter((file) => !folderOf.has(file)),
    sizes,
  );
  return [...files, ...folders].filter((item) => !movedNames.has(path.basename(item.path)));
}
