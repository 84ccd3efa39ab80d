/**
 * The adapter for Gemini CLI. It reads the status from the terminal's title, the screen and the transcript. There are
 * no hooks, because Gemini CLI accepts hooks for a single launch only from a file owned by root.
 */
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { KEYS } from '../../../tmux/input.ts';
import type {
  Activity,
  Adapter,
  Channel,
  Launch,
  LaunchPlan,
  LaunchRecords,
  Message,
  Signals,
} from '../../adapter.ts';
import { launchTime, payloadsOf } from '../../events.ts';
import { type Ending, endingOf, INTERRUPTED, type TurnReport } from '../../outcome.ts';
import { geminiInSandbox } from '../../sandboxed/gemini.ts';
import { isShowing, refusal, waitFor } from '../channel.ts';
import { withoutFlags } from '../flags.ts';
import { chooseWithCursor, SUBMIT, watchRows } from '../question.ts';
import { chatsOf, conversation, type Entry, isMessage, lastMessage, usage } from './chats.ts';
import { proposalIn, questionRows, readDialog } from './dialog.ts';
import { type Input, optionKey, readBox, readInput } from './screen.ts';
import { inheritTrust } from './trust.ts';

const TITLE = /^(?:([◇✦⏲✋]) {2}|Gemini CLI \()/u;
const CONVERSATION_FLAGS = ['-r', '--resume', '--session-id', '--session-file'];
const QUEUE_KEY = '\t';
const EXPAND_KEY = '\x0f';
const FOLDED_PASTE = /^\[Pasted Text: .*\]$/;
const LOAD_TIMEOUT_MS = 60_000;
const STEP_TIMEOUT_MS = 10_000;
/** Gemini CLI treats an Enter that comes sooner than this after a paste as a line break. */
const PAUSE_BEFORE_ENTER_MS = 200;

/**
 * Escapes a leading slash. A space would not work, because Gemini CLI trims a message before it looks for a command.
 */
const asMessage = (text: string) => (/^\s*\/(?![/*])/.test(text) ? `Message: ${text}` : text);

function launch({ prompt, model, conversation, worktree, env, own = [] }: Launch): LaunchPlan {
  const home = path.join(env.GEMINI_CLI_HOME || env.HOME || os.homedir(), '.gemini');
  const trust = inheritTrust(home, worktree, env);
  // Given both a prompt and a conversation, Gemini CLI sends the prompt before it has loaded the conversation.
  const resumed = prompt ? undefined : conversation;
  return {
    own: withoutFlags(own, [...(model ? ['-m', '--model'] : []), ...(resumed ? CONVERSATION_FLAGS : [])]),
    args: [
      ...(model ? [`--model=${model}`] : []),
      ...(prompt ? [`--prompt-interactive=${asMessage(prompt)}`] : []),
      ...(resumed ? [`--resume=${resumed}`] : []),
    ],
    // With no prompt that could run twice, an untrusted worktree is left to show the trust dialog.
    env: prompt || trust.GEMINI_CLI_TRUST_WORKSPACE === 'true' ? trust : {},
    notes: { home, ...(resumed && { resumed }) },
  };
}

function entriesOfLaunch(signals: LaunchRecords): Entry[] {
  const launchedAt = launchTime(signals.events);
  return chatsOf(signals)[0]?.entries.filter(({ timestamp }) => timestamp >= launchedAt) ?? [];
}

const latestReply = (signals: Signals) => entriesOfLaunch(signals).findLast(({ type }) => type === 'gemini');

/**
 * Whether a resumed conversation is still loading. The input box is drawn before that is done, and drops keys
 * meanwhile. Loading writes to the transcript, which shows when it is over.
 */
function isLoading(signals: Signals, { isBlank }: Input): boolean {
  const launchedAt = launchTime(signals.events);
  const [notes] = payloadsOf(signals.events, 'launch', z.object({ resumed: z.string() }));
  if (!notes) return false;
  // The conversation is loaded again after the restart that follows a change of trust.
  if (isBlank && entriesOfLaunch(signals).every(({ type }) => type === 'info')) return true;
  if (Date.now() - launchedAt > LOAD_TIMEOUT_MS) return false;
  return chatsOf(signals).some(({ id, writtenAt }) => id === notes.resumed && writtenAt < launchedAt);
}

/** Of the `info` entries, only the notice of a cancellation says anything about how a turn went. */
const isOfTurn = ({ type, content }: Entry) => type !== 'info' || content === 'Request cancelled.';

/** Reads how the last turn ended from the transcript, or from `lastEntry` on the screen if there is no transcript. */
function turnReport(lastEntry: string, entries: Entry[]): TurnReport {
  const last = entries.findLast(isOfTurn);
  if (last?.type === 'error') return { failed: true, detail: errorText(last.content) };
  if (!last && lastEntry.startsWith('✕ [API Error'))
    return { failed: true, detail: errorText(lastEntry.slice(2)) };
  return (last ? last.type === 'info' : lastEntry.startsWith('ℹ')) ? { detail: INTERRUPTED } : {};
}

function lastEnding(records: LaunchRecords): Ending | undefined {
  const entries = entriesOfLaunch(records);
  const start = entries.findLastIndex(isMessage);
  if (start < 0) return undefined;
  // A command typed after the turn is no part of it.
  const turn = entries
    .slice(start)
    .filter(({ type, content }) => type !== 'user' || !content.startsWith('/'));
  const ending = endingOf(turnReport('', turn));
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
  // Gemini CLI clears its title as it exits, and leaves its last frame on the screen while it restarts.
  if (title.trim() === '' || /\n Gemini CLI is restarting.*\s*$/.test(screen)) return undefined;
  const input = readInput(screen);
  if (!input) {
    const box = readBox(screen);
    const dialog = box && readDialog(box, latestReply(signals), worktree);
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
    // Gemini CLI is idle for a moment before it starts on its prompt. Zero turns keeps that from counting as done.
    turns: mark === undefined && (chatsOf(signals).length > 0 || !input.lastEntry) ? 0 : undefined,
    ...turnReport(input.lastEntry, entries),
  };
}

type View = Input & { activity: Activity };

/** Waits for the input box to be as wanted. Throws if a dialog replaces it. */
function awaitInput(channel: Channel, isWanted: (view: View) => boolean, timeoutMs = STEP_TIMEOUT_MS) {
  return waitFor(channel, timeoutMs, ({ signals, activity }) => {
    if (activity?.status === 'waiting')
      throw refusal(
        channel,
        `A dialog opened, so the message was not submitted. It asks: ${activity.dialog.summary}`,
      );
    const input = readInput(signals.screen);
    const view = input && activity && { ...input, activity };
    return view && isWanted(view) && view;
  });
}

type KeyEffect = { draft: string | undefined; status: Activity['status'] | undefined };

/** Waits for the effect of a key. Unlike `awaitInput`, it accepts that a dialog may open. */
function awaitEffect(
  channel: Channel,
  isWanted: (effect: KeyEffect) => boolean,
): Promise<KeyEffect | undefined> {
  return waitFor(channel, STEP_TIMEOUT_MS, ({ signals, activity }) => {
    const effect = { draft: readInput(signals.screen)?.draft, status: activity?.status };
    return activity && isWanted(effect) && effect;
  });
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

/** Queues the draft with Tab, which answers nothing. Enter would approve a dialog that opened at that instant. */
async function queue(channel: Channel, { draft }: View): Promise<void> {
  if (FOLDED_PASTE.test(draft)) {
    // A long paste is shown as a label. Unless it is expanded first, the label is queued instead of the text.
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
  // The draft may be this very message, left by a send that a dialog cut short. It is then submitted as it is.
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
    const after = await awaitEffect(channel, ({ draft, status }) => draft === '' || status !== 'running');
    // If the turn ended first, Tab did nothing and Enter is still needed. If a dialog opened, the result can't be seen.
    if (after?.status !== 'ready' || !after.draft) return { confirmed: after?.draft === '' };
  }
  await sleep(PAUSE_BEFORE_ENTER_MS);
  if (!(await awaitInput(channel, ({ draft, activity }) => draft !== '' && activity.status === 'ready')))
    throw refusal(
      channel,
      'Gemini CLI became busy, so the message was not submitted. It may be in the input box.',
    );
  await channel.submit();
  // A command such as /quit may leave no screen on which to confirm it.
  if (isCommand && !isShell) return { confirmed: false };
  const after = await awaitEffect(channel, ({ draft, status }) => draft === '' || status === 'waiting');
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
  proposal: (signals, dialog) => proposalIn(latestReply(signals), dialog),
  async answer(channel, dialog, answer) {
    const { signals, activity } = await channel.read();
    const label = OPTIONS[dialog.kind === 'trust' ? 'trust' : 'tool'][answer];
    const key = isShowing(activity, dialog) ? optionKey(readBox(signals.screen) ?? [], label) : undefined;
    if (!key) throw refusal(channel, 'That dialog is no longer on the screen, so nothing was answered.');
    await channel.type(key);
    if (dialog.kind !== 'trust' || answer !== 'approve') return;
    // Gemini CLI restarts after it is trusted. Keys sent to the exiting process would be lost, so wait for it to go.
    await waitFor(channel, STEP_TIMEOUT_MS, ({ signals }) => signals.title.trim() === '');
  },
  async choose(channel, dialog, numbers) {
    const rowsOf = ({ screen }: Signals) => questionRows(readBox(screen) ?? []);
    if (dialog.choices?.[0] !== SUBMIT) return chooseWithCursor(channel, dialog, numbers, rowsOf);
    // The page that submits the answers has no list.
    await watchRows(channel, dialog, rowsOf)();
    await channel.type(KEYS.enter);
  },
  conversation,
  inSandbox: geminiInSandbox,
  lastMessage,
  usage,
};
