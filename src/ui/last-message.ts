import { oneLine } from './escape.ts';
import { fit } from './table.ts';

const DEFAULT_WIDTH = 100;
const LEAST_WIDTH = 10;

// These packages are loaded on first use, because most tables have no message that is too long for a line.
const wrap = (text: string, width: number) =>
  (require('wrap-ansi') as typeof import('wrap-ansi')).default(text, width, { hard: true }).split('\n');
const keepEnd = (text: string, width: number) =>
  (require('cli-truncate') as typeof import('cli-truncate')).default(text, width, { position: 'start' });

/** Shows an agent's last message in at most two lines. Of a longer one they are its start and its end. */
export function renderLastMessage(message: string | null, label: string, width = DEFAULT_WIDTH): string[] {
  if (!message) return [];
  const room = Math.max(LEAST_WIDTH, width - label.length);
  const text = oneLine(message);
  const wrapped = fit(text, room) === text ? [text] : wrap(text, room);
  const lines = wrapped.length > 2 ? [fit(text, room), fit(keepEnd(text, room), room)] : wrapped;
  return lines.map((line, n) => (n === 0 ? label : ' '.repeat(label.length)) + line);
}
