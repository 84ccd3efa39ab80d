/** What the adapters share for finding the last thing that an agent's model said, and the form in which it is given. */
import { stripVTControlCharacters } from 'node:util';
import { UNSAFE_CHARACTERS } from '../base/text/unsafe-characters.ts';
import { readProgramTail } from './sandboxed/program-files.ts';

export const MAX_MESSAGE_LENGTH = 2000;

const CUT_MARK = '\n[…]\n';
/** The message is nearly always in a transcript's last lines. The larger reads get past long results of tools. */
const TAIL_SIZES = [64 * 1024, 1024 * 1024, 16 * 1024 * 1024];

/**
 * Makes a message safe to print and bounds its length. A long one loses its middle, because a report tends to open
 * with its result and to close with its doubts. Returns undefined if there is nothing to read in it.
 */
export function tidyMessage(raw: string): string | undefined {
  const text = stripVTControlCharacters(raw).replace(UNSAFE_CHARACTERS, '').trim();
  if (text.length <= MAX_MESSAGE_LENGTH) return text || undefined;
  const half = Math.floor((MAX_MESSAGE_LENGTH - CUT_MARK.length) / 2);
  // A cut may split a surrogate pair, whose remaining half is dropped.
  return `${text.slice(0, half)}${CUT_MARK}${text.slice(-half)}`.replace(/\p{Cs}/gu, '');
}

/**
 * Searches transcripts of one record a line, from the end of the last file backwards, for a line in which `textOf`
 * finds words.
 */
export function findLastText(
  files: readonly string[],
  textOf: (line: string) => string | undefined,
): string | undefined {
  for (const file of files.toReversed()) {
    for (const size of TAIL_SIZES) {
      const { text, isWhole } = readProgramTail(file, size);
      for (const line of text.split('\n').reverse()) {
        const found = textOf(line);
        if (found?.trim()) return found;
      }
      if (isWhole) break;
      // This file may hold a message further back, so an earlier file's can't be called the last.
      if (size === TAIL_SIZES.at(-1)) return undefined;
    }
  }
  return undefined;
}
