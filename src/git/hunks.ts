/** Reads one file's change by object id, so that the file's name never reaches git. */
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { git, gitFailure, splitLines, tryGit } from './git.ts';

const MAX_FILE_MIB = 2;
const TIMEOUT_MS = 10_000;

const tooMuch = (message: string) =>
  new MusterError('failed', message, { hint: 'read it in a terminal: muster diff NAME' });

async function readWhole(at: Place, args: string[]): Promise<string> {
  const ran = await tryGit(at, args, { timeoutMs: TIMEOUT_MS, env: { GIT_DIFF_OPTS: undefined } });
  if (ran.timedOut) throw tooMuch(`git could not compare this file in ${TIMEOUT_MS / 1000} s.`);
  if (ran.code !== 0) throw gitFailure(args, ran);
  return ran.stdout;
}

function wholeFileHunk(text: string, sign: '+' | '-'): string {
  if (text === '') return '';
  const lines = text.split('\n');
  const ending = lines.at(-1) === '' ? lines.pop() : '\\ No newline at end of file\n';
  const ranges = sign === '+' ? `-0,0 +1,${lines.length}` : `-1,${lines.length} +0,0`;
  return `@@ ${ranges} @@\n${lines.map((line) => `${sign}${line}\n`).join('')}${ending}`;
}

/** Returns the hunks from one blob to another. `before` is null for an added file, and `after` for a deleted one. */
export async function readHunks(at: Place, before: string | null, after: string | null): Promise<string> {
  const blobs = [before, after].filter((id) => id !== null);
  const sizes = await git(at, ['cat-file', '--batch-check=%(objecttype) %(objectsize)'], {
    input: blobs.map((id) => `${id}\n`).join(''),
  });
  for (const [type, size] of splitLines(sizes).map((line) => line.split(' '))) {
    if (type !== 'blob') throw new MusterError('usage', 'The repository holds no such file.');
    if (Number(size) > MAX_FILE_MIB * 1024 * 1024)
      throw tooMuch(`This file is larger than ${MAX_FILE_MIB} MiB, the most that is shown here.`);
  }
  if (!before || !after)
    return wholeFileHunk(await readWhole(at, ['cat-file', 'blob', ...blobs]), after ? '+' : '-');
  const plain = ['--no-ext-diff', '--no-textconv', '--no-color', '--no-relative', '--text', '--unified=3'];
  const patch = await readWhole(at, ['diff', ...plain, before, after]);
  const start = patch.indexOf('\n@@ ');
  return start < 0 ? '' : patch.slice(start + 1);
}
