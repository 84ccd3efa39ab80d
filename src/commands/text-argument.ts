import path from 'node:path';
import { MusterError } from '../base/error.ts';
import { readText, readTextFile } from '../base/read-text.ts';
import type { App } from './app.ts';

/** Returns the text that was given as words, or reads it from the `--file`, where `-` means standard input. */
export function textArgument(
  { ctx, terminal }: App,
  words: string[],
  file: string | undefined,
): Promise<string> {
  if (file === undefined) return Promise.resolve(words.join(' '));
  if (words.length > 0)
    throw new MusterError('usage', 'There is both text and --file.', { hint: 'give one of them' });
  return file === '-'
    ? readText(terminal.streams.stdin, 'Standard input')
    : readTextFile(path.resolve(ctx.cwd, file));
}
