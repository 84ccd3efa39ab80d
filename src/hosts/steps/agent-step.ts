/**
 * This folder has the fleet's steps for agents on hosts. This file carries a declared step to an agent's host, and
 * runs it there. The host keeps a record of its own for the agent, with the same id. On the host that is an ordinary
 * local agent, so the fleet's functions work on it unchanged.
 */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import type { Config } from '../../config/load.ts';
import type { Context } from '../../fleet/context.ts';
import { parseInput } from '../../fleet/input.ts';
import { safeConfigOf } from '../../fleet/project.ts';
import type { StepDeclaration } from '../../fleet/remote-steps.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { machineOf } from '../machines/find-machine.ts';
import { isGone, isSilent, type NoAnswer, NoAnswerError } from '../machines/machine.ts';
import { sentConfigSchema, settingsToSend } from '../machines/settings.ts';
import { linkTo } from '../transport/link.ts';
import { askReadOnly } from '../transport/relay.ts';
import type { Step } from '../transport/stream.ts';

export const NO_WORKTREE: NoAnswer = { isGone: true, reason: 'its worktree is gone' };

const requestSchema = z.object({
  /** These fields of this machine's record override those of the host's record. */
  agent: z.object({ id: z.string(), name: z.string(), base_commit: objectId }),
  input: z.unknown(),
  env: z.record(z.string(), z.string()).optional(),
});

type Request = z.infer<typeof requestSchema>;

/** The form in which a host serves a declared step. It answers null if it has no live record of the agent. */
export function toWireStep<Input, Output>(
  step: StepDeclaration<Input, Output>,
): Step<Request, { value: Output } | null> {
  return {
    name: step.name,
    input: requestSchema,
    output: z.object({ value: step.output }).nullable(),
    async run(ctx, { agent, input, env }) {
      const record = readAgents(ctx.paths).find(({ id }) => id === agent.id);
      if (record?.phase !== 'live') return null;
      const withEnv = { ...ctx, env: { ...ctx.env, ...env } };
      return { value: await step.run(withEnv, { ...record, ...agent }, parseInput(step.input, input)) };
    },
  };
}

async function send<Input, Output>(
  ctx: Context,
  agent: Agent,
  step: StepDeclaration<Input, Output>,
  input: Input,
  env: Request['env'],
): Promise<Output> {
  const machine = machineOf(ctx, agent);
  // Parsing drops the rest of the record. JSON has no undefined, so a step with no input is sent null.
  const request = requestSchema.parse({ agent, input: input ?? null, env });
  const reply = await (step.isReadOnly
    ? askReadOnly(ctx, agent, toWireStep(step), request)
    : linkTo(machine).ask(ctx, toWireStep(step), request));
  if (!reply) throw new NoAnswerError(machine.host, NO_WORKTREE);
  return reply.value;
}

/** Runs a step that `defineStep` declared. A step whose fate is unknown is reported as such, and never repeated. */
export async function runStep<Input, Output>(
  ctx: Context,
  agent: Agent,
  step: StepDeclaration<Input, Output>,
  input: Input,
): Promise<Output> {
  const env = step.needsHostEnv ? settingsToSend(ctx, agent, await safeConfigOf(ctx, agent)).env : undefined;
  try {
    return await send(ctx, agent, step, input, env);
  } catch (error) {
    if (step.ifGone && isGone(error)) return step.ifGone();
    if (!step.uncertainty || !isSilent(error) || error.noAnswer.isUnopened) throw error;
    const message = `${error.message} It isn't known whether ${step.uncertainty(agent)}.`;
    throw new MusterError(error.kind, message, error.details);
  }
}

const configuredSchema = z.object({ input: z.unknown(), config: sentConfigSchema });

type ConfiguredDeclaration<Input, Output> = Pick<
  StepDeclaration<Input, Output>,
  'name' | 'input' | 'output'
> & {
  run(ctx: Context, agent: Agent, input: Input, config: Config): Promise<NoInfer<Output>>;
};

/** Like `defineStep`, for a step that runs only on hosts and needs the part of the config that they may be sent. */
export function defineConfiguredStep<Input, Output>(step: ConfiguredDeclaration<Input, Output>) {
  const declaration: StepDeclaration<z.infer<typeof configuredSchema>, Output> = {
    ...step,
    input: configuredSchema,
    run: (ctx, agent, { input, config }) => step.run(ctx, agent, parseInput(step.input, input), config),
  };
  async function call(ctx: Context, agent: Agent, input: Input, fullConfig: Config): Promise<Output> {
    const { config, env } = settingsToSend(ctx, agent, fullConfig);
    return send(ctx, agent, declaration, { input: input ?? null, config }, env);
  }
  return Object.assign(call, { declaration });
}
