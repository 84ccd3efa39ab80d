import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../base/env.ts';
import { errorCode } from '../base/error.ts';
import { listIfExists, lstatIfExists, makePrivateDir, uniqueId } from '../base/files.ts';
import { runDetached } from '../base/run.ts';

/** Renames a folder out of the way, since deleting it can take seconds. Returns its new path, for `emptyTrash`. */
export function moveToTrash(trash: string, folder: string): string | undefined {
  if (!lstatIfExists(folder)) return undefined;
  makePrivateDir(trash);
  const moveTo = (target: string) => {
    fs.renameSync(folder, target);
    return target;
  };
  try {
    return moveTo(path.join(trash, uniqueId()));
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    return moveTo(path.join(path.dirname(folder), `.muster-trash-${uniqueId()}`));
  }
}

/**
 * Package caches make their folders read-only, which stops a plain rm. Only folders are opened up, because a file may
 * be a hard link to one that is kept.
 */
const DELETE =
  'rm -rf -- "$@" || { find "$@" -type d ! -perm -700 -exec chmod u+rwx {} ";"; rm -rf -- "$@"; }';

/** Deletes `moved`, and whatever an earlier command left in the trash, in the background. */
export function emptyTrash(env: Env, trash: string, moved: readonly (string | undefined)[]): void {
  const leftovers = listIfExists(trash).map((name) => path.join(trash, name));
  const folders = new Set([...leftovers, ...moved.filter((folder) => folder !== undefined)]);
  if (folders.size === 0) return;
  // If the deletion can't start, the next command that empties the trash tries again.
  runDetached({ cwd: '/', env: { PATH: env.PATH } }, '/bin/sh', ['-c', DELETE, 'sh', ...folders], () => {});
}
