/** Reading an agent's terminal on its host, and giving it input. No step here is repeated on a guess. */
import * as z from 'zod';
import { actionSchema } from '../../base/action.ts';
import { MusterError } from '../../base/error.ts';
import { runAttached } from '../../base/run.ts';
import { findConversation } from '../../fleet/agent/adapter-records.ts';
import { answerRequest } from '../../fleet/messages/approve-deny.ts';
import { judgeAction } from '../../fleet/messages/auto-approve.ts';
import { deliver } from '../../fleet/messages/send.ts';
import type { Elsewhere } from '../../fleet/remote-steps.ts';
import { readOutput, requirePane, screenOf } from '../../fleet/session/logs.ts';
import { runIn } from '../../fleet/session/run.ts';
import { keystrokes, readFrame, typeAt } from '../../fleet/session/web-terminal.ts';
import { selectPane, serverSocket } from '../../tmux/sessions.ts';
import { machineOf } from '../machines/find-machine.ts';
import { isGone, isSilent } from '../machines/machine.ts';
import { dialogSchema } from './read-status.ts';
import { configuredStep, done, nothing, twinStep } from './remote-record.ts';

const role = z.enum(['agent', 'dev']);
const lines = z.array(z.string());

const OUTPUT = twinStep({
  name: 'output',
  isLook: true,
  input: role,
  output: z.object({ lines, isLive: z.boolean() }),
  run: readOutput,
});

const SCREEN = twinStep({ name: 'screen', isLook: true, input: nothing, output: lines, run: screenOf });

const FRAME = twinStep({
  name: 'frame',
  isLook: true,
  input: nothing,
  output: z
    .object({
      columns: z.int(),
      lines,
      cursor: z.object({ x: z.int(), y: z.int(), isShown: z.boolean() }),
      hasApplicationArrows: z.boolean(),
    })
    .nullable(),
  run: readFrame,
});

const CONVERSATION = twinStep({
  name: 'conversation',
  input: nothing,
  output: z.string().nullable(),
  run: async (ctx, twin) => (await findConversation(ctx, twin)) ?? null,
});

const SELECT = twinStep({
  name: 'select',
  input: role,
  output: z.object({ socket: z.string().startsWith('/'), session: z.string().regex(/^\$\d+$/) }),
  async run(ctx, twin, wanted) {
    const pane = await requirePane(ctx, twin, wanted);
    await selectPane(ctx.env, pane);
    return { socket: await serverSocket(ctx.env), session: pane.sessionId };
  },
});

const TYPE = twinStep({
  name: 'type',
  input: keystrokes,
  output: nothing,
  run: (ctx, twin, keys) => done(typeAt(ctx, twin, keys)),
});

const DELIVER = twinStep({
  name: 'deliver',
  input: z.object({ text: z.string(), raw: z.boolean() }),
  output: z.object({ delivered: z.boolean(), confirmed: z.boolean() }),
  run: deliver,
});

const JUDGE = twinStep({
  name: 'judge',
  input: z.object({
    action: actionSchema.optional(),
    strict: z.boolean(),
    rules: z.object({ allow: lines, ask: lines, deny: lines, defaults: z.boolean() }).partial(),
  }),
  output: z.object({ verdict: z.enum(['allow', 'ask', 'deny']), reason: z.string() }),
  run: (ctx, twin, { action, ...policy }) => judgeAction(ctx, twin, action, policy),
});

const ANSWER = twinStep({
  name: 'answer',
  input: z.object({ id: z.string(), answer: z.enum(['approve', 'deny']) }),
  output: dialogSchema.extend({ action: actionSchema.nullable(), since: z.string() }),
  run: async (ctx, twin, { id, answer }) => (await answerRequest(ctx, twin, id, answer)).request,
});

const RUN = configuredStep({
  name: 'run',
  input: z.object({ command: z.string(), closeAfter: z.boolean() }),
  output: z.object({ exitCode: z.int().nullable(), output: z.string(), log: z.string().optional() }),
  run: (ctx, twin, { command, closeAfter }) => runIn(ctx, twin, command, closeAfter),
});

export const STEERING_STEPS = [
  OUTPUT,
  SCREEN,
  FRAME,
  CONVERSATION,
  SELECT,
  TYPE,
  DELIVER,
  JUDGE,
  ANSWER,
  RUN,
];

const unsure = (what: string) => (error: unknown) => {
  if (!isSilent(error) || error.absence.isUnopened) throw error;
  throw new MusterError(error.kind, `${error.message} It isn't known whether ${what}.`, error.details);
};

const ifGone =
  <T>(value: T) =>
  (error: unknown) =>
    isGone(error) ? value : Promise.reject(error);

export const steering = {
  output: OUTPUT.ask,
  screen: (ctx, agent) => SCREEN.ask(ctx, agent, null),
  frame: (ctx, agent) => FRAME.ask(ctx, agent, null).catch(ifGone(null)),
  conversation: async (ctx, agent) =>
    (await CONVERSATION.ask(ctx, agent, null).catch(ifGone(null))) ?? undefined,
  judge: (ctx, agent, action, policy) => JUDGE.ask(ctx, agent, { action, ...policy }),

  async attach(ctx, agent, wanted) {
    const machine = machineOf(ctx, agent);
    await machine.login?.open(ctx);
    const { socket, session } = await SELECT.ask(ctx, agent, wanted);
    // -d clears a client that a dropped connection has left attached.
    const [file, ...args] = machine.command(
      ['tmux', '-u', '-S', socket, 'attach-session', '-d', '-t', session],
      { isTerminal: true },
    );
    return runAttached({ cwd: '/', env: machine.env }, file, args);
  },

  async typeAt(ctx, agent, keys) {
    await TYPE.ask(ctx, agent, keys).catch(unsure('that was typed'));
  },

  deliver: async (ctx, agent, message) => ({
    name: agent.name,
    ...(await DELIVER.ask(ctx, agent, message).catch(unsure(`${agent.name} got the message`))),
  }),

  answer: async (ctx, agent, id, answer) => ({
    name: agent.name,
    answer,
    request: await ANSWER.ask(ctx, agent, { id, answer }).catch(unsure(`${agent.name} got the answer`)),
  }),

  async run(ctx, agent, command, closeAfter) {
    const { log, ...ran } = await RUN.ask(ctx, agent, { command, closeAfter }).catch(
      unsure('the command ran'),
    );
    return { name: agent.name, ...ran, ...(log && { log: `${agent.host?.name}:${log}` }) };
  },
} satisfies Partial<Elsewhere>;
