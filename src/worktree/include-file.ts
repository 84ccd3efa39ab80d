import fs from 'node:fs';
import path from 'node:path';
import { readTextFile } from '../base/read-text.ts';

export const INCLUDE_FILE = '.worktreeinclude';

/** The patterns of ignored files that a checkout's `.worktreeinclude` asks to have copied. */
export async function readIncludePatterns(checkout: string): Promise<string[]> {
  const file = path.join(checkout, INCLUDE_FILE);
  const lines = fs.existsSync(file) ? (await readTextFile(file)).split(/[\r\n]/) : [];
  return lines.map((line) => line.trim()).filter((line) => line !== '' && !line.startsWith('#'));
}
