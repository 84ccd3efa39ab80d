/**
 * The adapter for opencode. It works through a plugin (plugin.js), and falls back on the screen without it.
 */
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import type { Env } from '../../../base/env.ts';
import { ignoring } from '../../../base/error.ts';
import { parseJson, uniqueId, writeAtomic } from '../../../base/files.ts';
import { readPlainFile } from '../../../base/plain-file.ts';
import { KEYS } from '../../../tmux/input.ts';
import type {
  Activity,
  Adapter,
  Channel,
  Launch,
  LaunchPlan,
  Message,
  Readout,
  Signals,
} from '../../adapter.ts';
import { pasteAndSubmit } from '../../deliver.ts';
import type { Dialog } from '../../dialog.ts';
import { appendEvent, countEvents, payloadsOf } from '../../events.ts';
import { INTERRUPTED } from '../../outcome.ts';
import { opencodeInSandbox } from '../../sandboxed/opencode.ts';
import { isShowing, refusal, waitFor } from '../channel.ts';
import { withoutFlags } from '../flags.ts';
import { isTicked, SUBMIT, watchRows } from '../question.ts';
import { conversation, dialogOf, lastEnding, lastMessage, replay, usage } from './events.ts';
import pluginSource from './plugin.js?raw';
import { questionRows, readDialog, readInput } from './screen.ts';

const PLUGIN = 'muster-plugin.js';
/** opencode puts --prompt through its input box, which has been seen to leave a longer prompt unsubmitted. */
const LONGEST_TYPED_PROMPT = 4000;
/** Matches text that the input box would treat as a command. */
const COMMAND = /^\s*[!/]|^\s*(exit|quit|:q)\s*$/;
const CONVERSATION_FLAGS = ['-s', '--session', '-c', '--continue', '--fork'];
const ORDER_TIMEOUT_MS = 20_000;

/**
 * Adds muster's plugin to the inline config. opencode merges that over the user's files, and joins their plugin lists.
 */
function withPlugin(dir: string, env: Env): Env {
  const schema = z.looseObject({ plugin: z.array(z.unknown()).default([]) });
  const config = parseJson(schema, env.OPENCODE_CONFIG_CONTENT || '{}');
  if (!config) return {};
  // When one agent starts another, the first agent's plugin is inherited in this list, and must be removed.
  const own = config.plugin.filter((each) => !String(each).endsWith(`/${PLUGIN}`));
  const plugin = [...own, pathToFileURL(path.join(dir, PLUGIN)).href];
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, plugin }) };
}

function launch({ prompt, promptFile, model, conversation, dir, env, own = [] }: Launch): LaunchPlan {
  // The plugin replaces the stand-in with the real prompt. Without the plugin, the model can still follow the stand-in.
  const needsStandIn = prompt.length > LONGEST_TYPED_PROMPT || COMMAND.test(prompt);
  const standIn = needsStandIn ? `Your task is in the file ${promptFile}` : undefined;
  // With any plugin, the start waits for an npm install, whose retries take over a minute offline.
  const hurry =
    env.npm_config_fetch_retries || env.NPM_CONFIG_FETCH_RETRIES ? {} : { npm_config_fetch_retries: '0' };
  // Given both a prompt and a conversation, opencode never submits the prompt.
  const resumed = prompt ? undefined : conversation;
  return {
    own: withoutFlags(own, [...(model ? ['-m', '--model'] : []), ...(resumed ? CONVERSATION_FLAGS : [])]),
    args: [
      ...(model ? [`--model=${model}`] : []),
      ...(prompt ? [`--prompt=${standIn ?? prompt}`] : []),
      ...(resumed ? [`--session=${resumed}`] : []),
    ],
    env: { ...hurry, ...withPlugin(dir, env) },
    files: {
      [PLUGIN]: pluginSource,
      'opencode-launch.json': JSON.stringify({ standIn, promptFile, unset: Object.keys(hurry) }),
    },
  };
}

const DRAWING_MS = 3000;

const hasPlugin = ({ events }: Signals) => events.some(({ name }) => name === 'loaded');

/**
 * Without the plugin, the only record of a denial is the one that muster logs. It holds until the next typed message.
 */
const wasLastDenied = ({ events }: Signals) =>
  events.findLast(({ name }) => name === 'rejected' || name === 'typed')?.name === 'rejected';

function read(signals: Signals): Activity | undefined {
  const { isBusy, requests, ...state } = replay(signals.events);
  const shown = readDialog(signals.screen);
  const input = readInput(signals.screen);
  // opencode shows permission requests before questions, so the same order is used here.
  const request = requests.find(({ questions }) => !questions) ?? requests[0];
  // Only the screen says which of several questions is open, and it is drawn a moment after the plugin reports them.
  if (request?.questions && shown?.kind === 'question')
    return { status: 'waiting', dialog: { ...dialogOf(request), ...shown } };
  if (request?.questions && Math.abs(Date.now() - request.at) < DRAWING_MS) return { status: 'running' };
  if (request) return { status: 'waiting', dialog: dialogOf(request) };
  if (!hasPlugin(signals)) {
    if (shown) return { status: 'waiting', dialog: shown };
    if (!input) return undefined;
    if (input.working) return { status: 'running' };
    const detail = input.interrupted || wasLastDenied(signals) ? INTERRUPTED : undefined;
    return { status: 'ready', detail, turns: input.isHome ? 0 : undefined };
  }
  if (shown?.kind === 'other') return { status: 'waiting', dialog: shown };
  // The screen may still show a dialog that has been answered, so being busy takes precedence.
  if (isBusy || input?.working) return { status: 'running', turns: state.turns, detail: state.detail };
  if (shown) return { status: 'waiting', dialog: shown };
  return input && { status: 'ready', ...state };
}

