import { setTimeout as sleep } from 'node:timers/promises';
import { MusterError } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import { KEYS } from '../../tmux/input.ts';
import type { Answer, Channel, Message, Signals } from '../adapter.ts';
import type { Dialog } from '../dialog.ts';
import { isShowing } from '../turn.ts';
import { ANSWERS } from './claude-dialog.ts';
import { processStatus } from './claude-files.ts';
import { readScreen, type Screen } from './claude-screen.ts';

const BACKSPACE = '\x7f';
/** Ctrl+S. The program keeps the draft, and puts it back after the next message. */
const STASH = '\x13';
const PROBE = '¤';
const REDRAW_MS = 10_000;
const CONFIRM_MS = 10_000;
/**
 * A dialog ignores Enter for 100 to 200 ms after it is drawn, though its cursor moves. Nothing shows when that
 * is over, or when it was drawn, and a second Enter could answer the next request.
 */
const GUARD_MS = 600;

type Look = Awaited<ReturnType<Channel['read']>> & Screen;

async function look(channel: Channel): Promise<Look> {
  const seen = await channel.read();
  return { ...seen, ...readScreen(seen.signals.screen) };
}

function lookUntil(channel: Channel, isThere: (seen: Look) => unknown, timeoutMs = REDRAW_MS) {
  const probe = async () => {
    const seen = await look(channel);
    return isThere(seen) ? seen : undefined;
  };
  return poll(probe, { timeoutMs, signal: channel.signal });
}

function fail(message: string): never {
  throw new MusterError('failed', message, { hint: 'look at its screen with muster attach' });
}

/** Returns the screen with the box empty. */
async function emptyBox(channel: Channel, seen: Look): Promise<Look> {
  if (seen.input?.isShell) fail("Claude Code's input box is in shell mode, so nothing was sent.");
  const shown = seen.input?.text;
  if (!shown) return seen;
  const changed = async (from: Look) =>
    (await lookUntil(channel, ({ input }) => input && input.text !== from.input?.text)) ??
    fail("Claude Code's input box holds text that could not be put aside, so nothing was sent.");
  // A placeholder looks just like a draft, but gives way to anything that is added.
  await channel.paste(PROBE);
  const probed = await changed(seen);
  await channel.type(BACKSPACE);
  const restored = await changed(probed);
  if (probed.input?.text === PROBE) return restored;
  await channel.type(STASH);
  return changed(restored);
}

/** Text that the input box will take for a message and nothing else. */
export function asMessage(text: string): string {
  // Spaces don't stop a slash command or a word that quits, and invisible characters are removed.
  const isCommand = /^\s*(\/|(exit|quit|:w?q!?)\s*$)/i.test(text);
  const lead = isCommand ? '\\' : text.startsWith('!') ? ' ' : '';
  // Without the last space, Enter would complete an @file or :emoji, or break the line after a backslash.
  return `${lead}${text} `;
}

const submissions = (signals: Signals) =>
  signals.events.filter(({ name }) => name === 'UserPromptSubmit').length;

export async function deliver(channel: Channel, { text, raw }: Message): Promise<{ confirmed: boolean }> {
  const first = await lookUntil(channel, ({ input, panel }) => input || panel);
  if (!first?.input || first.panel) fail('Claude Code is not showing its input box, so nothing was sent.');
  const empty = await emptyBox(channel, first);
  const before = { count: submissions(empty.signals), at: processStatus(empty.signals)?.promptedAt };

  await channel.paste(raw ? text : asMessage(text));
  // Enter on an empty box would approve a dialog that opens just then. With text in it, Enter only sends.
  const holdsText = ({ input }: Look) =>
    input?.text && (input.text !== empty.input?.text || input.text === text.trim());
  const filled =
    (await lookUntil(channel, holdsText)) ??
    fail("The message did not appear in Claude Code's input box, so it was not submitted.");
  await channel.submit();

  const isTaken = ({ signals }: Look) =>
    submissions(signals) > before.count || (processStatus(signals)?.promptedAt ?? 0) > (before.at ?? 0);
  const isStillThere = ({ input }: Look) => input?.text === filled.input?.text;
  const wantsReview = ({ input, transcript }: Look) =>
    input?.text && /^ {2,}Removed \d+ invisible char/.test(transcript.at(-1) ?? '');
  // No signal marks a command for the program itself.
  const isOver = (seen: Look) => isTaken(seen) || wantsReview(seen) || (raw && !isStillThere(seen));
  const last = (await lookUntil(channel, isOver, CONFIRM_MS)) ?? (await look(channel));
  if (isTaken(last)) return { confirmed: true };
  if (wantsReview(last))
    fail(
      'Claude Code removed invisible characters from the message, and holds it in its input box for review.',
    );
  if (isStillThere(last)) fail("The message is still in Claude Code's input box.");
  return { confirmed: false };
}

export async function answer(channel: Channel, dialog: Dialog, choice: Answer): Promise<void> {
  const cursorOf = ({ panel }: Look) => panel?.options.findIndex(({ selected }) => selected) ?? -1;
  const gone = () => fail('The request changed before it could be answered, so nothing was answered.');

  await sleep(GUARD_MS, undefined, { signal: channel.signal });
  let seen: Look | undefined = await look(channel);
  if (!isShowing(seen.activity, dialog)) gone();
  // A draft takes the keys that are meant for the dialog.
  if (seen.input?.text) {
    await channel.type(STASH);
    seen = await lookUntil(channel, (now) => cursorOf(now) >= 0);
  }
  // One step at a time, so that Enter goes only to an option that was seen to be chosen.
  for (let steps = seen?.panel?.options.length ?? 0; seen && steps > 0; steps--) {
    if (!isShowing(seen.activity, dialog)) gone();
    const cursor = cursorOf(seen);
    const wanted: number = seen.panel?.options.findIndex(({ label }) => ANSWERS[choice].test(label)) ?? -1;
    if (cursor < 0 || wanted < 0) break;
    if (cursor === wanted) return channel.type(KEYS.enter);
    await channel.type(cursor < wanted ? KEYS.down : KEYS.up);
    // Halfway through the redraw there is no cursor.
    seen = await lookUntil(channel, (now) => cursorOf(now) >= 0 && cursorOf(now) !== cursor);
  }
  fail("Claude Code's cursor could not be moved to that answer, so nothing was answered.");
}
