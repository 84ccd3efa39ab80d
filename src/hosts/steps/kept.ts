/**
 * Moves a kept folder, which holds what a snapshot can't, between a host and this machine. It is stored here,
 * as a local agent's is, because a pod's files are deleted with the pod.
 */

import path from 'node:path';
import * as z from 'zod';
import { listIfExists, makePrivateDir, removeAll } from '../../base/files.ts';
import { worktreeOf } from '../../fleet/agent/locations.ts';
import type { Context } from '../../fleet/context.ts';
import { defineStep } from '../../fleet/remote-steps.ts';
import { discardKept, keepRest, keptFolder, openKept } from '../../fleet/removal/keep.ts';
import { type Kept, keptSchema } from '../../state/history.ts';
import { type Agent, objectId } from '../../state/record.ts';
import { readManifest, writeManifest } from '../../worktree/kept/manifest.ts';
import { secureFiles } from '../../worktree/kept/set-aside.ts';
import { machineOf } from '../machines/find-machine.ts';
import { linkTo } from '../transport/link.ts';
import type { Step } from '../transport/stream.ts';

const hostPath = z.string().startsWith('/');

/**
 * Deletes an agent's kept folders on a host, where they exist only while they are being fetched or sent back.
 */
export function discardKeptInTransit(ctx: Context, { id, git_dir }: Pick<Agent, 'id' | 'git_dir'>): void {
  const parent = keptFolder(ctx, git_dir, { id: '' });
  for (const name of listIfExists(parent).filter((each) => each.startsWith(`${id}-`)))
    discardKept(ctx, path.join(parent, name));
}

export const keepOnHost = defineStep({
  name: 'keep',
  input: z.object({ snapshot: objectId, losesRepository: z.boolean() }),
  output: z.object({ kept: keptSchema, folder: hostPath }).nullable(),
  async run(ctx, agent, request) {
    discardKeptInTransit(ctx, agent);
    const kept = await keepRest(ctx, agent, worktreeOf(ctx, agent), request);
    if (!kept) return null;
    const folder = keptFolder(ctx, agent.git_dir, kept);
    secureFiles(agent.worktree_path, folder);
    return { kept, folder };
  },
});

/** Makes an empty folder in which the host will look for what was kept, and gives its path. */
export const EXPECT_KEPT: Step<{ mirror: string; id: string }, string> = {
  name: 'expect-kept',
  input: z.object({ mirror: z.string(), id: keptSchema.shape.id }),
  output: hostPath,
  async run(ctx, { mirror, id }) {
    const folder = keptFolder(ctx, mirror, { id });
    removeAll(folder);
    makePrivateDir(folder);
    return folder;
  },
};

/**
 * Fetches all that is in the agent's worktree and not in the commit `snapshot`. Resolves to undefined if
 * there is nothing.
 */
export async function fetchKept(ctx: Context, agent: Agent, snapshot: string): Promise<Kept | undefined> {
  const machine = machineOf(ctx, agent);
  const there = await keepOnHost(ctx, agent, { snapshot, losesRepository: machine.release !== undefined });
  if (!there) return undefined;
  const here = keptFolder(ctx, agent.git_dir, there.kept);
  ctx.progress(`Fetching ${agent.name}'s other files from ${machine.host.name}`);
  makePrivateDir(here);
  try {
    await linkTo(machine).fetchFolder(ctx, { here, there: there.folder });
    const manifest = readManifest(here);
    if (!manifest) throw new Error('They did not arrive.');
    writeManifest(here, { ...manifest, checkout: agent.checkout });
    return there.kept;
  } catch (error) {
    discardKept(ctx, here);
    throw error;
  }
}

/**
 * Sends a kept folder to the host on which the agent's worktree is about to be created. Gives the local
 * folder, if there is one.
 */
export async function sendKept(ctx: Context, agent: Agent, mirror: string, kept: Kept | undefined) {
  const here = openKept(ctx, agent.git_dir, kept)?.folder;
  if (!kept || !here) return undefined;
  const link = linkTo(machineOf(ctx, agent));
  const there = await link.ask(ctx, EXPECT_KEPT, { mirror, id: kept.id });
  await link.sendFolder(ctx, { here, there });
  return here;
}
