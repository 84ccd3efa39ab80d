/**
 * Reads what was piped or redirected into a command that also has text of its own.
 *
 * A command inherits its caller's standard input, which may be the list that a `while read` loop is working through, or a
 * pipe that nobody will ever write to or close. So the input is taken only if it was made for this command, and it is
 * not waited for without end.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { listAncestors } from '../base/ancestors.ts';
import { MusterError } from '../base/error.ts';
import { checkTextSize } from '../base/limits.ts';
import { system } from '../base/system/index.ts';
import type { App } from './app.ts';

const STDIN = 0;
const WHAT = 'Standard input';
const PATIENCE_SECONDS = { first: 3, later: 30 };
const HINT = 'To read it to its end, add --stdin. To send none, add </dev/null.';

/** Programs that run a command and pass their input on to it unread. */
const WRAPPERS = /^(g?timeout|time|sudo|doas|caffeinate|npm|npx|pnpm|yarn|volta)$/;

/** Whether the input is also that of the script or program that ran this command. */
function isInherited(): boolean {
  const own = system.inputOf(process.pid)?.id;
  const shares = (pid: number) => own !== undefined && system.inputOf(pid)?.id === own;
  if (!shares(process.ppid)) return false;
  const programOf = (line: string) => path.basename(line.split(' ')[0] ?? '');
  const caller = listAncestors().find(({ commandLine }) => !WRAPPERS.test(programOf(commandLine())));
  return caller !== undefined && shares(caller.pid);
}

/** Reads by position, which leaves the file's offset where it is for any later command. */
function peekFile(size: number): Buffer {
  checkTextSize(size, WHAT);
  const bytes = Buffer.alloc(size);
  return bytes.subarray(0, fs.readSync(STDIN, bytes, 0, size, 0));
}

/** Reads a stream to its end. Unless `isPatient`, it gives up on one that falls silent, and says for how long. */
async function drain(stream: Readable, isPatient: boolean, signal: AbortSignal) {
  const source: AsyncIterator<Buffer> = stream[Symbol.asyncIterator]();
  const chunks: Buffer[] = [];
  const stop = () => stream.destroy();
  signal.addEventListener('abort', stop);
  let timer: NodeJS.Timeout | undefined;
  try {
    for (let size = 0; ; ) {
      const seconds = size === 0 ? PATIENCE_SECONDS.first : PATIENCE_SECONDS.later;
      const silence = new Promise<undefined>((resolve) => {
        // On a busy machine the data may be waiting already, so the event loop gets one more look.
        if (!isPatient) timer = setTimeout(() => setImmediate(resolve, undefined), seconds * 1000);
      });
      const next = await Promise.race([source.next(), silence]);
      clearTimeout(timer);
      if (!next || next.done) return { bytes: Buffer.concat(chunks), silentSeconds: next ? 0 : seconds };
      size += next.value.length;
      checkTextSize(size, WHAT);
      chunks.push(next.value);
    }
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    stop();
  }
}

/** A diff may have lines in any encoding, so bytes that are not UTF-8 are replaced, not refused. */
function toText(bytes: Buffer): string {
  if (bytes.includes(0))
    throw new MusterError('usage', `${WHAT} is not UTF-8 text.`, { hint: 'to send none, add </dev/null' });
  return new TextDecoder().decode(bytes);
}

/** Returns '' if there is no input for this command. With `isWanted`, the input is read whosever it is, however slow. */
export async function pipedInput({ ctx, terminal }: App, isWanted: boolean): Promise<string> {
  const stats = fs.fstatSync(STDIN);
  if (!isWanted) {
    if (!stats.isFile() && !stats.isFIFO() && !stats.isSocket()) return '';
    // dash opens a command's input file itself, so a file is judged by whether any of it has been read.
    if (stats.isFile() ? system.inputOf(process.pid)?.offset : isInherited()) {
      terminal.note(`${WHAT} belongs to the calling script, and was not read. ${HINT}`);
      return '';
    }
    if (stats.isFile()) return toText(peekFile(stats.size));
  }
  const { bytes, silentSeconds } = await drain(terminal.streams.stdin, isWanted, ctx.signal);
  if (silentSeconds === 0) return toText(bytes);
  const outcome = bytes.length > 0 ? `only its first ${bytes.length} bytes are sent` : 'it is left out';
  terminal.warn(`${WHAT} was silent for ${silentSeconds} s, so ${outcome}. ${HINT}`);
  return bytes.length > 0 ? `${toText(bytes)}\n[the input had not ended here]` : '';
}
