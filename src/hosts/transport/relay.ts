/** Looks go through the keeper where they can. Its streams are open, and opening one to each of 20 pods takes seconds. */
import { once } from 'node:events';
import net from 'node:net';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { removeAll } from '../../base/files.ts';
import type { Context } from '../../fleet/context.ts';
import { siteSchema } from '../../state/record.ts';
import { machineOf, type Placed } from '../machines/find-machine.ts';
import { AbsentError } from '../machines/machine.ts';
import { socketPath } from '../machines/private-files.ts';
import { isLinked, linkTo, silenceOf } from './link.ts';
import { type Channel, openChannel, type Step, serveSteps } from './stream.ts';

const absenceSchema = z.object({ isGone: z.boolean(), reason: z.string() });

const RELAY = {
  name: 'relay',
  input: z.object({ id: z.string(), host: siteSchema.optional(), name: z.string(), input: z.unknown() }),
  output: z.object({ output: z.unknown().optional(), absence: absenceSchema.optional() }),
  async run(ctx: Context, { name, input, ...agent }: Placed & { name: string; input: unknown }) {
    const machine = machineOf(ctx, agent);
    const link = linkTo(ctx, machine);
    // The keeper has done the waiting, and goes on trying.
    const absence = silenceOf(machine);
    if (absence) return { absence };
    try {
      return { output: await link.ask(ctx, { name, output: z.unknown() }, input) };
    } catch (error) {
      if (!(error instanceof AbsentError)) throw error;
      // The caller may have a key that the keeper lacks, so it tries by itself.
      return error.absence.isRefused ? {} : { absence: error.absence };
    }
  },
} satisfies Step;

const NO_KEEPER = new MusterError('failed', 'The keeper is not running.');

const keeperSocket = (ctx: Context) => socketPath(ctx.paths, 'keeper');

/** The caller holds the keeper's lock. */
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

/** Undefined if there is no keeper. */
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

/** For a step that changes nothing, and so may be asked twice. The answer is as fresh as a direct one. */
export async function look<Input, Output>(
  ctx: Context,
  agent: Placed,
  step: Step<Input, Output>,
  input: Input,
): Promise<Output> {
  const machine = machineOf(ctx, agent);
  if (!isKeeper && !isLinked(machine)) {
    const { id, host } = agent;
    const relayed = await askKeeper(ctx, RELAY, { id, host, name: step.name, input });
    if (relayed?.absence) throw new AbsentError(machine.site, relayed.absence);
    // A keeper from before an upgrade may answer in another shape.
    const parsed = relayed && step.output.safeParse(relayed.output);
    if (parsed?.success) return parsed.data;
  }
  return linkTo(ctx, machine).ask(ctx, step, input);
}
