/** Replicating files and folders by hard links, with paths as raw bytes so that any file name works. */
import fs from 'node:fs';
import { errorCode, ignoring } from '../../base/error.ts';
import { type RawPath, under } from '../../base/raw-path.ts';

const SLASH = Buffer.from('/');

/** Linking fails with these across file systems, on one without hard links, and for another user's file. */
const CANNOT_LINK = ['EXDEV', 'EPERM', 'EMLINK', 'ENOTSUP', 'ENOSYS', 'EACCES'];

export const lstatRaw = (file: Buffer) =>
  ignoring(['ENOTDIR'], () => fs.lstatSync(file, { throwIfNoEntry: false }));

/** Since `file` was listed, an agent may have put a link to one of the user's folders in the place of one of its own. */
export const isBeyondLink = (root: string, file: RawPath) =>
  [...file.matchAll(/\//g)].some(({ index }) =>
    lstatRaw(under(root, file.slice(0, index)))?.isSymbolicLink(),
  );

function linkFile(from: Buffer, to: Buffer, stat: fs.Stats): void {
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (!CANNOT_LINK.includes(errorCode(error) ?? '')) throw error;
    fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
    fs.utimesSync(to, stat.atimeMs / 1000, stat.mtimeMs / 1000);
  }
}

/**
 * Makes `to` a replica of the file or folder `from`, and returns its size. Files are hard links where they can be, so
 * no content is copied. Sockets, pipes and what this user can't read are passed over.
 */
export function linkTree(from: Buffer, to: Buffer): number {
  const stat = lstatRaw(from);
  if (stat?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, 'buffer'), to);
  if (stat?.isFile()) {
    try {
      linkFile(from, to, stat);
    } catch (error) {
      if (isReadable(from)) throw error;
    }
    return stat.size;
  }
  if (!stat?.isDirectory()) return 0;
  fs.mkdirSync(to);
  fs.chmodSync(to, stat.mode | 0o700);
  const names = ignoring(['EACCES'], () => fs.readdirSync(from, 'buffer')) ?? [];
  const inner = (folder: Buffer, name: Buffer) => Buffer.concat([folder, SLASH, name]);
  return names.reduce((bytes, name) => bytes + linkTree(inner(from, name), inner(to, name)), 0);
}

export function isReadable(file: Buffer): boolean {
  return ignoring(['EACCES'], () => fs.accessSync(file, fs.constants.R_OK) ?? true) ?? false;
}

/** Clears `entry` in the folder `root`, and makes its parents real folders, so that no link leads a write elsewhere. */
export function makeRoomFor(root: string, entry: RawPath): Buffer {
  fs.mkdirSync(root, { recursive: true });
  for (const { index } of entry.matchAll(/\//g)) {
    const parent = under(root, entry.slice(0, index));
    if (lstatRaw(parent)?.isDirectory()) continue;
    fs.rmSync(parent, { force: true });
    fs.mkdirSync(parent);
  }
  const target = under(root, entry);
  if (lstatRaw(target)) fs.rmSync(target, { recursive: true, force: true });
  return target;
}

/** Replaces each of `entries` in the folder `to` with a replica of the one in `from`, and returns their size. */
export function linkEntries(from: string, to: string, entries: readonly RawPath[]): number {
  return entries
    .filter((entry) => lstatRaw(under(from, entry)) && !isBeyondLink(from, entry))
    .reduce((bytes, entry) => bytes + linkTree(under(from, entry), makeRoomFor(to, entry)), 0);
}
