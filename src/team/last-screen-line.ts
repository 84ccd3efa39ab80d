/** How far up from the bottom a program's input box may start. */
const INPUT_BOX_LINES = 8;

const BORDER = /^\s*[╭┌╹]?[─▀▄]{10}/;
const PROMPT = /^\s*[›❯](\s|$)/;
/**
 * Matches a line that says nothing of the work: the user's own words, a tip, or tmux's notice of a dead pane.
 */
const ASIDE = /^\s*([›❯┃]|⎿\s+Tip:|Pane is dead)/;

/**
 * Guesses what a program is doing from its screen: the last line with a word in it, above the input box and
 * hints.
 */
export function lastMeaningfulLine(screen: string): string {
  const lines = screen.split('\n').filter((line) => line.trim() !== '');
  const atBottom = (mark: RegExp) => (line: string, n: number) =>
    n >= lines.length - INPUT_BOX_LINES && mark.test(line);
  const border = lines.findIndex(atBottom(BORDER));
  const box = border > 0 ? border : lines.findLastIndex(atBottom(PROMPT));
  const above = box > 0 ? lines.slice(0, box) : lines;
  return above.findLast((line) => /\p{L}{2}/u.test(line) && !ASIDE.test(line)) ?? '';
}
