import { createHash } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import type { StatusPatterns } from '../state/record.ts';
import type { Activity } from './adapter.ts';

/** Older output may quote anything. */
const LINES_READ = 12;

/** A program's status by its user's own patterns: the lowest line on the screen that matches one decides. */
export function readPatterns(patterns: StatusPatterns, screen: string): Activity | undefined {
  const lines = screen
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean);
  const matches = (pattern: string | undefined, line: string) =>
    pattern !== undefined && new RegExp(pattern, 'u').test(line);
  for (const [n, line] of [...lines.entries()].slice(-LINES_READ).reverse()) {
    // What stands above the line tells this time from the last.
    const mark = () => createHash('sha1').update(lines.slice(0, n).join('\n')).digest('hex');
    if (matches(patterns.waiting, line))
      return { status: 'waiting', dialog: { kind: 'other', summary: line.trim(), serial: mark() } };
    if (matches(patterns.running, line)) return { status: 'running' };
    if (matches(patterns.ready, line)) return { status: 'ready', mark: mark() };
  }
  return undefined;
}

/** What follows an escape character to move the cursor to another line, or to switch screens. */
const LEAVES_THE_LINE = /^(?:\[[\d;]*[ABEFHdfu]|\[\?1049h|[8M])/;

/**
 * The status in which a program's raw last output left it. Undefined if that can't be told, as when the program
 * draws all over its screen, so that what it wrote last need not be what stood lowest.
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
