import { emitKeypressEvents, type Key } from 'node:readline';
import { fit } from './table.ts';
import type { Streams } from './terminal.ts';

/**
 * Switches to the alternate screen, hides the cursor, turns line wrap off, and has the terminal mark pastes.
 */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[2J';
const LEAVE = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';

export type Size = { width: number; height: number };

export type LiveScreen = {
  redraw(): void;
  /** Gives the terminal back while `action` runs. */
  handOver(action: () => Promise<unknown>): Promise<void>;
  close(): void;
};

/** Takes over the terminal. Only lines that changed are written, in one write, so nothing flickers. */
export function openLiveScreen(
  { stdin, stdout }: Streams,
  render: (size: Size) => string[],
  onKey: (key: Key) => void,
): LiveScreen {
  let shown: string[] = [];
  let isOpen = false;

  function redraw(): void {
    if (!isOpen) return;
    const size = { width: stdout.columns || 80, height: stdout.rows || 24 };
    const lines = render(size);
    let output = '';
    for (let row = 0; row < size.height; row++) {
      const line = lines[row] ?? '';
      if (line !== shown[row]) output += `\x1b[${row + 1};1H\x1b[K${fit(line, size.width)}`;
      shown[row] = line;
    }
    if (output) stdout.write(output);
  }
  function repaint(): void {
    shown = [];
    redraw();
  }
  function onKeypress(_: unknown, key: Key): void {
    // Raw mode turns off the terminal's own Ctrl+Z, so the process suspends itself.
    if (key.ctrl && key.name === 'z') void handOver(async () => process.kill(process.pid, 'SIGSTOP'));
    else onKey(key);
  }

  function open(): void {
    isOpen = true;
    stdout.write(ENTER);
    stdout.on('resize', repaint);
    process.on('exit', close);
    if (stdin.isTTY) stdin.setRawMode(true).on('keypress', onKeypress).resume();
    repaint();
  }
  function close(): void {
    if (!isOpen) return;
    isOpen = false;
    stdout.off('resize', repaint);
    process.off('exit', close);
    if (stdin.isTTY) stdin.off('keypress', onKeypress).setRawMode(false).pause();
    stdout.write(LEAVE);
  }
  async function handOver(action: () => Promise<unknown>): Promise<void> {
    close();
    await action().finally(open);
  }

  emitKeypressEvents(stdin);
  open();
  return { redraw, handOver, close };
}
