import { stripVTControlCharacters } from 'node:util';

/** Each of these characters takes one column in a terminal. */
export const SIMPLE_TEXT = /^[ -~…↓]*$/;

/** The columns that text takes in a terminal. */
export function widthOf(text: string): number {
  const plain = stripVTControlCharacters(text);
  if (SIMPLE_TEXT.test(plain)) return plain.length;
  // The package is loaded on first use, because that takes 30 ms and most commands never need it.
  return (require('string-width') as typeof import('string-width')).default(text);
}
