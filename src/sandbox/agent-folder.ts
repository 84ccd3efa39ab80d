/**
 * Reads and writes, from outside, a folder that a sandbox can write. Any entry there may be a symbolic link to one of
 * the user's files.
 */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../base/error.ts';
import { isInside, lstatIfExists, makePrivateDir, realPathIfExists, removeAll } from '../base/files.ts';

/** Clears the way for `entry`, through real folders only. Nothing may be running in the sandbox meanwhile. */
function clearWay(root: string, entry: string): string {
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

/** Reads a file only if it really is in `root`. The open file is what is checked, so the sandbox may be running. */
export function readWithin(root: string, file: string): Buffer | undefined {
  const { O_RDONLY, O_NONBLOCK } = fs.constants;
  const descriptor = ignoring(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.openSync(file, O_RDONLY | O_NONBLOCK));
  if (descriptor === undefined) return undefined;
  try {
    const isWithin = isInside(realPathIfExists(root) ?? root, fs.readlinkSync(`/proc/self/fd/${descriptor}`));
    return isWithin && fs.fstatSync(descriptor).isFile() ? fs.readFileSync(descriptor) : undefined;
  } finally {
    fs.closeSync(descriptor);
  }
}
