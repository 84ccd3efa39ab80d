/**
 * Sends read-only steps through the keeper, the background process that holds a link to each machine. That
 * spares a command such as `ls` from connecting, which takes seconds for 20 pods.
 *
 * The keeper may be of an earlier release, so the fields of `RELAY` must keep their names.
 */
import { once } from 'node:events';
import net from 'node:net';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { removeAll } from '../../base/files.ts';
import type { Context } from '../../fleet/context.ts';
import { hostAddressSchema } from '../../state/record.ts';
import { machineOf, type RemoteAgent } from '../machines/find-machine.ts';
import { NoAnswerError } from '../machines/machine.ts';
import { socketPath } from '../machines/private-files.ts';
import { isLinked, linkTo, silenceOf } from './link.ts';
import { type Channel, openChannel, type Step, serveSteps } from './stream.ts';

const noAnswerSchema = z.object({ isGone: z.boolean(), reason: z.string() });

const RELAY = {
  name: 'relay',
  input: z.object({
    id: z.string(),
    host: hostAddressSchema.optional(),
    name: z.string(),
    input: z.unknown(),
  }),
  output: z.object({ output: z.unknown().optional(), absence: noAnswerSchema.optional() }),
  async run(ctx: Context, { name, input, ...agent }: RemoteAgent & { name: string; input: unknown }) {
    const machine = machineOf(ctx, agent);
    const link = linkTo(machine);
    // The keeper has already waited for this machine and goes on trying it, so the caller need not wait too.
    const silence = silenceOf(machine);
    if (silence) return { absence: silence };
    try {
      return { output: await link.ask(ctx, { name, output: z.unknown() }, input) };
    } catch (error) {
      if (!(error instanceof NoAnswerError)) throw error;
      // After a refused login, an empty reply makes the caller connect by itself, because it may have a key
      // that the keeper lacks.
      return error.noAnswer.isRefused ? {} : { absence: error.noAnswer };
    }
  },
} satisfies Step;

const NO_KEEPER = new MusterError('failed', 'The keeper is not running.');

const keeperSocket = (ctx: Context) => socketPath(ctx.paths, 'keeper');

/** Serves the relay, and the `others` steps, on the keeper's socket. The caller must hold the keeper's lock. */
export async function serveRelay(ctx: Context, others: Step[]): Promise<void> {
  removeAll(keeperSocket(ctx));
  const server = net.createServer((socket) => void serveSteps(ctx, [RELAY, ...others], socket, socket));
  await once(server.listen({ path: keeperSocket(ctx), signal: ctx.signal }), 'listening');
}

const channels = new Map<string, Channel>();

function keeperChannel(ctx: Context): Channel {
  const known = channels.get(ctx.paths.hosts);
  if (known) return known;
  const socket = net.connect(keeperSocket(ctx));
  const channel = openChannel(socket, socket, {
    onBusy: (isBusy) => (isBusy ? socket.ref() : socket.unref()),
  });
  socket.on('close', () => {
    channels.delete(ctx.paths.hosts);
    channel.fail(NO_KEEPER);
  });
  channels.set(ctx.paths.hosts, channel);
  return channel;
}

/** Runs a step in the keeper itself. Resolves to undefined if no keeper is running. */
export const askKeeper = <Input, Output>(
  ctx: Context,
  step: Omit<Step<Input, Output>, 'run' | 'input'>,
  input: Input,
) =>
  keeperChannel(ctx)
    .ask(ctx, step, input)
    .catch((error) => (error === NO_KEEPER ? undefined : Promise.reject(error)));

let isKeeper = false;

export function becomeKeeper(): void {
  isKeeper = true;
}

/**
 * Runs a step on an agent's machine, through the keeper unless this process has a link already. The step must
 * change nothing, because it is asked again directly if the keeper gives no usable answer. The keeper caches
 * nothing.
 */
export async function askReadOnly<Input, Output>(
  ctx: Context,
  agent: RemoteAgent,
  step: Step<Input, Output>,
  input: Input,
): Promise<Output> {
  const machine = machineOf(ctx, agent);
  if (!isKeeper && !isLinked(machine)) {
    const { id, host } = agent;
    const relayed = await askKeeper(ctx, RELAY, { id, host, name: step.name, input });
    if (relayed?.absence) throw new NoAnswerError(machine.host, relayed.absence);
    // A keeper from before an upgrade may answer in another shape.
    const parsed = relayed && step.output.safeParse(relayed.output);
    if (parsed?.success) return parsed.data;
  }
  return linkTo(machine).ask(ctx, step, input);
}
