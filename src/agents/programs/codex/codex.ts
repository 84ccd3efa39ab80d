/** The adapter for Codex. It reads the status from hooks, the transcript, the terminal's title and the screen. */

import { createHash } from 'node:crypto';
import * as z from 'zod';
import { MusterError } from '../../../base/error.ts';
import { lstatIfExists, parseJson } from '../../../base/files.ts';
import type {
  Activity,
  Adapter,
  Answer,
  Channel,
  Launch,
  LaunchPlan,
  LaunchRecords,
  Message,
  Readout,
  Signals,
} from '../../adapter.ts';
import type { Dialog } from '../../dialog.ts';
import { hookCommand } from '../../events.ts';
import { type Ending, endingOf, INTERRUPTED, type TurnReport } from '../../outcome.ts';
import { codexInSandbox } from '../../sandboxed/codex.ts';
import { isShowing, waitFor } from '../channel.ts';
import { chooseWithCursor } from '../question.ts';
import { choiceFor, describeDialog, proposal, questionRows } from './dialog.ts';
import { needsAction, readScreen } from './screen.ts';
import {
  conversation,
  hasBusySubagent,
  lastMessage,
  lastTurn,
  promptsIn,
  recordedVersion,
  usage,
} from './transcript.ts';

/** Maps each hooked event to its name in Codex's record of trusted hooks. */
const HOOKS = { UserPromptSubmit: 'user_prompt_submit', PermissionRequest: 'permission_request' };
const HOOK_TIMEOUT_S = 10;
const SCREEN_TIMEOUT_MS = 10_000;
const SPINNER = /[\u2801-\u28ff]/;
const SUBAGENT_AT_WORK = 'a sub-agent is working';
const SPACE_GUARDS_SINCE = '0.177.3';
const ZERO_WIDTH_SPACE = '\u200b';
const TAB = '\t';
const CTRL_C = '\x03';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/**
 * Builds the arguments that install muster's hooks. Codex stops for a review of any hook whose hash it doesn't know, so
 * the hashes are passed too, which trusts only these hooks for only this launch. A hook setting that the user passes is
 * not overridden.
 */
function hookArgs(own: readonly string[]): string[] {
  const keys = own.map((word) => /^(?:-c=?|--config=)?\s*(hooks(?:\.\w+)?)\s*[.=]/.exec(word)?.[1]);
  if (keys.includes('hooks') || keys.includes('hooks.state')) return [];
  const hooks = Object.entries(HOOKS)
    .filter(([event]) => !keys.includes(`hooks.${event}`))
    .map(([event, name]) => {
      const command = hookCommand(event);
      // Codex hashes a hook in this form, with the defaults filled in and the keys in alphabetical order.
      const handler = { async: false, command, timeout: HOOK_TIMEOUT_S, type: 'command' };
      const hash = sha256(JSON.stringify({ event_name: name, hooks: [handler] }));
      return {
        setting: `hooks.${event}=[{hooks=[{type="command",command=${JSON.stringify(command)},timeout=${HOOK_TIMEOUT_S}}]}]`,
        trust: `"/<session-flags>/config.toml:${name}:0:0"={trusted_hash="sha256:${hash}"}`,
      };
    });
  const state = `hooks.state={${hooks.map(({ trust }) => trust).join(',')}}`;
  return [...hooks.map(({ setting }) => setting), state].flatMap((setting) => ['-c', setting]);
}

