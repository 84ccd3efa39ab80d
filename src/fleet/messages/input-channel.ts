/** The channel through which an adapter types into its program and reads the result. */

import type { Channel } from '../../agents/adapter.ts';
import { type Dialog, isYesOrNo } from '../../agents/dialog.ts';
import { MusterError } from '../../base/error.ts';
import { withLock } from '../../base/lock.ts';
import { inputLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { checkLineFits, KEYS, paste, type } from '../../tmux/input.ts';
import { adapterRecordsOf } from '../agent/adapter-records.ts';
import type { Context } from '../context.ts';
import { type AgentStatus, hasSignals, readAgentStatus } from '../status/read-status.ts';

/**
 * Runs `action` as the only sender to an agent. Otherwise two pastes could be submitted as one, or a dialog answered
 * twice.
 */
export function withInput<T>(ctx: Context, agent: Agent, action: () => Promise<T>): Promise<T> {
  return withLock(inputLock(ctx.paths, agent.id), action, { signal: ctx.signal });
}

function notThere({ name }: Agent, status: string): MusterError {
  return new MusterError(
    'failed',
    `${name} ${status === 'exited' ? 'has' : 'is'} ${status}, so nothing was sent.`,
    {
      hint:
        status === 'queued'
          ? 'it starts when another agent finishes'
          : `bring it back: muster resume ${name}`,
    },
  );
}

/** The command with which the user can answer a dialog. */
export function howToAnswer(name: string, dialog: Pick<Dialog, 'kind' | 'choices' | 'multiple'>): string {
  if (isYesOrNo(dialog)) return `muster approve ${name}, or muster deny ${name}`;
  return dialog.choices
    ? `muster answer ${name} NUMBER${dialog.multiple ? '...' : ''}`
    : `muster attach ${name}`;
}

export function dialogInTheWay({ name }: Agent, dialog: Dialog, outcome: string): MusterError {
  return new MusterError(
    'failed',
    `${name} is waiting for an answer, so ${outcome}. It asks: ${dialog.summary.slice(0, 200)}`,
    { hint: `answer first: ${howToAnswer(name, dialog)}` },
  );
}

/** Throws unless the program is there to take input. */
export function openChannel(ctx: Context, { agent, pane, status }: AgentStatus): Channel {
  if (!pane || status === 'exited') throw notThere(agent, status);
  if (agent.adopted) {
    throw new MusterError(
      'failed',
      `${agent.name} still runs in Uzi's shell, which could take a message for a command.`,
      {
        hint: `attach and type it, or restart it: muster stop ${agent.name} && muster resume ${agent.name}`,
      },
    );
  }
  const write = (send: typeof paste) => async (text: string) => {
    if (!(await send(ctx.env, pane, text))) throw notThere(agent, 'exited');
  };

  const channel: Channel = {
    name: agent.name,
    executable: agent.program.command[0],
    env: ctx.env,
    signal: ctx.signal,
    paste: write(paste),
    type: write(type),
    async read() {
      const seen = await readAgentStatus(ctx, agent);
      if (seen.pane?.id !== pane.id || seen.status === 'exited')
        throw notThere(agent, seen.pane ? 'exited' : 'stopped');
      return {
        activity: seen.activity,
        signals: seen.signals ?? { ...adapterRecordsOf(ctx, agent), events: [], screen: '', title: '' },
      };
    },
    async submit() {
      const activity = hasSignals(agent) ? (await channel.read()).activity : undefined;
      if (activity?.status === 'waiting')
        throw dialogInTheWay(agent, activity.dialog, 'the message was not submitted');
      await channel.type(KEYS.enter);
    },
    async checkFits(text) {
      const longest = text.split('\n').reduce((most, line) => Math.max(most, Buffer.byteLength(line)), 0);
      await checkLineFits(ctx.env, pane, longest);
    },
  };
  return channel;
}
