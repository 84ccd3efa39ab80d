/** The adapter for muster's own coder. It reports its state itself, so its screen is not read and no key is pressed. */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { coderStateSchema, type Steer } from '../../socket/protocol.ts';
import type { Update } from '../../socket/view.ts';
import type { Adapter, AdapterRecords, Channel, Signals } from '../adapter.ts';
import type { Dialog } from '../dialog.ts';
import { type HookEvent, payloadsOf } from '../events.ts';
import { endingOf } from '../outcome.ts';
import type { Proposal } from '../proposal.ts';

export const BUILTIN = 'builtin';

/** The value that a built-in agent's command line gives an option. The last one counts. */
export function optionOf(command: readonly string[], option: string): string | undefined {
  const words = command.flatMap((word) =>
    word.startsWith(`${option}=`) ? [option, word.slice(option.length + 1)] : word,
  );
  return words.includes(option) ? words[words.lastIndexOf(option) + 1] : undefined;
}

export const lastState = (events: readonly HookEvent[]) =>
  coderStateSchema.safeParse(events.findLast(({ name }) => name === 'state')?.payload).data;

async function tell(channel: Channel, request: Steer): Promise<void> {
  const state = lastState((await channel.read()).signals.events);
  if (!state)
    throw new MusterError('failed', `${channel.name} has not started yet.`, {
      hint: `see why: muster logs ${channel.name}`,
    });
  await (await import('../../socket/socket.ts')).call(state.socket, request);
}

const SOCKET_TIMEOUT_MS = 10_000;

/** The patch is not in the event log, which is read often, so the coder is asked for it. */
async function proposal({ events }: Signals, { serial }: Dialog): Promise<Proposal | undefined> {
  const state = lastState(events);
  if (!state) return undefined;
  const { follow } = await import('../../socket/socket.ts');
  const heard = new AbortController();
  const timer = setTimeout(() => heard.abort(), SOCKET_TIMEOUT_MS);
  let found: Proposal | undefined;
  function take(update: Update): void {
    const request = 'status' in update && update.status.requests.find(({ id }) => id === serial);
    if (request && request.patch !== undefined) found = { patch: request.patch, note: request.reason };
    heard.abort();
  }
  await follow(state.socket, take, { signal: heard.signal }).finally(() => clearTimeout(timer));
  return found;
}

const conversation = ({ history }: AdapterRecords) => lastState(history)?.conversation;

export const builtin: Adapter = {
  name: BUILTIN,
  launch: ({ promptFile, model, conversation, fork, dir }) => ({
    args: [
      `--prompt-file=${promptFile}`,
      `--events=${dir}`,
      ...(model ? [`--model=${model}`] : []),
      ...(conversation ? [`--resume=${conversation}`] : []),
      ...(fork ? [`--fork=${fork}`] : []),
    ],
  }),
  read({ events }) {
    const state = lastState(events);
    if (!state) return undefined;
    const { status, request, turns, detail, failed } = state;
    if (!request) return { status: status === 'ready' ? 'ready' : 'running', turns, detail, failed };
    return {
      status: 'waiting',
      turns,
      dialog: { kind: 'tool', summary: request.summary, action: request.action, serial: request.id },
    };
  },
  lastEnding({ events }) {
    const state = lastState(events);
    if (!state?.turns) return undefined;
    return state.status === 'ready' ? endingOf(state) : { outcome: 'interrupted' };
  },
  async deliver(channel, { text, raw }) {
    await tell(channel, { type: raw ? 'input' : 'prompt', text });
    return { confirmed: true };
  },
  proposal,
  answer: (channel, { serial }, answer) =>
    tell(channel, {
      type: 'answer',
      request: String(serial),
      answer: answer === 'approve' ? 'once' : 'deny',
    }),
  conversation,
  forkPoint: (records) =>
    payloadsOf(records.history, 'state', coderStateSchema).some(({ turns }) => turns > 0)
      ? conversation(records)
      : undefined,
  inSandbox: () => ({
    variables: [
      'ANTHROPIC_BASE_URL',
      'OPENAI_BASE_URL',
      'DEEPSEEK_BASE_URL',
      'DUCKDUCKGO_BASE_URL',
      'OLLAMA_HOST',
    ],
    reports: ['transcript'],
  }),
  lastMessage: ({ history }) => payloadsOf(history, 'said', z.object({ text: z.string() })).at(-1)?.text,
  usage: ({ history }) => lastState(history)?.usage,
};
