/**
 * On its host an agent has a twin: an ordinary local record with the same id, on which the fleet's own functions
 * run. This is how a step finds it.
 */
import * as z from 'zod';
import type { Config } from '../../config/load.ts';
import type { Context } from '../../fleet/context.ts';
import { safeConfigOf } from '../../fleet/project.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { machineOf } from '../machines/find-machine.ts';
import { type Absence, AbsentError } from '../machines/machine.ts';
import { type Baggage, baggageFor, baggageSchema } from '../machines/settings.ts';
import { linkTo } from '../transport/link.ts';
import { look } from '../transport/relay.ts';
import type { Step } from '../transport/stream.ts';

export const NO_TWIN: Absence = { isGone: true, reason: 'its worktree is gone' };

/** What this side's record says, which counts for more than the twin's own. */
const ownerSchema = z.object({ id: z.string(), name: z.string(), base_commit: objectId });

type Definition<Input, Output> = {
  name: string;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /** It changes nothing. */
  isLook?: boolean;
};

/** `ask` runs on this side, and `step` on the host. With no twin there, `ask` throws as for a pod that is gone. */
function defineStep<Input, Output>(
  { name, input, output, isLook }: Definition<Input, Output>,
  run: (ctx: Context, twin: Agent, input: Input, baggage: Baggage | undefined) => Promise<Output>,
) {
  type Envelope = { agent: z.infer<typeof ownerSchema>; input: Input; baggage?: Baggage | undefined };
  const step: Step<Envelope, { value: Output } | null> = {
    name,
    input: z.object({ agent: ownerSchema, input, baggage: baggageSchema.optional() }) as z.ZodType<Envelope>,
    output: z.object({ value: output }).nullable() as z.ZodType<{ value: Output } | null>,
    async run(ctx, { agent, input, baggage }) {
      const twin = readAgents(ctx.paths).find(({ id }) => id === agent.id);
      if (twin?.phase !== 'live') return null;
      return {
        value: await run(
          { ...ctx, env: { ...ctx.env, ...baggage?.env } },
          { ...twin, ...agent },
          input,
          baggage,
        ),
      };
    },
  };
  async function ask(ctx: Context, agent: Agent, input: Input, baggage?: Baggage): Promise<Output> {
    const machine = machineOf(ctx, agent);
    const envelope = { agent: ownerSchema.parse(agent), input, baggage };
    const reply = await (isLook
      ? look(ctx, agent, step, envelope)
      : linkTo(ctx, machine).ask(ctx, step, envelope));
    if (!reply) throw new AbsentError(machine.site, NO_TWIN);
    return reply.value;
  }
  return { step, ask };
}

export function twinStep<Input, Output>(
  definition: Definition<Input, Output> & { run(ctx: Context, twin: Agent, input: Input): Promise<Output> },
) {
  return defineStep(definition, (ctx, twin, input) => definition.run(ctx, twin, input));
}

/** For a step that runs the user's commands, and so takes along the config and the host's variables. */
export function configuredStep<Input, Output>(
  definition: Definition<Input, Output> & {
    run(ctx: Context, twin: Agent, input: Input, config: Config): Promise<Output>;
  },
) {
  const { step, ask } = defineStep(definition, (ctx, twin, input, baggage) =>
    definition.run(ctx, twin, input, baggageSchema.parse(baggage).config),
  );
  return {
    step,
    ask: async (ctx: Context, agent: Agent, input: Input, config?: Config) =>
      ask(ctx, agent, input, baggageFor(ctx, agent, config ?? (await safeConfigOf(ctx, agent)))),
  };
}

/** JSON has no undefined. */
export const nothing = z.null();

export const done = (work: Promise<unknown>) => work.then(() => null);
