/** Gemini CLI takes hooks for one launch only from a file owned by root, so muster adds none. */
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import type {
  Activity,
  Adapter,
  Channel,
  Launch,
  LaunchPlan,
  LaunchRecords,
  Message,
  Signals,
} from '../adapter.ts';
import { payloadsOf } from '../events.ts';
import { type Ending, endingOf, INTERRUPTED } from '../outcome.ts';
import { isShowing } from '../turn.ts';
import { withoutFlags } from './flags.ts';
import { chatsOf, conversation, type Entry, isMessage, usage } from './gemini-chats.ts';
import { readDialog } from './gemini-dialog.ts';
import { type Input, optionKey, readBox, readInput } from './gemini-screen.ts';
import { inheritTrust } from './gemini-trust.ts';

const TITLE = /^(?:([◇✦⏲✋]) {2}|Gemini CLI \()/u;
const CONVERSATION_FLAGS = ['-r', '--resume', '--session-id', '--session-file'];
const QUEUE_KEY = '\t';
const EXPAND_KEY = '\x0f';
const FOLDED_PASTE = /^\[Pasted Text: .*\]$/;
const LOAD_TIMEOUT_MS = 60_000;
const STEP_TIMEOUT_MS = 10_000;
/** An Enter that comes sooner after a paste is taken for a line break. */
const PAUSE_BEFORE_ENTER_MS = 200;

/** Gemini CLI trims a message before it looks for a command, so a leading space would not do. */
const asMessage = (text: string) => (/^\s*\/(?![/*])/.test(text) ? `Message: ${text}` : text);

function launch({ prompt, model, conversation, worktree, env, own = [] }: Launch): LaunchPlan {
  const home = path.join(env.GEMINI_CLI_HOME || env.HOME || os.homedir(), '.gemini');
  const trust = inheritTrust(home, worktree, env);
  // Given both, it sends the prompt before it has loaded the conversation.
  const resumed = prompt ? undefined : conversation;
  return {
    own: withoutFlags(own, [...(model ? ['-m', '--model'] : []), ...(resumed ? CONVERSATION_FLAGS : [])]),
    args: [
      ...(model ? [`--model=${model}`] : []),
      ...(prompt ? [`--prompt-interactive=${asMessage(prompt)}`] : []),
      ...(resumed ? [`--resume=${resumed}`] : []),
    ],
    // With no prompt to run twice, the user may as well be asked.
    env: prompt || trust.GEMINI_CLI_TRUST_WORKSPACE === 'true' ? trust : {},
    notes: { home, ...(resumed && { resumed }) },
  };
}

function entriesOfLaunch(signals: LaunchRecords): Entry[] {
  const launchedAt = signals.events[0]?.at ?? 0;
  return chatsOf(signals)[0]?.entries.filter(({ timestamp }) => timestamp >= launchedAt) ?? [];
}

/** The input box is drawn before a conversation is loaded, and drops keys while it is. Loading writes to it. */
function isLoading(signals: Signals, { isBlank }: Input): boolean {
  const launchedAt = signals.events[0]?.at ?? 0;
  const [notes] = payloadsOf(signals.events, 'launch', z.object({ resumed: z.string() }));
  if (!notes) return false;
  // It loads again after the restart that follows a change of trust.
  if (isBlank && entriesOfLaunch(signals).every(({ type }) => type === 'info')) return true;
  if (Date.now() - launchedAt > LOAD_TIMEOUT_MS) return false;
  return chatsOf(signals).some(({ id, writtenAt }) => id === notes.resumed && writtenAt < launchedAt);
}

/** Other notices say nothing of how a turn went. */
const isOfTurn = ({ type, content }: Entry) => type !== 'info' || content === 'Request cancelled.';

/** `lastEntry` is what the screen shows, which stands in when there is no transcript. */
function outcome(lastEntry: string, entries: Entry[]): Pick<Activity, 'detail' | 'failed'> {
  const last = entries.findLast(isOfTurn);
  if (last?.type === 'error') return { failed: true, detail: errorText(last.content) };
  if (!last && lastEntry.startsWith('✕ [API Error'))
    return { failed: true, detail: errorText(lastEntry.slice(2)) };
  return (last ? last.type === 'info' : lastEntry.startsWith('ℹ')) ? { detail: INTERRUPTED } : {};
}

function lastEnding(traces: LaunchRecords): Ending | undefined {
  const entries = entriesOfLaunch(traces);
  const start = entries.findLastIndex(isMessage);
  if (start < 0) return undefined;
  // A command typed after the turn is no part of it.
  const turn = entries
    .slice(start)
    .filter(({ type, content }) => type !== 'user' || !content.startsWith('/'));
  const ending = endingOf(outcome('', turn));
  const last = turn.findLast(({ type }) => type === 'user' || type === 'gemini');
  const hasAnswered = last?.type === 'gemini' && last.content !== '' && last.toolCalls.length === 0;
  return ending.outcome === 'finished' && !hasAnswered ? { outcome: 'interrupted' } : ending;
}

function errorText(shown: string): string {
  const message = /"message": ?"((?:[^"\\]|\\.)+)/.exec(shown)?.[1];
  return message ? `API Error: ${message}` : shown.replace(/^\[|\]$/g, '');
}

function read(signals: Signals): Activity | undefined {
  const { screen, title, worktree } = signals;
  const [isOwnTitle, glyph] = TITLE.exec(title) ?? [];
  // It clears its title as it exits, and leaves its last frame on the screen while it restarts.
  if (title.trim() === '' || /\n Gemini CLI is restarting.*\s*$/.test(screen)) return undefined;
  const input = readInput(screen);
  if (!input) {
    const box = readBox(screen);
    const reply = entriesOfLaunch(signals).findLast(({ type }) => type === 'gemini');
    const dialog = box && readDialog(box, reply, worktree);
    if (dialog && (isOwnTitle || dialog.kind !== 'other')) return { status: 'waiting', dialog };
    if (glyph === '✋') return { status: 'waiting', dialog: { kind: 'other', summary: 'Action required' } };
    return glyph === '✦' || glyph === '⏲' ? { status: 'running' } : undefined;
  }
  if (!isOwnTitle && !screen.includes('Type your ') && !screen.includes(' (/directory)')) return undefined;
  if (isLoading(signals, input)) return undefined;
  if (glyph === '✋' && /tab to focus/i.test(screen))
    return { status: 'waiting', dialog: { kind: 'other', summary: 'A shell command is waiting for input' } };

  // Queued messages are merged into one turn, so turns can't be counted.
  const entries = entriesOfLaunch(signals);
  const mark = entries.findLast(isMessage)?.id;
  if (input.working || input.queued || (glyph && glyph !== '◇')) return { status: 'running', mark };
  return {
    status: 'ready',
    mark,
    // It is idle for a moment before it takes up its prompt.
    turns: mark === undefined && (chatsOf(signals).length > 0 || !input.lastEntry) ? 0 : undefined,
    ...outcome(input.lastEntry, entries),
  };
}

const refusal = ({ name }: Channel, reason: string) =>
  new MusterError('failed', reason, { hint: `see for yourself with: muster attach ${name}` });

type View = Input & { activity: Activity };

/** Waits for the input box to be as wanted. Throws if a dialog takes its place. */
function awaitInput(channel: Channel, isWanted: (view: View) => boolean, timeoutMs = STEP_TIMEOUT_MS) {
  const probe = async () => {
    const { signals, activity } = await channel.read();
    if (activity?.status === 'waiting')
      throw refusal(
        channel,
        `A dialog opened, so the message was not submitted. It asks: ${activity.dialog.summary}`,
      );
    const input = readInput(signals.screen);
    const view = input && activity && { ...input, activity };
    return view && isWanted(view) && view;
  };
  return poll(probe, { timeoutMs, signal: channel.signal });
}

type Glance = { draft: string | undefined; status: Activity['status'] | undefined };

/** Waits for what a key did, which may be to open a dialog. */
function settle(channel: Channel, isSettled: (glance: Glance) => boolean): Promise<Glance | undefined> {
  const probe = async () => {
    const { signals, activity } = await channel.read();
    const glance = { draft: readInput(signals.screen)?.draft, status: activity?.status };
    return activity && isSettled(glance) && glance;
  };
  return poll(probe, { timeoutMs: STEP_TIMEOUT_MS, signal: channel.signal });
}

async function setShellMode(channel: Channel, wanted: boolean): Promise<void> {
  await channel.type('!');
  if (!(await awaitInput(channel, ({ shellMode }) => shellMode === wanted)))
    throw refusal(channel, `Gemini CLI would not ${wanted ? 'enter' : 'leave'} its shell mode.`);
}

async function fill(channel: Channel, text: string): Promise<View> {
  // The space closes the completions of a final @path, and keeps a final \ from escaping Enter.
  await channel.paste(`${text} `);
  const filled = await awaitInput(channel, ({ draft }) => draft !== '', STEP_TIMEOUT_MS + text.length / 20);
  if (!filled)
    throw refusal(channel, "The message did not appear in Gemini CLI's input box, so it was not submitted.");
  return filled;
}

/** Enter would approve a dialog that opened that instant. Tab queues the message, and answers nothing. */
async function queue(channel: Channel, { draft }: View): Promise<void> {
  if (FOLDED_PASTE.test(draft)) {
    // Or the label is queued in place of the text.
    await channel.type(EXPAND_KEY);
    if (!(await awaitInput(channel, (view) => view.draft !== draft)))
      throw refusal(channel, 'Gemini CLI would not unfold the message, so it is still in the input box.');
  }
  await channel.type(QUEUE_KEY);
}

async function deliver(channel: Channel, { text, raw }: Message): Promise<{ confirmed: boolean }> {
  const before = await awaitInput(channel, () => true, LOAD_TIMEOUT_MS);
  if (!before) throw refusal(channel, "Gemini CLI's input box is not on the screen, so nothing was sent.");
  const isCommand = raw && /^[!/]/.test(text);
  const isShell = isCommand && text.startsWith('!');
  if (isCommand && before.activity.status !== 'ready')
    throw refusal(channel, 'Gemini CLI takes a command only between turns, so nothing was sent.');
  const typed = isCommand ? text.slice(isShell ? 1 : 0) : asMessage(text);
  // A send that a dialog cut short can be repeated.
  const isTyped = before.draft === typed.trim() && before.shellMode === isShell;
  if (before.draft && !isTyped)
    throw refusal(
      channel,
      `Gemini CLI's input box holds unsent text, so nothing was sent: ${before.draft.slice(0, 80)}`,
    );
  if (before.shellMode !== isShell) await setShellMode(channel, isShell);

  const filled = isTyped ? before : await fill(channel, typed);
  if (filled.activity.status === 'running') {
    await queue(channel, filled);
    const after = await settle(channel, ({ draft, status }) => draft === '' || status !== 'running');
    // If the turn ended first, Tab did nothing. Behind a dialog there is no telling.
    if (after?.status !== 'ready' || !after.draft) return { confirmed: after?.draft === '' };
  }
  await sleep(PAUSE_BEFORE_ENTER_MS);
  if (!(await awaitInput(channel, ({ draft, activity }) => draft !== '' && activity.status === 'ready')))
    throw refusal(
      channel,
      'Gemini CLI became busy, so the message was not submitted. It may be in the input box.',
    );
  await channel.submit();
  // A command such as /quit leaves nothing to look at.
  if (isCommand && !isShell) return { confirmed: false };
  const after = await settle(channel, ({ draft, status }) => draft === '' || status === 'waiting');
  if (!after && readInput((await channel.read()).signals.screen)?.draft)
    throw refusal(channel, 'Gemini CLI did not take the message, which is still in its input box.');
  return { confirmed: after !== undefined };
}

const OPTIONS = {
  trust: { approve: 'Trust folder (', deny: "Don't trust" },
  tool: { approve: 'Allow once', deny: 'No, suggest changes' },
};

export const gemini: Adapter = {
  name: 'gemini',
  launch,
  read,
  lastEnding,
  deliver,
  async answer(channel, dialog, answer) {
    const { signals, activity } = await channel.read();
    const label = OPTIONS[dialog.kind === 'trust' ? 'trust' : 'tool'][answer];
    const key = isShowing(activity, dialog) ? optionKey(readBox(signals.screen) ?? [], label) : undefined;
    if (!key) throw refusal(channel, 'That dialog is no longer on the screen, so nothing was answered.');
    await channel.type(key);
    if (dialog.kind !== 'trust' || answer !== 'approve') return;
    // It now restarts, and keys sent to the process that is leaving would be lost.
    const hasLeft = async () => (await channel.read()).signals.title.trim() === '';
    await poll(hasLeft, { timeoutMs: STEP_TIMEOUT_MS, signal: channel.signal });
  },
  conversation,
  usage,
};
