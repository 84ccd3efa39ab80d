/**
 * A step is a part of a use case that must run on the machine that has the agent's files and processes. That is
 * either this machine or a host, which is a remote machine named in the user's config. There are two kinds:
 *
 * - `defineStep` declares a step that is the same on both. For a remote agent its input goes to the host as JSON,
 *   where the same build of muster calls the same `run`.
 * - `perMachine` joins the two implementations of a step that differs between them, such as saving an agent's work.
 */
import * as z from 'zod';
import type { Agent } from '../state/record.ts';
import type { Context, Hosts } from './context.ts';

export const isLocal = ({ host }: Agent) => host === undefined;

export const isRemote = ({ host }: Agent) => host !== undefined;

export type StepDeclaration<Input = unknown, Output = unknown> = {
  /** Identifies the step to the host. */
  name: string;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  /**
   * A step that changes nothing may be asked twice, and so may go through the background process that holds
   * connections open. That process may be of an earlier release, so the name and input of such a step are fixed.
   */
  isReadOnly?: boolean;
  /** Whether the step runs a user's command, which on a host gets the variables that config gives that host. */
  needsHostEnv?: boolean;
  /** Gives the result for an agent whose worktree or pod is known to be gone. Without it, that is an error. */
  ifGone?(): NoInfer<Output>;
  /** Completes the error "It isn't known whether ...", for a connection that is cut while the step runs. */
  uncertainty?(agent: Agent): string;
  run(ctx: Context, agent: Agent, input: Input): Promise<NoInfer<Output>>;
};

/** The schema for a step that takes no input, or gives no output. */
export const nothing = z
  .null()
  .optional()
  .transform((): void => {});

declare module './context.ts' {
  interface Hosts {
    /** Runs a declared step on the agent's host. */
    runStep<Input, Output>(
      ctx: Context,
      agent: Agent,
      step: StepDeclaration<Input, Output>,
      input: Input,
    ): Promise<Output>;
  }
}

/** Returns a function that runs the step wherever the agent is. List that function in hosts/serve.ts. */
export function defineStep<Input, Output>(declaration: StepDeclaration<Input, Output>) {
  const call = async (ctx: Context, agent: Agent, input: Input): Promise<Output> =>
    isLocal(agent)
      ? declaration.run(ctx, agent, input)
      : (await ctx.hosts()).runStep(ctx, agent, declaration, input);
  return Object.assign(call, { declaration });
}

type Implementation<Args extends unknown[], Result> = (
  ctx: Context,
  agent: Agent,
  ...args: Args
) => Promise<Result>;

/** Returns a function that calls `here` for a local agent, and for a remote one the member of `Hosts` that `there` picks. */
export function perMachine<Args extends unknown[], Result>(
  here: Implementation<Args, Result>,
  there: (hosts: Hosts) => NoInfer<Implementation<Args, Result>>,
): Implementation<Args, Result> {
  return async (ctx, agent, ...args) => {
    const implementation = isLocal(agent) ? here : there(await ctx.hosts());
    return implementation(ctx, agent, ...args);
  };
}
