/** Which agents' work would conflict. Only those that touch the same paths get a trial merge. */
import path from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import { ignoring } from '../../base/error.ts';
import { makePrivateDir, parseJson, readIfExists, writeAtomic } from '../../base/files.ts';
import { changedPaths } from '../../git/diff.ts';
import { mergeTrees } from '../../git/merge.ts';
import type { Agent } from '../../state/record.ts';
import { combine } from '../../worktree/replay.ts';
import { type Context, parallelism } from '../context.ts';

/** An agent's work. Its tree is made only if a merge needs it. */
export type Footprint = { agent: Agent; base: string; paths: readonly string[]; tree(): Promise<string> };

/** With `target`, `b` is the branch. */
export type Conflict = { a: string; b: string; files: string[]; target: boolean };

export type Forecast = {
  conflicts: Conflict[];
  /** Agents for which some merge was over the budget. */
  unsure: Set<string>;
  merges: number;
};

type Scene = Place & { gitDir: string; branch: string; tip: string };

function folders(file: string): string[] {
  return [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
}

/** Pairs of indexes that have a path in common, or where one's file is the other's folder. */
export function overlappingPairs(pathLists: readonly (readonly string[])[]): [number, number][] {
  const owners = new Map<string, number[]>();
  for (const [n, paths] of pathLists.entries()) {
    for (const file of new Set(paths)) owners.set(file, [...(owners.get(file) ?? []), n]);
  }
  const pairs = new Map<number, [number, number]>();
  for (const [n, paths] of pathLists.entries()) {
    const others = new Set(
      [...new Set([...paths, ...paths.flatMap(folders)])].flatMap((file) => owners.get(file) ?? []),
    );
    for (const other of others) {
      const pair: [number, number] = other < n ? [other, n] : [n, other];
      if (other !== n) pairs.set(pair[0] * pathLists.length + pair[1], pair);
    }
  }
  return [...pairs].sort(([a], [b]) => a - b).map(([, pair]) => pair);
}

function once<T>(compute: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}

/** Agents that started from different commits are compared as each would land. */
async function mergePair(
  scene: Scene,
  a: Footprint,
  b: Footprint,
  [ours, theirs]: [string, string],
): Promise<string[]> {
  if (a.base === b.base) return (await mergeTrees(scene, { base: a.base, ours, theirs })).conflicts;
  const [first, second] = await Promise.all([
    combine(scene, { base: a.base, work: ours }, scene.tip),
    combine(scene, { base: b.base, work: theirs }, scene.tip),
  ]);
  return (await mergeTrees(scene, { base: scene.tip, ours: first.tree, theirs: second.tree })).conflicts;
}

/** `budget` bounds the merges that are not already known. Results are keyed by object ids, so never go stale. */
export async function forecastConflicts(
  ctx: Context,
  scene: Scene,
  footprints: readonly Footprint[],
  budget = Number.POSITIVE_INFINITY,
): Promise<Forecast> {
  const file = path.join(ctx.paths.repository(scene.gitDir), 'merges.json');
  let known: Record<string, string[]> | undefined;
  const used: Record<string, string[]> = {};
  const forecast: Forecast = { conflicts: [], unsure: new Set(), merges: 0 };
  const limit = pLimit(parallelism());
  const byId = new Map(footprints.map((footprint) => [footprint.agent.id, footprint]));
  const treeOf = once(async (id) => (await byId.get(id)?.tree()) ?? '');
  const movedSince = once((base) =>
    base === scene.tip ? Promise.resolve([]) : changedPaths(scene, base, scene.tip),
  );

  async function trial(
    key: string,
    involved: Footprint[],
    merge: () => Promise<string[]>,
  ): Promise<string[]> {
    known ??= parseJson(z.record(z.string(), z.array(z.string())), readIfExists(file)) ?? {};
    let files = used[key] ?? known[key];
    if (!files && forecast.merges >= budget) {
      for (const { agent } of involved) forecast.unsure.add(agent.name);
      return [];
    }
    if (!files) forecast.merges++;
    files ??= await merge();
    used[key] = files;
    return files;
  }

  async function withTarget(one: Footprint): Promise<Conflict> {
    const { agent, base } = one;
    const conflict = { a: agent.name, b: scene.branch, target: true };
    if (one.paths.length === 0 || overlappingPairs([one.paths, await movedSince(base)]).length === 0)
      return { ...conflict, files: [] };
    const work = await treeOf(agent.id);
    return {
      ...conflict,
      files: await trial(
        `${base} ${work} ${scene.tip}`,
        [one],
        async () => (await combine(scene, { base, work }, scene.tip)).conflicts,
      ),
    };
  }

  async function withOther(a: Footprint, b: Footprint): Promise<Conflict> {
    const trees = await Promise.all([treeOf(a.agent.id), treeOf(b.agent.id)]);
    const key = [a.base, ...trees, ...(a.base === b.base ? [] : [b.base, scene.tip])].join(' ');
    return {
      a: a.agent.name,
      b: b.agent.name,
      target: false,
      files: await trial(key, [a, b], () => mergePair(scene, a, b, trees)),
    };
  }

  const pairs = overlappingPairs(footprints.map(({ paths }) => paths)).flatMap(
    ([m, n]): [Footprint, Footprint][] => {
      const [a, b] = [footprints[m], footprints[n]];
      // Attempts at one task: only one of them will land.
      return a && b && a.agent.batch !== b.agent.batch ? [[a, b]] : [];
    },
  );
  const found = [
    ...(await limit.map(footprints, withTarget)),
    ...(await limit.map(pairs, ([a, b]) => withOther(a, b))),
  ];
  forecast.conflicts = found.filter(({ files }) => files.length > 0);
  if (forecast.merges > 0) {
    makePrivateDir(path.dirname(file));
    ignoring(['ENOSPC'], () => writeAtomic(file, JSON.stringify(used)));
  }
  return forecast;
}

/** Those with the fewest conflicts first, and last those that conflict with the target already. */
export function landingOrder<T extends { name: string }>(
  agents: readonly T[],
  conflicts: readonly Conflict[],
): T[] {
  const weights = new Map<string, number>();
  const weigh = (name: string, weight: number) => weights.set(name, (weights.get(name) ?? 0) + weight);
  for (const { a, b, target } of conflicts) {
    weigh(a, target ? agents.length : 1);
    if (!target) weigh(b, 1);
  }
  return agents.toSorted((x, y) => (weights.get(x.name) ?? 0) - (weights.get(y.name) ?? 0));
}
