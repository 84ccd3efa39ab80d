/** A queued agent has its worktree and no session. A background dispatcher launches it when there is room. */
import fs from 'node:fs';
import * as z from 'zod';
import type { Env } from '../../base/env.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { dispatcherLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { keepRunning } from '../background-job.ts';
import type { Context } from '../context.ts';
import { metadataFile } from './locations.ts';

export const queueErrorFile = (ctx: Context, agent: Agent) => metadataFile(ctx, agent, 'queue.error');

const environmentFile = (ctx: Context, agent: Agent) => metadataFile(ctx, agent, 'queue.job');

/** Stores the environment of the `prompt` that queued the agent, for its program. The launch deletes the file. */
export function keepEnvironment(ctx: Context, agent: Agent): void {
  makePrivateDir(ctx.paths.agent(agent.id));
  writeAtomic(environmentFile(ctx, agent), JSON.stringify(ctx.env), { durable: true });
}

export function keptEnvironment(ctx: Context, agent: Agent): Env | undefined {
  return parseJson(z.record(z.string(), z.string()), readIfExists(environmentFile(ctx, agent)));
}

/** Takes agents out of the queue. The caller must hold their locks. */
export async function dequeue(ctx: Context, agents: readonly Agent[]): Promise<void> {
  const queued = agents.filter((agent) => agent.queued_under);
  await patchAgents(ctx.paths, queued, { queued_under: undefined });
  for (const agent of queued)
    for (const fileOf of [environmentFile, queueErrorFile]) fs.rmSync(fileOf(ctx, agent), { force: true });
}

/**
 * Starts the dispatcher if an agent is queued and none is running. Every reading of statuses calls this, which is how
 * the queue outlives a crash or a reboot.
 */
export function keepQueueMoving(ctx: Context, agents: readonly Agent[]): void {
  if (agents.some((agent) => agent.queued_under)) keepRunning(ctx, 'dispatch', dispatcherLock(ctx.paths));
}
