import fs from 'node:fs';
import { ignoring } from '../error.ts';

export const GONE_OR_FOREIGN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

/** Reads a file in /proc. One whose process has gone, or is another user's, reads as empty. */
export function readProc(file: string): string {
  return ignoring(GONE_OR_FOREIGN, () => fs.readFileSync(`/proc/${file}`, 'utf8')) ?? '';
}
