/** Lets the service watch and announce an agent from where the command that launched it stood. */

import type { Config } from '../../config/load.ts';
import { agentFile } from '../../state/agent-files.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { asCaller, leaveEnvironment } from './caller.ts';
import { serviceEnvironment } from './environment.ts';

const fileOf = (ctx: Context, agent: Agent) => agentFile(ctx.paths.agent(agent.id), 'launcher.job');

/** Call this at each launch. Variables that may hold keys are stored only if there is a `notify` command to need them. */
export function noteLauncher(ctx: Context, agent: Agent, { notify }: Config): void {
  const env =
    notify === undefined
      ? { ...serviceEnvironment(ctx.env), SSH_CONNECTION: ctx.env.SSH_CONNECTION }
      : ctx.env;
  leaveEnvironment({ ...ctx, env }, fileOf(ctx, agent), { durable: false });
}

/** For an agent that an earlier release launched, this is `ctx` itself. */
export const asLauncher = (ctx: Context, agent: Agent) => asCaller(ctx, fileOf(ctx, agent)) ?? ctx;
