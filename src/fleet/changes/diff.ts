/** This folder shows an agent's work to a person. This file is `muster diff`; changed-files.ts serves the web page. */

import * as z from 'zod';
import { type DiffSize, type FileChange, listChanges, pathsOf, readPatch, sizeOf } from '../../git/diff.ts';
import { decryptChanges } from '../../git/git-crypt.ts';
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

/**
 * Shows all of an agent's work since its base, committed or not. With `other`, it shows how that agent's differs.
 * `decrypts` makes git-crypt's files readable. They hold secrets, so that is for a person and never for a model.
 */
export async function diffAgent(
  ctx: Context,
  input: z.input<typeof diffInput>,
  { decrypts = false } = {},
): Promise<Diff> {
  const { name, other, stat, paths } = parseInput(diffInput, input);
  const agent = await findAgent(ctx, name);
  const pathspecs = (await readPathspecs(ctx, agent, paths)).map(toGitPathspec);
  const work = await readWork(ctx, agent);
  const [from, to] =
    other === undefined
      ? [work.base, work.tree]
      : await between(work, await readWork(ctx, await findAgent(ctx, other)));
  const at = work.repository;
  const stored = await listChanges(at, [from, to], { pathspecs });
  const decrypted = decrypts ? await decryptChanges(at, [from, to], stored) : [];
  const files = stored.map((file) => decrypted.find((each) => each.file.path === file.path)?.file ?? file);
  const diff = { name: agent.name, ...sizeOf(files), files };
  if (stat) return diff;
  const without = decrypted
    .flatMap(({ file }) => pathsOf(file))
    .map((file) => `:(top,literal,exclude)${file}`);
  const rest = await readPatch(at, from, to, [...pathspecs, ...without]);
  return { ...diff, patch: rest + decrypted.map(({ patch }) => patch).join('') };
}
