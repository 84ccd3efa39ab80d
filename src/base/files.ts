import fs from 'node:fs';
import path from 'node:path';
import type * as z from 'zod';
import { errorCode, ignoring } from './error.ts';

const ABSENT = ['ENOENT', 'ENOTDIR'];

/** Returns 12 random hex digits, for ids and scratch files. They are too few for a secret. */
export function uniqueId(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(6))).toString('hex');
}

/** A pipe or a device counts as missing. An agent can put one where a file is expected, and reading it would never end. */
function withOpenFile<T>(file: string, read: (descriptor: number, size: number) => T): T | undefined {
  const descriptor = ignoring(ABSENT, () =>
    fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK),
  );
  if (descriptor === undefined) return undefined;
  try {
    const stats = fs.fstatSync(descriptor);
    return stats.isFIFO() || stats.isCharacterDevice() ? undefined : read(descriptor, stats.size);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function readIfExists(file: string): string | undefined {
  // A watcher asks for many absent files, and a thrown error costs far more than a call to lstat.
  if (!lstatIfExists(file)) return undefined;
  return withOpenFile(file, (descriptor) => fs.readFileSync(descriptor, 'utf8'));
}

export function listIfExists(dir: string): string[] {
  return ignoring(ABSENT, () => fs.readdirSync(dir)) ?? [];
}

export function lstatIfExists(file: string): fs.Stats | undefined {
  return ignoring(ABSENT, () => fs.lstatSync(file, { throwIfNoEntry: false }));
}

export function realPathIfExists(file: string): string | undefined {
  return ignoring(ABSENT, () => fs.realpathSync.native(file));
}

export function makePrivateDir(dir: string): void {
  fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
}

export function removeAll(target: string): void {
  fs.rmSync(target, { recursive: true, force: true });
}

export function isInside(parent: string, child: string): boolean {
  return child === parent || child.startsWith(parent.endsWith(path.sep) ? parent : parent + path.sep);
}

/** Returns undefined unless `text` is JSON that fits `schema`. That suits a file which muster can do without. */
export function parseJson<T>(schema: z.ZodType<T>, text: string | undefined): T | undefined {
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

type WriteOptions = {
  /** The folder in which the new content is written before it is renamed. It must be on the same file system. */
  stagingDir?: string;
  /** Flush to disk first, so that a power cut can't leave an empty file. */
  durable?: boolean;
};

/** Replaces a file so that readers see all of the old content or all of the new. A failed write leaves the old. */
export function writeAtomic(file: string, content: string, options: WriteOptions = {}): void {
  const staged = path.join(options.stagingDir ?? path.dirname(file), `.${uniqueId()}.tmp`);
  try {
    fs.writeFileSync(staged, Buffer.from(content), { mode: 0o600, flush: options.durable ?? false });
    fs.renameSync(staged, file);
  } catch (error) {
    fs.rmSync(staged, { force: true });
    throw error;
  }
}

/** Creates a file, whole and flushed to disk, unless it exists. Says whether this call was the one that created it. */
export function createAtomic(file: string, content: string): boolean {
  const staged = path.join(path.dirname(file), `.${uniqueId()}.new`);
  try {
    writeAtomic(staged, content, { durable: true });
    // Unlike a rename, a link fails if another process created the file first.
    fs.linkSync(staged, file);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

/** Reads at most the last `most` bytes of a file of any size. A missing file counts as empty. */
export function readLastBytes(file: string, most: number): { bytes: Buffer; isWhole: boolean } {
  const last = withOpenFile(file, (descriptor, size) => {
    const tail = Buffer.alloc(Math.min(size, most));
    const length = fs.readSync(descriptor, tail, { position: size - tail.length });
    return { bytes: tail.subarray(0, length), isWhole: size <= most };
  });
  return last ?? { bytes: Buffer.alloc(0), isWhole: true };
}

/** Reads at most the first `most` bytes of a file of any size. A missing file counts as empty. */
export function readFirstBytes(file: string, most: number): Buffer {
  const head = Buffer.allocUnsafe(most);
  return head.subarray(0, withOpenFile(file, (descriptor) => fs.readSync(descriptor, head)) ?? 0);
}

export function readTail(file: string, maxBytes: number): { text: string; isWhole: boolean } {
  const { bytes, isWhole } = readLastBytes(file, maxBytes);
  return { text: bytes.toString(), isWhole };
}