function launch({ prompt, model, conversation, fork, worktree, own = [], lacksFlag }: Launch): LaunchPlan {
  const has = (flag: RegExp) => own.some((word) => flag.test(word));
  if (model !== undefined && has(/^(?:-m|--model(?:=|$))/)) {
    throw new MusterError(
      'usage',
      `codex's arguments already choose a model, so it can't be given ${model}.`,
      {
        hint: 'take -m or --model out of its arguments',
      },
    );
  }
  // Even as an argument, a prompt that starts with ! is run as a shell command.
  const words = [conversation ?? fork, prompt.trimStart().startsWith('!') ? ` ${prompt}` : prompt].flatMap(
    (word) => word || [],
  );
  return {
    leading: (conversation && ['resume']) || (fork ? ['fork'] : []),
    args: [
      // Without this flag, Codex's shared server would continue the turn after the agent was stopped. The
      // versions that lack it never use that server when they are given -c, as they are here.
      ...(has(/^--(?:no-daemon|remote)(?:=|$)/) || lacksFlag?.('--no-daemon') ? [] : ['--no-daemon']),
      // Without this flag, Codex would ask whether a fork is to work in the other agent's folder.
      ...(fork && !has(/^(?:-C|--cd(?:=|$))/) ? [`--cd=${worktree}`] : []),
      ...hookArgs(own),
      ...(model === undefined ? [] : [`--model=${model}`]),
      ...(words.length > 0 ? ['--', ...words] : []),
    ],
  };
}

const apiErrorSchema = z.object({ error: z.object({ message: z.string() }) });

const failure = (text: string) => ({
  failed: true,
  detail: parseJson(apiErrorSchema, text)?.error.message ?? text,
});

/** Reads how the last turn ended from the transcript, or from the `entries` on the screen if there is no transcript. */
function turnReport(turn: ReturnType<typeof lastTurn>, entries: string[]): TurnReport {
  if (turn?.type === 'turn_aborted') return { detail: INTERRUPTED };
  if (turn) return turn.error ? failure(turn.error.message) : {};
  const notice = /^■ (.*)/s.exec(entries.at(-1) ?? '')?.[1]?.replace(/\s+/g, ' ');
  if (notice === undefined) return {};
  return notice.startsWith('Conversation interrupted') ? { detail: INTERRUPTED } : failure(notice);
}

function read(signals: Signals): Activity | undefined {
  const { screen, title, events, history } = signals;
  const view = readScreen(screen, title);
  // Hooks may be off, so turns are counted only once one has fired, or while the conversation is still empty.
  const isCounted = promptsIn(history).length > 0 || (view?.type === 'box' && view.entries.length === 0);
  const turns = isCounted ? promptsIn(events).length : undefined;
  if (view?.type === 'dialog') return { status: 'waiting', dialog: describeDialog(view, signals), turns };
  if (!view) return undefined;

  const turn = lastTurn(events);
  // While the user types, Codex holds a request back for a second and only the title tells of it.
  if (SPINNER.test(title) || needsAction(title) || (turn ? turn.type === 'task_started' : view.isBusy))
    return { status: 'running', turns };
  if (view.isLoading && !turn && view.entries.length === 0) return undefined;
  if (hasBusySubagent(events)) return { status: 'running', turns, detail: SUBAGENT_AT_WORK };
  return { status: 'ready', turns, mark: sha256(view.entries.join('\n')), ...turnReport(turn, view.entries) };
}

function lastEnding({ events }: LaunchRecords): Ending | undefined {
  const prompt = promptsIn(events).at(-1);
  if (!prompt) return undefined;
  if (!prompt.transcript_path || !lstatIfExists(prompt.transcript_path)) return { outcome: 'unknown' };
  const turn = lastTurn(events);
  const isOver = turn && turn.type !== 'task_started' && !hasBusySubagent(events);
  return isOver ? endingOf(turnReport(turn, [])) : { outcome: 'interrupted' };
}

/** `taken` counts the messages that Codex has taken in this launch. */
const stateOf = ({ signals, activity }: Readout) => ({
  activity,
  view: readScreen(signals.screen, signals.title),
  taken: promptsIn(signals.events).length,
});

function waitForState(channel: Channel, isWanted: (state: ReturnType<typeof stateOf>) => boolean) {
  return waitFor(channel, SCREEN_TIMEOUT_MS, (readout) => {
    const state = stateOf(readout);
    return isWanted(state) && state;
  });
}

const refusal = ({ name }: Channel, message: string) =>
  new MusterError('failed', message, { hint: `look with: muster attach ${name}` });

