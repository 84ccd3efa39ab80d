import * as z from 'zod';
import { type DiffSize, type FileChange, listChanges, readPatch, sizeOf } from '../../git/diff.ts';
import { combine } from '../../worktree/replay.ts';
import { findAgent } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import type { Work } from '../work/read-work.ts';
import { readWork } from '../work/read-work.ts';

export const diffInput = z.object({
  name: z.string(),
  other: z.string().optional(),
  stat: z.boolean().default(false),
});

export type Diff = DiffSize & { name: string; files: FileChange[]; patch?: string | undefined };

/** From one attempt to another. If they started apart, what lies between their bases is left out where it can be. */
async function between(first: Work, second: Work): Promise<[string, string]> {
  const moved = await combine(first.repository, { base: first.base, work: first.tree }, second.base);
  return [moved.conflicts.length > 0 ? first.tree : moved.tree, second.tree];
}

/** All of an agent's work since its base, whether or not it is committed; or how `other`'s differs from it. */
export async function diffAgent(ctx: Context, input: z.input<typeof diffInput>): Promise<Diff> {
  const { name, other, stat } = parseInput(diffInput, input);
  const agent = await findAgent(ctx, name);
  const work = await readWork(ctx, agent);
  const [from, to] =
    other === undefined
      ? [work.base, work.tree]
      : await between(work, await readWork(ctx, await findAgent(ctx, other)));
  const files = await listChanges(work.repository, [from, to]);
  return {
    name: agent.name,
    ...sizeOf(files),
    files,
    patch: stat ? undefined : await readPatch(work.repository, from, to),
  };
}
