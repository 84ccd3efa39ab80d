/**
 * Reaching a host can take any part of a user's environment: SSH_AUTH_SOCK, or what a ProxyCommand or a cluster's login
 * plugin reads. The service has none of that, so each remote agent keeps an environment that is known to reach it.
 */
import fs from 'node:fs';
import { omitEnv } from '../../base/env.ts';
import type { Context } from '../../fleet/context.ts';
import { asCaller, leaveEnvironment } from '../../fleet/service/caller.ts';
import { agentFile } from '../../state/agent-files.ts';

/** These are for models, so they need not lie on disk for as long as the agent lives. */
const MODEL_KEYS = /_(API_KEY|AUTH_TOKEN|OAUTH_TOKEN)$/;

const accessFile = (ctx: Context, agentId: string) => agentFile(ctx.paths.agent(agentId), 'host.job');

/** Call this once the caller has itself reached the agent's machine. */
export function keepAccess(ctx: Context, agentId: string): void {
  if (ctx.isService || !fs.existsSync(ctx.paths.agent(agentId))) return;
  const env = omitEnv(ctx.env, (name) => MODEL_KEYS.test(name));
  leaveEnvironment({ ...ctx, env }, accessFile(ctx, agentId));
}

export const hasAccess = (ctx: Context, agentId: string) => fs.existsSync(accessFile(ctx, agentId));

/** The context with which to reach an agent's machine. A command uses its own. */
export const withAccess = (ctx: Context, agentId: string): Context =>
  (ctx.isService && asCaller(ctx, accessFile(ctx, agentId))) || ctx;
