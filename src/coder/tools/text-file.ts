import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { MusterError } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { noSuchPath, type WorkPath } from './work-path.ts';

const MAX_FILE_MIB = 16;
/** git looks this far into a file for a NUL byte, to decide whether the file is binary. */
const SNIFFED_BYTES = 8000;

/** Any bytes are valid Latin-1, so Latin-1 stands in for every encoding that can't be recognised. */
type Encoding = 'UTF-8' | 'UTF-16LE' | 'UTF-16BE' | 'Latin-1';

/** `encode` writes text in the file's encoding. For unchanged text it returns the original bytes, BOM included. */
type Decoded = { text: string; encoding: Encoding; encode(text: string): Buffer };

export const digestOf = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

/** Reads a regular file, or returns null if nothing is at that path. */
export function readBytes({ real, name }: WorkPath): Buffer | null {
  const stats = lstatIfExists(real);
  if (!stats) return null;
  if (stats.isDirectory()) throw new MusterError('usage', `${name} is a folder.`, { hint: 'use list_dir' });
  if (!stats.isFile()) throw new MusterError('usage', `${name} is not a regular file.`);
  if (stats.size > MAX_FILE_MIB * 1024 * 1024) {
    throw new MusterError('usage', `${name} is larger than the limit of ${MAX_FILE_MIB} MiB.`, {
      hint: 'use search or run_terminal',
    });
  }
  return fs.readFileSync(real);
}

function toLatin1(text: string): Buffer {
  const [foreign] = /[\u0100-\u{10ffff}]/u.exec(text) ?? [];
  if (foreign === undefined) return Buffer.from(text, 'latin1');
  throw new MusterError('usage', `The file is not UTF-8, and "${foreign}" can't be written in Latin-1.`, {
    hint: 'use an escape for that character',
  });
}

/** Detects the encoding and decodes the bytes. Returns undefined for binary data. */
export function decode(bytes: Buffer): Decoded | undefined {
  const mark = bytes.toString('hex', 0, 2);
  if ((mark === 'fffe' || mark === 'feff') && bytes.length % 2 === 0) {
    const ordered = (pairs: Buffer) => (mark === 'feff' ? Buffer.from(pairs).swap16() : pairs);
    return {
      text: ordered(bytes).toString('utf16le', 2),
      encoding: mark === 'feff' ? 'UTF-16BE' : 'UTF-16LE',
      encode: (text) => ordered(Buffer.from(`\ufeff${text}`, 'utf16le')),
    };
  }
  if (bytes.subarray(0, SNIFFED_BYTES).includes(0)) return undefined;
  if (!isUtf8(bytes)) return { text: bytes.toString('latin1'), encoding: 'Latin-1', encode: toLatin1 };
  const bom = bytes.toString('hex', 0, 3) === 'efbbbf' ? '\ufeff' : '';
  return {
    text: bytes.toString().slice(bom.length),
    encoding: 'UTF-8',
    encode: (text) => Buffer.from(bom + text),
  };
}

export function readDecoded(file: WorkPath): Decoded & { bytes: Buffer } {
  const bytes = readBytes(file);
  if (!bytes) throw noSuchPath(file);
  const decoded = decode(bytes);
  if (!decoded) throw new MusterError('usage', `${file.name} is a binary file of ${bytes.length} bytes.`);
  return { ...decoded, bytes };
}
