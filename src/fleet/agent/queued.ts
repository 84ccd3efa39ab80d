/** A queued agent has its worktree and no session. The service launches it when there is room. */
import fs from 'node:fs';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { asCaller, leaveEnvironment } from '../service/caller.ts';
import { metadataFile } from './locations.ts';

const environmentFile = (ctx: Context, agent: Agent) => metadataFile(ctx, agent, 'queue.job');

/** Stores the environment of the `prompt` that queued the agent, for its launch, which deletes the file. */
export const keepEnvironment = (ctx: Context, agent: Agent) =>
  leaveEnvironment(ctx, environmentFile(ctx, agent));

/** The context of the `prompt` that queued the agent. */
export const asQueuer = (ctx: Context, agent: Agent) => asCaller(ctx, environmentFile(ctx, agent));

/** Takes agents out of the queue. The caller must hold their locks. */
export async function dequeue(ctx: Context, agents: readonly Agent[]): Promise<void> {
  const queued = agents.filter((agent) => agent.queued_under);
  await patchAgents(ctx.paths, queued, { queued_under: undefined, launch_error: undefined });
  for (const agent of queued) fs.rmSync(environmentFile(ctx, agent), { force: true });
}
