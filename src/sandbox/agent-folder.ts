/**
 * Reads and writes, from outside, a folder that a sandbox can write. Any entry there may be a symbolic link to one of
 * the user's files.
 */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring, MusterError } from '../base/error.ts';
import { lstatIfExists, makePrivateDir, removeAll } from '../base/files.ts';
import { holdWithin } from '../base/plain-file.ts';

/** Clears the way for `entry`, through real folders only. Nothing may be running in the sandbox meanwhile. */
function clearWay(root: string, entry: string): string {
  if (entry.split('/').includes('..')) throw new MusterError('failed', `${entry} is not in ${root}.`);
  let folder = root;
  for (const name of entry.split('/').slice(0, -1)) {
    folder = path.join(folder, name);
    if (lstatIfExists(folder)?.isDirectory()) continue;
    fs.rmSync(folder, { force: true });
    makePrivateDir(folder);
  }
  const file = path.join(root, entry);
  // rmSync passes over a link that leads nowhere.
  if (lstatIfExists(file)?.isDirectory()) removeAll(file);
  else ignoring(['ENOENT'], () => fs.unlinkSync(file));
  return file;
}

export function putFile(root: string, entry: string, content: string | Buffer): void {
  fs.writeFileSync(clearWay(root, entry), content, { flag: 'wx', mode: 0o600 });
}

export function putLink(root: string, entry: string, target: string): void {
  fs.symlinkSync(target, clearWay(root, entry));
}

/** No real file is this large, and an agent can make one of any size in an instant. */
export const MOST_AGENT_FILE_BYTES = 256 * 1024 * 1024;

/** Calls `read` only if `file` is a plain file that really is in `root`. The sandbox may be running. */
export function withFileIn<T>(
  root: string,
  file: string,
  read: (file: string) => T,
  mostBytes = MOST_AGENT_FILE_BYTES,
): T | undefined {
  const held = holdWithin(root, file);
  if (!held) return undefined;
  try {
    const stats = fs.statSync(held.path);
    return stats.isFile() && stats.size <= mostBytes
      ? ignoring(['EACCES'], () => read(held.path))
      : undefined;
  } finally {
    held.release();
  }
}

export const readWithin = (root: string, file: string, mostBytes?: number) =>
  withFileIn(root, file, (opened) => fs.readFileSync(opened), mostBytes);
