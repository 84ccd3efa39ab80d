/** Lets the service watch and announce an agent from where the command that launched it stood. */

import type { Env } from '../../base/env.ts';
import type { Config } from '../../config/load.ts';
import { agentFile } from '../../state/agent-files.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { asCaller, leaveEnvironment } from './caller.ts';
import { serviceEnvironment } from './environment.ts';

const fileOf = (ctx: Context, agent: Agent) => agentFile(ctx.paths.agent(agent.id), 'launcher.job');

const withoutSecrets = (env: Env): Env => ({
  ...serviceEnvironment(env),
  SSH_CONNECTION: env.SSH_CONNECTION,
});

/** Call this at each launch. Variables that may hold keys are stored only if there is a `notify` command to need them. */
export function noteLauncher(ctx: Context, agent: Agent, { notify }: Pick<Config, 'notify'>): void {
  const env = notify === undefined ? withoutSecrets(ctx.env) : ctx.env;
  leaveEnvironment({ ...ctx, env }, fileOf(ctx, agent), { durable: false });
}

/** Call this once the agent is stopped. There is then nothing to announce until a launch, which stores its own. */
export function forgetLaunchersSecrets(ctx: Context, agent: Agent): void {
  const launcher = asCaller(ctx, fileOf(ctx, agent));
  if (launcher) noteLauncher(launcher, agent, { notify: undefined });
}

/** For an agent that an earlier release launched, this is `ctx` itself. */
export const asLauncher = (ctx: Context, agent: Agent) => asCaller(ctx, fileOf(ctx, agent)) ?? ctx;
