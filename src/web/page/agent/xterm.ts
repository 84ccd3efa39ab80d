/** xterm.js as a screen and a keyboard. Loaded on use. */
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import type { Keystrokes } from '../../../fleet/session/web-terminal.ts';
import type { ScreenFrame } from '../../../tmux/panes.ts';
import { drawFrame } from './draw-frame.ts';

/** The text shrinks to fit the width, down to where it would be hard to read. Past that, it scrolls. */
const FONT_PX = { least: 11, most: 14 };
const CELL_PER_FONT_PX = 0.605;

const nonce = document.querySelector<HTMLElement>('meta[name="style-nonce"]')?.nonce ?? '';

/** Gives the policy's nonce to the styles that `action` makes. xterm.js's documentOverride misses one of its three. */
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

/** `host` is what scrolls. */
export function openScreen(host: HTMLElement, onKeys: (keys: Keystrokes) => void, onLeave: () => void) {
  const { fontFamily, color, backgroundColor } = getComputedStyle(host);
  const terminal = new Terminal({
    fontFamily,
    lineHeight: 1.1,
    scrollback: 0,
    minimumContrastRatio: 3,
    theme: { foreground: color, background: backgroundColor },
    // This and the wheel would each make up arrow keys.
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
    // The browser pastes, and copies if there is something to copy.
    return !(ctrlKey && !altKey && (key === 'v' || (key === 'c' && terminal.hasSelection())));
  });
  withStyleNonce(() => terminal.open(host));
  // Tab belongs to the program, so it must not lead in here either.
  terminal.textarea?.setAttribute('tabindex', '-1');
  terminal.onData((text) => onKeys({ text, isPaste: false }));
  // Only tmux knows whether the program wants a paste in brackets.
  function onPaste(event: ClipboardEvent): void {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData('text/plain');
    if (text) onKeys({ text, isPaste: true });
  }
  terminal.element?.addEventListener('paste', onPaste, { capture: true });
  terminal.element?.addEventListener('copy', () => setTimeout(() => terminal.clearSelection()));

  function fit(): void {
    const { paddingLeft } = getComputedStyle(host);
    const room = host.clientWidth - 2 * Number.parseFloat(paddingLeft);
    const size = Math.floor((10 * room) / terminal.cols / CELL_PER_FONT_PX) / 10;
    terminal.options.fontSize = Math.max(FONT_PX.least, Math.min(FONT_PX.most, size));
  }
  const resizing = new ResizeObserver(() => requestAnimationFrame(fit));
  resizing.observe(host);

  // Where the screen is taller than its room, its last line of text is kept in view, until the reader scrolls.
  let [lastRow, placed] = [0, 0];
  terminal.onRender(() => {
    const isAtEnd = host.scrollHeight - host.scrollTop - host.clientHeight < 2;
    if (Math.abs(host.scrollTop - placed) > 2 && !isAtEnd) return;
    host.scrollTop = ((lastRow + 2) / terminal.rows) * host.scrollHeight - host.clientHeight;
    placed = host.scrollTop;
  });
  terminal.onCursorMove(() => {
    if (document.activeElement !== terminal.textarea) return;
    const left = (terminal.buffer.active.cursorX / terminal.cols) * host.scrollWidth - host.scrollLeft;
    if (left < 0 || left > 0.9 * host.clientWidth) host.scrollLeft += left - host.clientWidth / 2;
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
