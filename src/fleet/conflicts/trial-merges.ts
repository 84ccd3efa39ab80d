/** Finds conflicts by merging in memory. Only changes that touch the same paths are merged, and results are cached. */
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

/** `a` is an agent's name. `b` is the name of another agent or, if `target` is true, of the target branch. */
export type Clash = { a: string; b: string; target: boolean };

export type Conflict = Clash & { files: string[] };

export type Forecast = {
  conflicts: Conflict[];
  /** The names of the agents for which a merge was skipped, because the budget was used up. */
  unsure: Set<string>;
  merges: number;
};

/** The target branch, the commit that it is at, and its repository. */
export type TargetTip = Place & { gitDir: string; branch: string; tip: string };

export function foldersOf(file: string): string[] {
  return [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
}

/** Returns the index pairs of the lists that share a path, or in which one's file is the other's folder. */
export function overlappingPairs(pathLists: readonly (readonly string[])[]): [number, number][] {
  const owners = new Map<string, number[]>();
  for (const [n, paths] of pathLists.entries()) {
    for (const file of new Set(paths)) owners.set(file, [...(owners.get(file) ?? []), n]);
  }
  const pairs = new Map<number, [number, number]>();
  for (const [n, paths] of pathLists.entries()) {
    const others = new Set(
      [...new Set([...paths, ...paths.flatMap(foldersOf)])].flatMap((file) => owners.get(file) ?? []),
    );
    for (const other of others) {
      const pair: [number, number] = other < n ? [other, n] : [n, other];
      if (other !== n) pairs.set(pair[0] * pathLists.length + pair[1], pair);
    }
  }
  return [...pairs].sort(([a], [b]) => a - b).map(([, pair]) => pair);
}

/** The pairs of agents that touch the same paths. Attempts at one task are no pair, because only one of them will land. */
export function rivalPairs(footprints: readonly Footprint[]): [Footprint, Footprint][] {
  return overlappingPairs(footprints.map(({ paths }) => paths)).flatMap(
    ([m, n]): [Footprint, Footprint][] => {
      const a = footprints[m];
      const b = footprints[n];
      return a && b && a.agent.batch !== b.agent.batch ? [[a, b]] : [];
    },
  );
}

export function memoize<T>(compute: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}

/** Returns the files in which two agents conflict. If their bases differ, each is first put on top of the target. */
async function mergePair(
  target: TargetTip,
  a: Footprint,
  b: Footprint,
  [ours, theirs]: [string, string],
): Promise<string[]> {
  if (a.base === b.base) return (await mergeTrees(target, { base: a.base, ours, theirs })).conflicts;
  const [first, second] = await Promise.all([
    combine(target, { base: a.base, work: ours }, target.tip),
    combine(target, { base: b.base, work: theirs }, target.tip),
  ]);
  return (await mergeTrees(target, { base: target.tip, ours: first.tree, theirs: second.tree })).conflicts;
}

/** `budget` limits the merges that are not in the cache. The cache is keyed by object ids, so it never goes stale. */
export async function forecastConflicts(
  ctx: Context,
  target: TargetTip,
  footprints: readonly Footprint[],
  budget = Number.POSITIVE_INFINITY,
): Promise<Forecast> {
  const file = path.join(ctx.paths.repository(target.gitDir), 'merges.json');
  let known: Record<string, string[]> | undefined;
  const used: Record<string, string[]> = {};
  const forecast: Forecast = { conflicts: [], unsure: new Set(), merges: 0 };
  const limit = pLimit(parallelism());
  const byId = new Map(footprints.map((footprint) => [footprint.agent.id, footprint]));
  const treeOf = memoize(async (id) => (await byId.get(id)?.tree()) ?? '');
  const movedSince = memoize((base) =>
    base === target.tip ? Promise.resolve([]) : changedPaths(target, base, target.tip),
  );

  async function cachedMerge(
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
    const conflict = { a: agent.name, b: target.branch, target: true };
    if (one.paths.length === 0 || overlappingPairs([one.paths, await movedSince(base)]).length === 0)
      return { ...conflict, files: [] };
    const work = await treeOf(agent.id);
    return {
      ...conflict,
      files: await cachedMerge(
        `${base} ${work} ${target.tip}`,
        [one],
        async () => (await combine(target, { base, work }, target.tip)).conflicts,
      ),
    };
  }

  async function withOther(a: Footprint, b: Footprint): Promise<Conflict> {
    const trees = await Promise.all([treeOf(a.agent.id), treeOf(b.agent.id)]);
    const key = [a.base, ...trees, ...(a.base === b.base ? [] : [b.base, target.tip])].join(' ');
    return {
      a: a.agent.name,
      b: b.agent.name,
      target: false,
      files: await cachedMerge(key, [a, b], () => mergePair(target, a, b, trees)),
    };
  }

  const found = [
    ...(await limit.map(footprints, withTarget)),
    ...(await limit.map(rivalPairs(footprints), ([a, b]) => withOther(a, b))),
  ];
  forecast.conflicts = found.filter(({ files }) => files.length > 0);
  if (forecast.merges > 0) {
    makePrivateDir(path.dirname(file));
    ignoring(['ENOSPC'], () => writeAtomic(file, JSON.stringify(used)));
  }
  return forecast;
}

/** Sorts the agents with the fewest conflicts first. Agents that already conflict with the target come last. */
export function landingOrder<T extends { name: string }>(
  agents: readonly T[],
  conflicts: readonly Clash[],
): T[] {
  const weights = new Map<string, number>();
  const weigh = (name: string, weight: number) => weights.set(name, (weights.get(name) ?? 0) + weight);
  for (const { a, b, target } of conflicts) {
    weigh(a, target ? agents.length : 1);
    if (!target) weigh(b, 1);
  }
  return agents.toSorted((x, y) => (weights.get(x.name) ?? 0) - (weights.get(y.name) ?? 0));
}
