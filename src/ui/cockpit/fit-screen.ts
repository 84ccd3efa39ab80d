import wrapAnsi from 'wrap-ansi';

/** A row that holds nothing, or only the sides of a frame. */
const isEmpty = (line: string) => /^[\s│┃]*$/.test(line);
const hasWords = (line: string) => /[\p{L}\p{N}]/u.test(line);

/**
 * Makes a program's screen readable in a smaller space. A full-screen program draws a short conversation at the top of
 * its pane and its input box at the bottom, so the empty rows between them are closed up. Text that is too wide is
 * wrapped, without the padding that aligned it. Rules and frames are left to be cut.
 */
export function fitScreen(lines: readonly string[], width: number): string[] {
  return lines
    .filter((line, n) => !isEmpty(line) || !isEmpty(lines[n - 1] ?? ''))
    .flatMap((line) => {
      if (line.length <= width || !hasWords(line)) return line;
      const unpadded = line.replace(/([ ─━╌])\1{7,}/g, '$1$1');
      return wrapAnsi(unpadded, width, { hard: true, trim: false }).split('\n');
    });
}
