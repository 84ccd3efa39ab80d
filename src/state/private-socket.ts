/** Says where to put a socket that only this user can reach. */
import path from 'node:path';
import { MusterError } from '../base/error.ts';
import { lstatIfExists, makePrivateDir } from '../base/files.ts';
import { type Paths, repositoryKey } from './paths.ts';

/** A socket's path may be only about 100 bytes, and ssh adds 17 while it makes one. */
const LONGEST_DIR = 64;

/** Whether `dir` is a real folder that belongs to this user, and that nobody else can enter. */
export function isPrivateDir(dir: string): boolean {
  const stats = lstatIfExists(dir);
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}

/** Returns a path for a socket in `wanted`, or in a folder under /tmp if that would be too long. Makes the folder. */
export function privateSocket(paths: Paths, wanted: string, name: string): string {
  const dir = Buffer.byteLength(wanted) <= LONGEST_DIR ? wanted : `/tmp/muster-${repositoryKey(paths.data)}`;
  makePrivateDir(dir);
  if (isPrivateDir(dir)) return path.join(dir, name);
  throw new MusterError('failed', `${dir} is not yours alone, so muster keeps no connection there.`, {
    hint: 'remove it',
  });
}
