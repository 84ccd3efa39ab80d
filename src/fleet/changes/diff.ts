/** This folder shows an agent's work to a person. This file is `muster diff`; changed-files.ts serves the web page. */

import * as z from 'zod';
import { type DiffSize, type FileChange, listChanges, readPatch, sizeOf } from '../../git/diff.ts';
import { combine } from '../../worktree/replay.ts';
import { findAgent } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { readWork, type Work } from '../work/read-work.ts';
import { readPathspecs, toGitPathspec } from './pathspecs.ts';

export const diffInput = z.object({
  name: z.string(),
  other: z.string().optional(),
  stat: z.boolean().default(false),
  paths: z.array(z.string()).default([]),
});

export type Diff = DiffSize & { name: string; files: FileChange[]; patch?: string | undefined };

/**
 * Returns the two trees to compare for two attempts. If they started from different commits, the first is moved onto
 * the second's base, unless that conflicts, so that the diff doesn't show what lies between the bases.
 */
async function between(first: Work, second: Work): Promise<[string, string]> {
  const moved = await combine(first.repository, { base: first.base, work: first.tree }, second.base);
  return [moved.conflicts.length > 0 ? first.tree : moved.tree, second.tree];
}

/** Shows all of an agent's work since its base, committed or not. With `other`, it shows how that agent's differs. */
export async function diffAgent(ctx: Context, input: z.input<typeof diffInput>): Promise<Diff> {
  const { name, other, stat, paths } = parseInput(diffInput, input);
  const agent = await findAgent(ctx, name);
  const pathspecs = (await readPathspecs(ctx, agent, paths)).map(toGitPathspec);
  const work = await readWork(ctx, agent);
  const [from, to] =
    other === undefined
      ? [work.base, work.tree]
      : await between(work, await readWork(ctx, await findAgent(ctx, other)));
  const files = await listChanges(work.repository, [from, to], { pathspecs });
  return {
    name: agent.name,
    ...sizeOf(files),
    files,
    patch: stat ? undefined : await readPatch(work.repository, from, to, pathspecs),
  };
}
