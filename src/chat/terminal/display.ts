/**
 * This folder is the chat's access to the terminal and the clipboard. This file takes over the terminal and draws
 * whole frames. pi-tui's own renderer isn't used: it draws inline, writes logs under HOME, and throws on a line that
 * is too wide.
 */
import { CURSOR_MARKER, StdinBuffer, visibleWidth } from '@earendil-works/pi-tui';
import type { Size } from '../../ui/live-screen.ts';
import type { Streams } from '../../ui/terminal.ts';

/**
 * Switches to the alternate screen, hides the cursor, turns line wrap off, and has the terminal mark pastes
 * and report the mouse's buttons and drags in SGR form.
 */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1002h\x1b[?1006h';
const LEAVE = '\x1b[0m\x1b[?1006l\x1b[?1002l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';
const MOUSE_PREFIX = '\x1b[<';
const MOUSE_ACTIONS: Record<number, Mouse['action']> = { 0: 'press', 32: 'drag', 64: 'up', 65: 'down' };
/** The bits of a mouse code that stand for Shift, Alt and Ctrl, which are ignored. */
const MOUSE_MODIFIERS = 4 | 8 | 16;
/** Streamed text is drawn no more often than this. A key is drawn at once. */
const FRAME_MS = 30;

export type Point = { row: number; column: number };
export type Mouse = Point & { action: 'press' | 'drag' | 'release' | 'up' | 'down' };
export type Input = { key: string } | { paste: string } | { mouse: Mouse };

type Handlers = { render(size: Size): string[]; onInput(input: Input): void; onGone(): void };

function parseMouse(sequence: string): Mouse | undefined {
  const [code = 0, x = 1, y = 1] = sequence.slice(MOUSE_PREFIX.length, -1).split(';').map(Number);
  const action = MOUSE_ACTIONS[code & ~MOUSE_MODIFIERS];
  return action && { action: sequence.endsWith('m') ? 'release' : action, row: y - 1, column: x - 1 };
}

const moveTo = (row: number, column: number) => `\x1b[${row + 1};${column + 1}H`;

/**
 * Moves the terminal's own cursor to the text cursor. It stays hidden, but an input method opens its window
 * there.
 */
function moveCursor(lines: string[]): string {
  const row = lines.findIndex((line) => line.includes(CURSOR_MARKER));
  return row < 0 ? '' : moveTo(row, visibleWidth(lines[row]?.split(CURSOR_MARKER)[0] ?? ''));
}

export function openDisplay({ stdin, stdout }: Streams, { render, onInput, onGone }: Handlers) {
  const sequences = new StdinBuffer();
  let shown: string[] = [];
  let isOpen = false;
  let nextFrame: NodeJS.Timeout | undefined;

  function draw(): void {
    clearTimeout(nextFrame);
    nextFrame = undefined;
    if (!isOpen) return;
    const height = stdout.rows || 24;
    const lines = render({ width: stdout.columns || 80, height });
    let output = '';
    for (let row = 0; row < height; row++) {
      const line = lines[row] ?? '';
      if (line !== shown[row]) output += `${moveTo(row, 0)}\x1b[0m\x1b[K${line.replace(CURSOR_MARKER, '')}`;
      shown[row] = line;
    }
    if (output) stdout.write(output + moveCursor(lines));
  }
  function redraw(): void {
    if (isOpen) nextFrame ??= setTimeout(draw, FRAME_MS);
  }
  function repaint(): void {
    shown = [];
    draw();
  }
  function onData(data: string): void {
    sequences.process(data);
    draw();
  }
  function take(input: Input): void {
    if (isOpen) onInput(input);
    redraw();
  }
  sequences.on('paste', (paste) => take({ paste }));
  sequences.on('data', (key) => {
    if (!key.startsWith(MOUSE_PREFIX)) return take({ key });
    const mouse = parseMouse(key);
    if (mouse) take({ mouse });
  });
  // These listeners stay on after closing, because a terminal that has gone fails the very calls that restore
  // it.
  stdin.setEncoding('utf8').on('end', onGone).on('error', onGone);

  function open(): void {
    isOpen = true;
    process.on('exit', close);
    stdin.setRawMode(true).on('data', onData).resume();
    stdout.on('resize', repaint).write(ENTER);
    shown = [];
    redraw();
  }
  function close(): void {
    if (!isOpen) return;
    isOpen = false;
    clearTimeout(nextFrame);
    nextFrame = undefined;
    process.off('exit', close);
    stdout.off('resize', repaint).write(LEAVE);
    stdin.off('data', onData).setRawMode(false).pause();
  }
  /**
   * Suspends the process group, as the terminal's own Ctrl+Z would. Where no shell could resume it, the
   * system drops the signal.
   */
  function suspend(): void {
    close();
    process.kill(0, 'SIGTSTP');
    open();
    // A stopped process misses a resize, so the size is read again.
    process.kill(process.pid, 'SIGWINCH');
  }

  open();
  return { redraw, repaint, suspend, close };
}
