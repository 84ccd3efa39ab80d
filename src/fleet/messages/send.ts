/**
 * This folder gives input to running programs: messages, and answers to their requests. This file is `send` and
 * `broadcast`.
 */

import pLimit from 'p-limit';
import * as z from 'zod';
import type { Message } from '../../agents/adapter.ts';
import { pasteAndSubmit, terminalText } from '../../agents/deliver.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { forgetEnding } from '../../agents/stored-ending.ts';
import { expectTurn } from '../../agents/turn.ts';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { poll } from '../../base/poll.ts';
import type { Agent } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { openProject } from '../project.ts';
import { defineStep } from '../remote-steps.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { readAgentStatus } from '../status/read-status.ts';
import { dialogInTheWay, openChannel, withInput } from './input-channel.ts';

const broadcastInput = z.object({ message: z.string(), raw: z.boolean().default(false) });
export const sendInput = broadcastInput.extend({ name: z.string() });

export type Delivery = {
  name: string;
  delivered: boolean;
  /** The program was seen to take the message. */
  confirmed: boolean;
  problem?: Problem;
};

const START_TIMEOUT_MS = 60_000;
/** For this long after a program starts, a screen that its adapter doesn't recognise may still turn into a dialog. */
const FIRST_SCREEN_MS = 15_000;
const CONCURRENT_SENDS = 16;

/** Says whether it is too early to send. Input that arrives before the first screen could answer a dialog on it. */
function isStarting({ status, activity, signals, startedAt = 0, agent }: AgentStatus): boolean {
  if (status === 'starting') return true;
  if (!signals || activity || !findAdapter(agent.program.adapter)?.read) return false;
  return signals.screen.trim() === '' || Date.now() - startedAt < FIRST_SCREEN_MS;
}

function deliverHere(ctx: Context, agent: Agent, message: Message): Promise<{ confirmed: boolean }> {
  return withInput(ctx, agent, async () => {
    const hasStarted = async () => {
      const seen = await readAgentStatus(ctx, agent);
      return !isStarting(seen) && seen;
    };
    const notice = setTimeout(() => ctx.progress(`Waiting for ${agent.name} to start`), 1000);
    const seen = await poll(hasStarted, {
      timeoutMs: START_TIMEOUT_MS,
      everyMs: 300,
      signal: ctx.signal,
    }).finally(() => clearTimeout(notice));
    if (!seen) {
      throw new MusterError('timeout', `${agent.name} is still starting, so nothing was sent.`, {
        hint: `watch it: muster logs ${agent.name} -f`,
      });
    }
    const channel = openChannel(ctx, seen);
    if (seen.request) throw dialogInTheWay(agent, seen.request, 'nothing was sent');
    if (seen.status === 'unknown' && seen.detail) ctx.warn(`${agent.name}: ${seen.detail}.`);

    // A raw message is a command for the program itself, so it starts no turn.
    const takeBack = message.raw ? () => {} : expectTurn(ctx.paths.agent(agent.id), seen.activity);
    try {
      const { confirmed } = await (findAdapter(agent.program.adapter)?.deliver ?? pasteAndSubmit)(
        channel,
        message,
      );
      if (!message.raw) forgetEnding(ctx.paths.agent(agent.id));
      return { confirmed };
    } catch (error) {
      takeBack();
      throw error;
    }
  });
}

export const deliver = defineStep({
  name: 'deliver',
  input: z.object({ text: z.string(), raw: z.boolean() }),
  output: z.object({ confirmed: z.boolean() }),
  uncertainty: ({ name }) => `${name} got the message`,
  run: deliverHere,
});

async function deliverTo(ctx: Context, agent: Agent, message: Message): Promise<Delivery> {
  return { name: agent.name, delivered: true, ...(await deliver(ctx, agent, message)) };
}

function checkMessage({ message, raw }: z.infer<typeof broadcastInput>): Message {
  checkText(message, 'message');
  return { text: terminalText(message), raw };
}

export async function sendMessage(ctx: Context, input: z.input<typeof sendInput>): Promise<Delivery> {
  const { name, ...rest } = parseInput(sendInput, input);
  const message = checkMessage(rest);
  return deliverTo(ctx, await findAgent(ctx, name), message);
}

export async function broadcastMessage(
  ctx: Context,
  input: z.input<typeof broadcastInput>,
): Promise<Delivery[]> {
  const message = checkMessage(parseInput(broadcastInput, input));
  const { agents } = await openProject(ctx);
  if (agents.length === 0)
    throw new MusterError('failed', 'There are no agents here to send to.', {
      hint: 'start one with: muster prompt TEXT',
    });
  const attempt = (agent: Agent) =>
    deliverTo(ctx, agent, message).catch((error) => ({
      name: agent.name,
      delivered: false,
      confirmed: false,
      problem: toProblem(error),
    }));
  return pLimit(CONCURRENT_SENDS).map(agents, attempt);
}
