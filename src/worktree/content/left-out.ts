/** Picks out the untracked files of a worktree that are secrets or junk, and so are no part of its work. */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { filteredFiles } from '../../git/filters.ts';
import type { Status } from '../../git/status.ts';
import type { Worktree } from '../worktree.ts';
import {
  HUGE_BYTES,
  isBinary,
  isDumpName,
  isKeyFile,
  isSecretsName,
  newDependencyFolders,
  type Unwanted,
} from './unwanted.ts';

/** No more of a file is read. A key with its whole chain of certificates is far smaller. */
const SAMPLE_BYTES = 32 * 1024;

function readSample(file: string, size: number): string {
  const descriptor = ignoring(['ENOENT', 'ENOTDIR', 'EACCES'], () => fs.openSync(file, 'r'));
  if (descriptor === undefined) return '';
  try {
    const sample = Buffer.allocUnsafe(Math.min(size, SAMPLE_BYTES));
    return sample.toString('latin1', 0, fs.readSync(descriptor, sample));
  } finally {
    fs.closeSync(descriptor);
  }
}

function reasonToLeaveOut(worktree: Worktree, file: string): Unwanted['reason'] | undefined {
  const place = path.join(worktree.cwd, file);
  const stat = lstatIfExists(place);
  if (!stat?.isFile()) return undefined;
  const sample = stat.size <= SAMPLE_BYTES || isDumpName(file) ? readSample(place, stat.size) : '';
  if (isKeyFile(file, sample)) return 'key';
  if (isSecretsName(file)) return 'secrets';
  if (isDumpName(file) && isBinary(sample)) return 'dump';
  return stat.size > HUGE_BYTES ? 'huge' : undefined;
}

/** `files` are untracked. A huge one that a git filter stores, as LFS does, is meant to be committed. */
async function findUnwantedFiles(worktree: Worktree, files: readonly string[]): Promise<Unwanted[]> {
  const found = files.flatMap((file) => {
    const reason = reasonToLeaveOut(worktree, file);
    return reason ? [{ path: file, reason }] : [];
  });
  if (found.length === 0) return [];
  const paths = found.map((item) => item.path);
  const filtered = new Set(await filteredFiles(worktree, paths));
  return found.filter((item) => !(item.reason === 'huge' && filtered.has(item.path)));
}

/** `untracked` are the files to judge. A folder of dependencies stands for all the files in it. */
export async function findLeftOut(
  worktree: Worktree,
  { head, changed }: Status,
  untracked: readonly string[],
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
  );
  return [...files, ...folders].filter((item) => !movedNames.has(path.basename(item.path)));
}
