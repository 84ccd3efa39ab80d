/** Reading an agent's screen and typing at it from the web page. Unlike attaching, this doesn't resize its window. */

import * as z from 'zod';
import { terminalText } from '../../agents/deliver.ts';
import { MusterError } from '../../base/error.ts';
import { checkTextSize } from '../../base/limits.ts';
import type { Agent } from '../../state/record.ts';
import { checkLineFits, paste, type } from '../../tmux/input.ts';
import { captureFrame, listPanes, type ScreenFrame } from '../../tmux/panes.ts';
import { paneOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { defineStep, nothing } from '../remote-steps.ts';
import { requirePane } from './logs.ts';

/** Returns what the agent's window shows now, or null if no program is running in it. */
async function readFrameHere(ctx: Context, agent: Agent): Promise<ScreenFrame | null> {
  const pane = paneOf(await listPanes(ctx.env), agent);
  return (pane && !pane.dead && (await captureFrame(ctx.env, pane.id))) || null;
}

export const readFrame = defineStep({
  name: 'frame',
  input: nothing,
  output: z
    .object({
      columns: z.int(),
      lines: z.array(z.string()),
      cursor: z.object({ x: z.int(), y: z.int(), isShown: z.boolean() }),
      hasApplicationArrows: z.boolean(),
    })
    .nullable(),
  isReadOnly: true,
  ifGone: () => null,
  run: readFrameHere,
});

export const keystrokes = z.object({ text: z.string().min(1), isPaste: z.boolean().default(false) });

export type Keystrokes = z.infer<typeof keystrokes>;

/** `lineBytes` is how long earlier input has made the line that is not yet entered. */
const typeInput = keystrokes.extend({ lineBytes: z.int().default(0) });

/** Enter, Ctrl+C, Ctrl+D and Ctrl+U each leave a terminal in line mode with an empty line. */
const LINE_ENDS = '\r\n\x03\x04\x15';
const BACKSPACE = '\x7f';

/** Gives the bytes in the longest line that `text` makes and in its last, when it continues a line of `lineBytes`. */
export function measureLines(text: string, lineBytes: number): { longest: number; last: number } {
  let last = lineBytes;
  let longest = 0;
  for (const key of text) {
    if (LINE_ENDS.includes(key)) last = 0;
    else last = key === BACKSPACE ? Math.max(0, last - 1) : last + Buffer.byteLength(key);
    longest = Math.max(longest, last);
  }
  return { longest, last };
}

/** Types or pastes at once, without waiting for the lock that `send` takes, because Ctrl+C must always get through. */
async function typeAtHere(ctx: Context, agent: Agent, input: z.infer<typeof typeInput>): Promise<void> {
  const { text, isPaste, lineBytes } = input;
  checkTextSize(Buffer.byteLength(text), 'The input');
  // This refuses control characters, with which text could end the bracketed paste and have the rest taken as keys.
  if (isPaste) terminalText(text);
  const pane = await requirePane(ctx, agent, 'agent');
  await checkLineFits(ctx.env, pane, measureLines(text, lineBytes).longest);
  // A terminal pastes line ends as Enter does.
  const writing = isPaste ? paste(ctx.env, pane, text.replace(/\r?\n/g, '\r')) : type(ctx.env, pane, text);
  if (await writing) return;
  throw new MusterError('failed', `${agent.name} has exited, so nothing was typed.`, {
    hint: `bring it back: muster resume ${agent.name}`,
  });
}

export const typeAt = defineStep({
  name: 'type',
  input: typeInput,
  output: nothing,
  uncertainty: () => 'that was typed',
  run: typeAtHere,
});
