/** Uses xterm.js to show an agent's screen and to read keys. This file is loaded only when a terminal is shown. */
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import type { Keystrokes } from '../../../fleet/session/web-terminal.ts';
import type { ScreenFrame } from '../../../tmux/panes.ts';
import { drawFrame } from './draw-frame.ts';

/** The text shrinks to fit the width, down to where it would be hard to read. Past that, it scrolls. */
const FONT_PX = { least: 11, most: 14 };
const CELL_PER_FONT_PX = 0.605;

const nonce = document.querySelector<HTMLElement>('meta[name="style-nonce"]')?.nonce ?? '';

/**
 * Gives the content security policy's nonce to the style elements that `action` makes. xterm.js has an option for
 * this, `documentOverride`, but it misses one of the three elements.
 */
function withStyleNonce(action: () => void): void {
  const create = document.createElement.bind(document);
  document.createElement = (tag: string) => Object.assign(create(tag), tag === 'style' && { nonce });
  try {
    action();
  } finally {
    Reflect.deleteProperty(document, 'createElement');
  }
}

// xterm.js colours its spans by the style attribute, which the policy refuses.
HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === 'style') this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

export type Screen = ReturnType<typeof openScreen>;

/** Opens a screen inside `container`, which is the element that scrolls. `onLeave` is called for F6 and Ctrl+]. */
export function openScreen(container: HTMLElement, onKeys: (keys: Keystrokes) => void, onLeave: () => void) {
  const { fontFamily, color, backgroundColor } = getComputedStyle(container);
  const terminal = new Terminal({
    fontFamily,
    lineHeight: 1.1,
    scrollback: 0,
    minimumContrastRatio: 3,
    theme: { foreground: color, background: backgroundColor },
    // Alt+click and the wheel are turned off, because each would send arrow keys that the user never typed.
    altClickMovesCursor: false,
  });
  terminal.attachCustomWheelEventHandler(() => false);
  terminal.attachCustomKeyEventHandler((event) => {
    const { key, ctrlKey, altKey } = event;
    if (key === 'F6' || (ctrlKey && !altKey && key === ']')) {
      event.preventDefault();
      onLeave();
      return false;
    }
    // Ctrl+V is left to the browser, and so is Ctrl+C while text is selected.
    return !(ctrlKey && !altKey && (key === 'v' || (key === 'c' && terminal.hasSelection())));
  });
  withStyleNonce(() => terminal.open(container));
  // Tab goes to the program and so can't leave the terminal. It must therefore not lead into the terminal either.
  terminal.textarea?.setAttribute('tabindex', '-1');
  terminal.onData((text) => onKeys({ text, isPaste: false }));
  // A paste is marked and sent as it is, because only tmux knows whether the program wants it in brackets.
  function onPaste(event: ClipboardEvent): void {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData('text/plain');
    if (text) onKeys({ text, isPaste: true });
  }
  terminal.element?.addEventListener('paste', onPaste, { capture: true });
  terminal.element?.addEventListener('copy', () => setTimeout(() => terminal.clearSelection()));

  function fit(): void {
    const { paddingLeft } = getComputedStyle(container);
    const room = container.clientWidth - 2 * Number.parseFloat(paddingLeft);
    const size = Math.floor((10 * room) / terminal.cols / CELL_PER_FONT_PX) / 10;
    terminal.options.fontSize = Math.max(FONT_PX.least, Math.min(FONT_PX.most, size));
  }
  const resizing = new ResizeObserver(() => requestAnimationFrame(fit));
  resizing.observe(container);

  // Where the screen is taller than its room, its last line of text is kept in view, until the reader scrolls.
  let lastRow = 0;
  let scrolledTo = 0;
  terminal.onRender(() => {
    const isAtEnd = container.scrollHeight - container.scrollTop - container.clientHeight < 2;
    if (Math.abs(container.scrollTop - scrolledTo) > 2 && !isAtEnd) return;
    container.scrollTop = ((lastRow + 2) / terminal.rows) * container.scrollHeight - container.clientHeight;
    scrolledTo = container.scrollTop;
  });
  terminal.onCursorMove(() => {
    if (document.activeElement !== terminal.textarea) return;
    const left =
      (terminal.buffer.active.cursorX / terminal.cols) * container.scrollWidth - container.scrollLeft;
    if (left < 0 || left > 0.9 * container.clientWidth)
      container.scrollLeft += left - container.clientWidth / 2;
  });

  return {
    show(frame: ScreenFrame): void {
      if (frame.columns !== terminal.cols || frame.lines.length !== terminal.rows) {
        terminal.resize(frame.columns, frame.lines.length);
        fit();
      }
      lastRow = Math.max(
        frame.cursor.y,
        frame.lines.findLastIndex((line) => line.trim() !== ''),
      );
      terminal.write(drawFrame(frame));
    },
    focus: () => terminal.focus(),
    close(): void {
      resizing.disconnect();
      terminal.dispose();
    },
  };
}
