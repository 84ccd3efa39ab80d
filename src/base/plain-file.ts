/** Reading in a folder that a sandbox can write, where a file may be a link to a secret, or a pipe that never ends. */
import fs from 'node:fs';
import { ignoring } from './error.ts';
import { isInside, lstatIfExists, realPathIfExists } from './files.ts';

/** Opens a file for reading, unless it is missing or is anything but a plain file. The caller closes it. */
export function openPlainFile(file: string): number | undefined {
  if (!lstatIfExists(file)?.isFile()) return undefined;
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const open = () => fs.openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const descriptor = ignoring(['ENOENT', 'ENOTDIR', 'ELOOP'], open);
  if (descriptor === undefined || fs.fstatSync(descriptor).isFile()) return descriptor;
  fs.closeSync(descriptor);
  return undefined;
}

/** Gives `use` the descriptor of a plain file. Returns undefined if there is no such file. */
export function withPlainFile<T>(file: string, use: (descriptor: number) => T): T | undefined {
  const descriptor = openPlainFile(file);
  if (descriptor === undefined) return undefined;
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export const readPlainFile = (file: string) => withPlainFile(file, (fd) => fs.readFileSync(fd, 'utf8'));

/** Linux's flag for a descriptor that only names a file, so that opening a pipe or a device does nothing. */
const O_PATH = 0o10000000;

const UNREACHABLE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'ENAMETOOLONG'];

/**
 * Takes hold of a file of any kind, but only if it really is in `root`. Until it is released, `path` leads to the very
 * file that was checked, whatever becomes of its name. This needs Linux.
 */
export function holdWithin(root: string, file: string): { path: string; release(): void } | undefined {
  const descriptor = ignoring(UNREACHABLE, () => fs.openSync(file, O_PATH));
  if (descriptor === undefined) return undefined;
  const held = { path: `/proc/self/fd/${descriptor}`, release: () => fs.closeSync(descriptor) };
  if (ignoring(UNREACHABLE, () => isInside(realPathIfExists(root) ?? root, fs.readlinkSync(held.path))))
    return held;
  held.release();
  return undefined;
}
