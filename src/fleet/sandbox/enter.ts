import type { Confine } from '../../base/env.ts';
import { confinement, type Extras } from '../../sandbox/sandbox.ts';
import type { Agent } from '../../state/record.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';

/** What confines a command in the agent's worktree, or undefined if the agent has no sandbox. */
export function sandboxOf(ctx: Context, agent: Agent, extras: Extras = {}): Confine | undefined {
  const { id: owner, worktree_path: folder, git_dir, checkout, sandbox: grants } = agent;
  const prompt = { kind: 'readable', at: metadataFile(ctx, agent, 'prompt'), isOptional: true } as const;
  const mounts = [prompt, ...(extras.mounts ?? [])];
  return grants && confinement(ctx, { owner, folder, git_dir, checkout, grants }, { ...extras, mounts });
}
