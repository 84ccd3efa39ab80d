/** Reads a program's status with the regular expressions that the user configured for it. */
import { createHash } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import type { StatusPatterns } from '../state/record.ts';
import type { Activity } from './adapter.ts';

/** Only this many of the last lines are read, because older output may quote anything. */
const LINES_READ = 12;

/** The lowest line on the screen that matches one of the patterns decides the status. */
export function readPatterns(patterns: StatusPatterns, screen: string): Activity | undefined {
  const lines = screen
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean);
  const matches = (pattern: string | undefined, line: string) =>
    pattern !== undefined && new RegExp(pattern, 'u').test(line);
  for (const [n, line] of [...lines.entries()].slice(-LINES_READ).reverse()) {
    // A hash of the lines above distinguishes this occurrence of the line from an earlier one.
    const mark = () => createHash('sha1').update(lines.slice(0, n).join('\n')).digest('hex');
    if (matches(patterns.waiting, line))
      return { status: 'waiting', dialog: { kind: 'other', summary: line.trim(), serial: mark() } };
    if (matches(patterns.running, line)) return { status: 'running' };
    if (matches(patterns.ready, line)) return { status: 'ready', mark: mark() };
  }
  return undefined;
}

/** Matches what follows an escape character in a sequence that moves the cursor to another line or switches screens. */
const LEAVES_THE_LINE = /^(?:\[[\d;]*[ABEFHdfu]|\[\?1049h|[8M])/;

/**
 * Reads the status from the last raw output of a program. Returns undefined if it can't be told, as when the program
 * moves its cursor around, so that what it wrote last need not be the lowest line on the screen.
 */
export function readLastOutput(patterns: StatusPatterns, output: string): Activity['status'] | undefined {
  const rows = output.split('\n').slice(-LINES_READ - 1);
  const sequences = rows.flatMap((row) => row.split('\x1b').slice(1));
  if (sequences.some((sequence) => LEAVES_THE_LINE.test(sequence))) return undefined;
  const lines = rows
    .flatMap((row) => stripVTControlCharacters(row).split('\r'))
    .filter((line) => line.trim());
  const status = readPatterns(patterns, lines.join('\n'))?.status;
  // Anything after the ready line may be the start of another turn.
  return status === 'ready' ? readPatterns(patterns, lines.at(-1) ?? '')?.status : status;
}