/**
 * Returns what keeps a leading ! or / from starting a command. A space does, and Codex then trims it. But 0.154 trims
 * first and runs the command, so unless the version is known to be newer, a character of no width is used.
 */
function commandGuard({ screen, events }: Signals): string {
  const shown = /OpenAI Codex \(v([\d.]+)/.exec(screen)?.[1];
  const versions = [shown, recordedVersion(events)].filter((version) => version !== undefined);
  const isRecent = (version: string) =>
    version.localeCompare(SPACE_GUARDS_SINCE, 'en', { numeric: true }) >= 0;
  return versions.length > 0 && versions.every(isRecent) ? ' ' : ZERO_WIDTH_SPACE;
}

async function deliver(channel: Channel, { text, raw }: Message): Promise<{ confirmed: boolean }> {
  const readout = await channel.read();
  const before = stateOf(readout);
  if (before.view?.type !== 'box')
    throw refusal(channel, "Codex isn't showing its input box, so nothing was sent.");
  if (before.view.hasDraft)
    throw refusal(channel, "Codex's input box holds unsent text, so nothing was sent.");

  const front = !raw && /^[!/]/.test(text.trimStart()) ? commandGuard(readout.signals) : '';
  // A trailing space keeps a last @word from opening a picker.
  const behind = raw || /[@$]\S*$/.test(text.slice(-1000)) ? ' ' : '';
  await channel.paste(front + text + behind);
  const pasted = await waitForState(
    channel,
    ({ view }) => view?.type === 'dialog' || view?.hasDraft === true,
  );
  if (pasted?.view?.type !== 'box') {
    const fault = pasted ? 'Codex opened a dialog' : "Codex didn't show the message";
    throw refusal(channel, `${fault}, so it was not submitted. The text may be left in the input box.`);
  }
  // During a turn a dialog can open at any moment. Enter would approve it; Tab only ever queues the message.
  await (pasted.activity?.status === 'ready' ? channel.submit() : channel.type(TAB));
  const wasTaken = await waitForState(
    channel,
    ({ view, taken }) => taken > pasted.taken || (view?.type === 'box' ? !view.hasDraft : raw),
  );
  return { confirmed: wasTaken !== undefined };
}

async function answer(channel: Channel, dialog: Dialog, answer: Answer): Promise<void> {
  const { view, activity } = stateOf(await channel.read());
  if (view?.type !== 'dialog' || !isShowing(activity, dialog))
    throw refusal(channel, 'The request has closed, so nothing was answered.');
  // Trust is denied by quitting, because the dialog's only other choice opens a list of the user's other conversations.
  if (dialog.kind === 'trust' && answer === 'deny') return channel.type(CTRL_C);

  const choice = choiceFor(view, answer);
  if (!choice) throw refusal(channel, `Codex offers no way to ${answer} just this request.`);
  if (dialog.kind !== 'trust') return channel.type(choice.key);

  // In the trust dialog a number only moves the cursor, and Enter confirms.
  if (!choice.isSelected) await channel.type(choice.key);
  const isSelected = await waitForState(
    channel,
    (now) =>
      isShowing(now.activity, dialog) &&
      now.view?.type === 'dialog' &&
      choiceFor(now.view, answer)?.isSelected === true,
  );
  if (!isSelected) throw refusal(channel, "Codex didn't move to that choice, so nothing was answered.");
  await channel.type('\r');
}

export const codex: Adapter = {
  name: 'codex',
  launch,
  read,
  lastEnding,
  deliver,
  proposal,
  answer,
  choose: (channel, dialog, numbers) => chooseWithCursor(channel, dialog, numbers, questionRows),
  conversation,
  forkPoint: conversation,
  conversationFile({ history }) {
    const file = promptsIn(history).findLast(({ transcript_path }) => transcript_path)?.transcript_path;
    // Codex finds a conversation by its id, in sessions/YEAR/MONTH/DAY.
    return file ? { file, name: ['sessions', ...file.split('/').slice(-4)].join('/') } : undefined;
  },
  inSandbox: codexInSandbox,
  lastMessage,
  usage,
};
