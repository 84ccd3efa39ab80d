import { stripVTControlCharacters } from 'node:util';
import { head } from './bounds.ts';

const HEAD_CHARS = 8000;
const TAIL_CHARS = 24_000;
const ADVICE = 'to see them, send the output to a file and read that, or filter it';

/** Holds what a command has printed and the model has not yet seen. Of long output it keeps the start and the end. */
export function unreadOutput() {
  let text = '';
  let cut = 0;
  return {
    add(chunk: string): void {
      text += chunk;
      if (text.length <= HEAD_CHARS + TAIL_CHARS) return;
      cut += text.length - HEAD_CHARS - TAIL_CHARS;
      text = text.slice(0, HEAD_CHARS) + text.slice(-TAIL_CHARS);
    },
    take(): string {
      const tail = text.slice(HEAD_CHARS).replace(/^[\udc00-\udfff]/, '');
      const whole =
        cut > 0 ? `${head(text, HEAD_CHARS)}\n[${cut} characters cut here; ${ADVICE}]\n${tail}` : text;
      text = '';
      cut = 0;
      return stripVTControlCharacters(whole).replaceAll('\0', '');
    },
  };
}