/** Leaves an order for the plugin, and says whether the plugin reported it done. */
async function order(channel: Channel, dir: string, task: Record<string, string>): Promise<boolean> {
  const id = uniqueId();
  const file = path.join(dir, 'inbox', `${id}.json`);
  const receipt = z.object({ id: z.literal(id), error: z.string().optional() });
  const findReceipt = ({ signals }: Readout) => payloadsOf(signals.events, 'done', receipt)[0];
  const withdraw = () => ignoring(['ENOENT'], () => fs.unlinkSync(file) ?? true);
  writeAtomic(file, JSON.stringify({ id, ...task }));
  const done = await waitFor(channel, ORDER_TIMEOUT_MS, findReceipt).catch((error) => {
    withdraw();
    throw error;
  });
  if (done?.error) throw refusal(channel, `opencode refused: ${done.error}`);
  if (!done && withdraw()) throw refusal(channel, 'opencode is not responding, so nothing was sent.');
  return done !== undefined;
}

/** Types a message into the input box. That is safe only between turns, when no dialog can open and take the Enter. */
async function typeIn(channel: Channel, { text, raw }: Message): Promise<void> {
  const { signals, activity } = await channel.read();
  const input = readInput(signals.screen);
  if (!input || activity?.status !== 'ready')
    throw refusal(channel, 'This has to be typed, which is safe only between turns, so nothing was sent.');
  if (input.draft || input.shellMode)
    throw refusal(
      channel,
      `opencode's input box holds unsent text, so nothing was sent: ${input.draft.slice(0, 80) || '!'}`,
    );
  const isShell = raw && text.startsWith('!');
  if (isShell) {
    await channel.type('!');
    const hasSwitched = (now: Readout) => readInput(now.signals.screen)?.shellMode;
    if (!(await waitFor(channel, ORDER_TIMEOUT_MS, hasSwitched)))
      throw refusal(channel, 'opencode would not enter its shell mode, so nothing was run.');
  }
  const typed = !raw && COMMAND.test(text) ? `Message: ${text}` : text.slice(isShell ? 1 : 0);
  await pasteAndSubmit(channel, { text: typed, raw });
}

async function deliver(channel: Channel, message: Message): Promise<{ confirmed: boolean }> {
  const { signals } = await channel.read();
  const isCommand = message.raw && COMMAND.test(message.text);
  const session = readInput(signals.screen)?.isHome ? undefined : conversation(signals);
  if (session && hasPlugin(signals) && !isCommand) {
    if (!(await order(channel, signals.dir, { session, text: message.text }))) return { confirmed: false };
  } else {
    await typeIn(channel, message);
    if (!isCommand) appendEvent(signals.dir, 'typed', {});
    if (isCommand || !hasPlugin(signals)) return { confirmed: false };
  }
  const before = countEvents(signals.events, 'message');
  const isTaken = (now: Readout) => countEvents(now.signals.events, 'message') > before;
  return { confirmed: (await waitFor(channel, ORDER_TIMEOUT_MS, isTaken)) === true };
}

/** Only colour shows opencode's cursor, so a choice is taken by its number. Tab leaves a list that takes several. */
async function choose(channel: Channel, dialog: Dialog, numbers: readonly number[]): Promise<void> {
  const until = watchRows(channel, dialog, ({ screen }) => questionRows(screen));
  const rows = await until();
  if (!dialog.multiple) return channel.type(dialog.choices?.[0] === SUBMIT ? KEYS.enter : String(numbers[0]));
  for (let number = 1; number <= (dialog.choices?.length ?? 0); number++) {
    const isWanted = numbers.includes(number);
    if (isTicked(rows, number) === isWanted) continue;
    await channel.type(String(number));
    await until((now) => isTicked(now, number) === isWanted);
  }
  await channel.type('\t');
}

export const opencode: Adapter = {
  name: 'opencode',
  launch,
  read,
  lastEnding,
  deliver,
  proposal({ dir }, { serial }) {
    const patch = readPlainFile(path.join(dir, 'inbox', path.basename(`${serial}.diff`)));
    return patch ? { patch } : undefined;
  },
  async answer(channel, dialog, answer) {
    const { signals, activity } = await channel.read();
    if (!isShowing(activity, dialog))
      throw refusal(channel, 'That request is no longer open, so nothing was answered.');
    const request = replay(signals.events).requests.find(({ id }) => id === dialog.serial);
    // The denial is logged here, because the plugin may be absent, or be an earlier muster's, which doesn't log
    // answers.
    if (answer === 'deny') appendEvent(signals.dir, 'rejected', { id: request?.id ?? '' });
    if (request) {
      const response = answer === 'approve' ? 'once' : 'reject';
      await order(channel, signals.dir, { session: request.session, request: request.id, response });
    } else if (answer === 'deny') await channel.type(KEYS.escape);
    // Approving with keys is unsafe, because only colour shows the cursor, which might be on "Allow always".
    else
      throw refusal(channel, "muster's plugin doesn't know this request, so it can't be approved from here.");
  },
  choose,
  conversation,
  inSandbox: opencodeInSandbox,
  lastMessage,
  usage,
};
