/**
 * Sends read-only steps through the service, which holds a link to each machine. That spares a command such as `ls`
 * from connecting, which takes seconds for 20 pods.
 */
import * as z from 'zod';
import type { Context } from '../../fleet/context.ts';
import { askService } from '../../fleet/service/client.ts';
import { hostAddressSchema } from '../../state/record.ts';
import { hasAccess, keepAccess } from '../machines/access.ts';
import { machineOf, type RemoteAgent } from '../machines/find-machine.ts';
import { type NoAnswer, NoAnswerError } from '../machines/machine.ts';
import { isLinked, linkTo, silenceOf } from './link.ts';
import type { Step } from './stream.ts';

const relayInput = z.object({
  id: z.string(),
  host: hostAddressSchema.optional(),
  name: z.string(),
  input: z.unknown().optional(),
});

/** `isShutOut` means that the service can't connect, though the caller may be able to. */
type Relayed = { output?: unknown; absence?: NoAnswer; isShutOut?: true };

/** Answers the service's `relay` request. */
export async function relay(ctx: Context, request: unknown): Promise<Relayed> {
  const { name, input, ...agent } = relayInput.parse(request);
  if (!hasAccess(ctx, agent.id)) return { isShutOut: true };
  const machine = machineOf(ctx, agent);
  const link = linkTo(machine);
  // The service has already waited for this machine and goes on trying it, so the caller need not wait too.
  const silence = silenceOf(machine);
  if (silence) return { absence: silence };
  try {
    return { output: await link.ask(ctx, { name, output: z.unknown() }, input) };
  } catch (error) {
    if (!(error instanceof NoAnswerError)) throw error;
    // A quick failure may come of a login that has expired, and costs the caller little to repeat with its own.
    return error.noAnswer.isGone || silenceOf(machine) ? { absence: error.noAnswer } : { isShutOut: true };
  }
}

/**
 * Runs a step on an agent's machine, through the service unless this process has a link already. The step must change
 * nothing, because it is asked again directly if the service gives no usable answer. The service caches nothing.
 */
export async function askReadOnly<Input, Output>(
  ctx: Context,
  agent: RemoteAgent,
  step: Step<Input, Output>,
  input: Input,
): Promise<Output> {
  const { id, host } = agent;
  const machine = machineOf(ctx, agent);
  const relayed =
    ctx.isService || isLinked(machine)
      ? undefined
      : await askService<Relayed>(ctx, 'relay', { id, host, name: step.name, input });
  ctx.signal.throwIfAborted();
  if (relayed?.absence) throw new NoAnswerError(machine.host, relayed.absence);
  const parsed = relayed && !relayed.isShutOut ? step.output.safeParse(relayed.output) : undefined;
  if (parsed?.success) return parsed.data;
  const output = await linkTo(machine).ask(ctx, step, input);
  if (relayed?.isShutOut || !hasAccess(ctx, id)) keepAccess(ctx, id);
  return output;
}
