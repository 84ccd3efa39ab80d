import type { ScreenFrame } from '../../../tmux/panes.ts';

/**
 * Matches, in this order: a colour sequence, which is captured so that it can be kept; a link; any other escape
 * sequence; and any control character except tab and the two that switch line drawing on and off.
 */
const CODES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is about
  /(\x1b\[[\d;:]*m)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|(?![\t\x0e\x0f])\p{Cc}/gu;

/** tmux gives these emoji two cells and xterm.js only one, so each gets a space after it. */
const EMOJI = /(?![\p{Regional_Indicator}\u{1f200}-\u{1f2ff}])\p{Emoji_Presentation}/gu;

const mode = (number: number, isOn: boolean) => `\x1b[?${number}${isOn ? 'h' : 'l'}`;
const moveTo = (x: number, y: number) => `\x1b[${y + 1};${x + 1}H`;

/**
 * Turns off wrapping and colour, loads tmux's line-drawing characters without selecting them, and clears the screen.
 */
const RESET = `${mode(7, false)}\x1b[0m\x1b)0\x0f\x1b[2J`;

/**
 * Returns the text that makes xterm.js show a frame. Only text and colours are passed on. No query and no request for
 * focus or mouse reports reaches xterm.js, so all that it ever sends to the agent was typed by the user.
 */
export function drawFrame({ lines, cursor, hasApplicationArrows }: ScreenFrame): string {
  const rows = lines.map((line, y) => moveTo(0, y) + line.replace(CODES, '$1').replace(EMOJI, '$& '));
  return (
    RESET +
    rows.join('') +
    moveTo(cursor.x, cursor.y) +
    mode(25, cursor.isShown) +
    mode(1, hasApplicationArrows)
  );
}
