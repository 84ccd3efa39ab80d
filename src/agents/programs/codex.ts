import { createHash } from 'node:crypto';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { lstatIfExists, parseJson } from '../../base/files.ts';
import { poll } from '../../base/poll.ts';
import type {
  Activity,
  Adapter,
  Answer,
  Channel,
  Launch,
  LaunchPlan,
  LaunchRecords,
  Message,
  Signals,
} from '../adapter.ts';
import type { Dialog } from '../dialog.ts';
import { hookCommand } from '../events.ts';
import { type Ending, endingOf, INTERRUPTED } from '../outcome.ts';
import { isShowing } from '../turn.ts';
import { choiceFor, describeDialog } from './codex-dialog.ts';
import { needsAction, readScreen } from './codex-screen.ts';
import { conversation, hasBusySubagent, lastTurn, promptsIn, usage } from './codex-transcript.ts';

/** Each event, and its name in Codex's record of trusted hooks. */
const HOOKS = { UserPromptSubmit: 'user_prompt_submit', PermissionRequest: 'permission_request' };
const HOOK_TIMEOUT_S = 10;
const SCREEN_TIMEOUT_MS = 10_000;
const SPINNER = /[\u2801-\u28ff]/;
const SUBAGENT_AT_WORK = 'a sub-agent is working';
const TAB = '\t';
const CTRL_C = '\x03';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/**
 * Codex stops to have any hook reviewed whose hash it doesn't hold. Giving it the hashes of these hooks trusts
 * them alone, for this launch alone. A setting that the user passes is left to the user.
 */
function hookArgs(own: readonly string[]): string[] {
  const keys = own.map((word) => /^(?:-c=?|--config=)?\s*(hooks(?:\.\w+)?)\s*[.=]/.exec(word)?.[1]);
  if (keys.includes('hooks') || keys.includes('hooks.state')) return [];
  const hooks = Object.entries(HOOKS)
    .filter(([event]) => !keys.includes(`hooks.${event}`))
    .map(([event, name]) => {
      const command = hookCommand(event);
      // Codex hashes this form: defaults filled in, keys in order.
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

function launch({ prompt, model, conversation, own = [] }: Launch): LaunchPlan {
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
  const words = [conversation, prompt.trimStart().startsWith('!') ? ` ${prompt}` : prompt].flatMap(
    (word) => word || [],
  );
  return {
    leading: conversation ? ['resume'] : [],
    args: [
      // The shared server would carry on with the turn after the agent was stopped.
      ...(has(/^--(?:no-daemon|remote)(?:=|$)/) ? [] : ['--no-daemon']),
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

/** `entries` are those on the screen, which stand in when there is no transcript. */
function outcome(turn: ReturnType<typeof lastTurn>, entries: string[]): Pick<Activity, 'detail' | 'failed'> {
  if (turn?.type === 'turn_aborted') return { detail: INTERRUPTED };
  if (turn) return turn.error ? failure(turn.error.message) : {};
  const notice = /^■ (.*)/s.exec(entries.at(-1) ?? '')?.[1]?.replace(/\s+/g, ' ');
  if (notice === undefined) return {};
  return notice.startsWith('Conversation interrupted') ? { detail: INTERRUPTED } : failure(notice);
}

function read(signals: Signals): Activity | undefined {
  const { screen, title, events, history } = signals;
  const view = readScreen(screen, title);
  // Until a hook has fired there is no knowing that one will, so the conversation on screen stands in.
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
  return { status: 'ready', turns, mark: sha256(view.entries.join('\n')), ...outcome(turn, view.entries) };
}

function lastEnding({ events }: LaunchRecords): Ending | undefined {
  const prompt = promptsIn(events).at(-1);
  if (!prompt) return undefined;
  if (!prompt.transcript_path || !lstatIfExists(prompt.transcript_path)) return { outcome: 'unknown' };
  const turn = lastTurn(events);
  const isOver = turn && turn.type !== 'task_started' && !hasBusySubagent(events);
  return isOver ? endingOf(outcome(turn, [])) : { outcome: 'interrupted' };
}

async function look(channel: Channel) {
  const { signals, activity } = await channel.read();
  return {
    activity,
    view: readScreen(signals.screen, signals.title),
    taken: promptsIn(signals.events).length,
  };
}

function until(channel: Channel, isSo: (seen: Awaited<ReturnType<typeof look>>) => boolean) {
  const probe = async () => {
    const seen = await look(channel);
    return isSo(seen) && seen;
  };
  return poll(probe, { timeoutMs: SCREEN_TIMEOUT_MS, signal: channel.signal });
}

const refusal = ({ name }: Channel, message: string) =>
  new MusterError('failed', message, { hint: `look with: muster attach ${name}` });

async function deliver(channel: Channel, { text, raw }: Message): Promise<{ confirmed: boolean }> {
  const before = await look(channel);
  if (before.view?.type !== 'box')
    throw refusal(channel, "Codex isn't showing its input box, so nothing was sent.");
  if (before.view.hasDraft)
    throw refusal(channel, "Codex's input box holds unsent text, so nothing was sent.");

  // A space in front keeps ! and / from being commands. One behind keeps a last @word from opening a picker.
  const front = !raw && /^[!/]/.test(text.trimStart()) ? ' ' : '';
  const behind = raw || /[@$]\S*$/.test(text.slice(-1000)) ? ' ' : '';
  await channel.paste(front + text + behind);
  const pasted = await until(channel, ({ view }) => view?.type === 'dialog' || view?.hasDraft === true);
  if (pasted?.view?.type !== 'box') {
    const fault = pasted ? 'Codex opened a dialog' : "Codex didn't show the message";
    throw refusal(channel, `${fault}, so it was not submitted. The text may be left in the input box.`);
  }
  // During a turn a dialog can open at any moment. Enter would approve it; Tab only ever queues the message.
  await (pasted.activity?.status === 'ready' ? channel.submit() : channel.type(TAB));
  const wasTaken = await until(
    channel,
    ({ view, taken }) => taken > pasted.taken || (view?.type === 'box' ? !view.hasDraft : raw),
  );
  return { confirmed: wasTaken !== undefined };
}

async function answer(channel: Channel, dialog: Dialog, answer: Answer): Promise<void> {
  const { view, activity } = await look(channel);
  if (view?.type !== 'dialog' || !isShowing(activity, dialog))
    throw refusal(channel, 'The request has closed, so nothing was answered.');
  // The only other choice leads to a list of the user's other conversations.
  if (dialog.kind === 'trust' && answer === 'deny') return channel.type(CTRL_C);

  const choice = choiceFor(view, answer);
  if (!choice) throw refusal(channel, `Codex offers no way to ${answer} just this request.`);
  if (dialog.kind !== 'trust') return channel.type(choice.key);

  // Here a number only moves the cursor.
  if (!choice.isSelected) await channel.type(choice.key);
  const isSelected = await until(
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
  answer,
  conversation,
  usage,
};
