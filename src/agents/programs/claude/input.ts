/** Types messages and answers into Claude Code, checking the screen after each key. */

import { setTimeout as sleep } from 'node:timers/promises';
import { MusterError } from '../../../base/error.ts';
import { KEYS } from '../../../tmux/input.ts';
import type { Answer, Channel, Message, Readout, Signals } from '../../adapter.ts';
import type { Dialog } from '../../dialog.ts';
import { countEvents } from '../../events.ts';
import { isShowing, waitFor } from '../channel.ts';
import { chooseWithCursor } from '../question.ts';
import { ANSWERS, questionRows } from './dialog.ts';
import { processStatus } from './files.ts';
import { readScreen, type Screen } from './screen.ts';

const BACKSPACE = '\x7f';
/** Ctrl+S makes Claude Code put the draft aside, and restore it after the next message. */
const STASH = '\x13';
const PROBE = '¤';
const REDRAW_MS = 10_000;
const CONFIRM_MS = 10_000;
/**
 * A dialog ignores Enter for 100 to 200 ms after it is drawn, though its cursor moves. Nothing shows when that time is
 * over, and pressing Enter twice could answer the next request. So an answer always waits this long first.
 */
const GUARD_MS = 600;

type View = Readout & Screen;

const viewOf = (readout: Readout): View => ({ ...readout, ...readScreen(readout.signals.screen) });

function waitForView(channel: Channel, isWanted: (view: View) => unknown, timeoutMs = REDRAW_MS) {
  return waitFor(channel, timeoutMs, (readout) => {
    const view = viewOf(readout);
    return isWanted(view) ? view : undefined;
  });
}

function fail(message: string): never {
  throw new MusterError('failed', message, { hint: 'look at its screen with muster attach' });
}

function refuseShellMode(view: View): View {
  if (view.input?.isShell) fail("Claude Code's input box is in shell mode, so nothing was sent.");
  return view;
}

/** Puts aside any draft in the input box, and returns the view afterwards. */
async function emptyBox(channel: Channel, view: View): Promise<View> {
  const shown = refuseShellMode(view).input?.text;
  if (!shown) return view;
  const changed = async (from: View) =>
    (await waitForView(channel, ({ input }) => input && input.text !== from.input?.text)) ??
    fail("Claude Code's input box holds text that could not be put aside, so nothing was sent.");
  // A placeholder looks just like a draft. Pasting a character tells them apart, because it replaces a placeholder.
  await channel.paste(PROBE);
  const probed = await changed(view);
  await channel.type(BACKSPACE);
  const restored = await changed(probed);
  if (probed.input?.text === PROBE) return restored;
  await channel.type(STASH);
  // A draft that had scrolled hid the sign of shell mode, so the box is looked at again.
  return refuseShellMode(await changed(restored));
}

/** Escapes text so that the input box treats it as a message, and never as a command. */
export function asMessage(text: string): string {
  // A slash command or a word that quits needs a backslash: leading spaces and invisible characters are ignored.
  const isCommand = /^\s*(\/|(exit|quit|:w?q!?)\s*$)/i.test(text);
  const lead = isCommand ? '\\' : text.startsWith('!') ? ' ' : '';
  // Without the last space, Enter would complete an @file or :emoji, or break the line after a backslash.
  return `${lead}${text} `;
}

const submissions = (signals: Signals) => countEvents(signals.events, 'UserPromptSubmit');

export async function deliver(channel: Channel, { text, raw }: Message): Promise<{ confirmed: boolean }> {
  const first = await waitForView(channel, ({ input, panel }) => input || panel);
  if (!first?.input || first.panel) fail('Claude Code is not showing its input box, so nothing was sent.');
  const empty = await emptyBox(channel, first);
  const before = { count: submissions(empty.signals), at: processStatus(empty.signals)?.promptedAt };

  await channel.paste(raw ? text : asMessage(text));
  // Enter on an empty box would approve a dialog that opens just then. With text in it, Enter only sends.
  const holdsText = ({ input }: View) =>
    input?.text && (input.text !== empty.input?.text || input.text === text.trim());
  const filled =
    (await waitForView(channel, holdsText)) ??
    fail("The message did not appear in Claude Code's input box, so it was not submitted.");
  await channel.submit();

  const isTaken = ({ signals }: View) =>
    submissions(signals) > before.count || (processStatus(signals)?.promptedAt ?? 0) > (before.at ?? 0);
  const isStillThere = ({ input }: View) => input?.text === filled.input?.text;
  const wantsReview = ({ input, transcript }: View) =>
    input?.text && /^ {2,}Removed \d+ invisible char/.test(transcript.at(-1) ?? '');
  // A raw command for Claude Code itself fires no hook, so it is over once it has left the input box.
  const isOver = (view: View) => isTaken(view) || wantsReview(view) || (raw && !isStillThere(view));
  const last = (await waitForView(channel, isOver, CONFIRM_MS)) ?? viewOf(await channel.read());
  if (isTaken(last)) return { confirmed: true };
  if (wantsReview(last))
    fail(
      'Claude Code removed invisible characters from the message, and holds it in its input box for review.',
    );
  if (isStillThere(last)) fail("The message is still in Claude Code's input box.");
  return { confirmed: false };
}

const cursorOf = ({ panel }: View) => panel?.options.findIndex(({ selected }) => selected) ?? -1;
const gone = () => fail('The request changed before it could be answered, so nothing was answered.');

/** Waits until the dialog takes keys, and returns the view then. */
async function focus(channel: Channel, dialog: Dialog): Promise<View | undefined> {
  await sleep(GUARD_MS, undefined, { signal: channel.signal });
  const view = viewOf(await channel.read());
  if (!isShowing(view.activity, dialog)) gone();
  if (!view.input?.text) return view;
  // A draft would receive the keys that are meant for the dialog, so it is put aside.
  await channel.type(STASH);
  return waitForView(channel, (now) => cursorOf(now) >= 0);
}

export async function choose(channel: Channel, dialog: Dialog, numbers: readonly number[]): Promise<void> {
  await focus(channel, dialog);
  await chooseWithCursor(channel, dialog, numbers, ({ screen }) => {
    const { panel } = readScreen(screen);
    return panel ? questionRows(panel) : [];
  });
}

export async function answer(channel: Channel, dialog: Dialog, choice: Answer): Promise<void> {
  let view = await focus(channel, dialog);
  // The cursor moves one step at a time, so that Enter is pressed only on an option that was seen to be selected.
  for (let steps = view?.panel?.options.length ?? 0; view && steps > 0; steps--) {
    if (!isShowing(view.activity, dialog)) gone();
    const cursor = cursorOf(view);
    const wanted: number = view.panel?.options.findIndex(({ label }) => ANSWERS[choice].test(label)) ?? -1;
    if (cursor < 0 || wanted < 0) break;
    if (cursor === wanted) return channel.type(KEYS.enter);
    await channel.type(cursor < wanted ? KEYS.down : KEYS.up);
    // Halfway through the redraw there is no cursor.
    view = await waitForView(channel, (now) => cursorOf(now) >= 0 && cursorOf(now) !== cursor);
  }
  fail("Claude Code's cursor could not be moved to that answer, so nothing was answered.");
}
