/** Builds the commit that holds all of an agent's history except its work. */

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Place } from '../../../base/env.ts';
import { removeAll } from '../../../base/files.ts';
import { writeInternalCommit } from '../../../git/commits.ts';
import { git, splitLines } from '../../../git/git.ts';
import { type Graph, reach } from '../../../git/graph.ts';
import { type Merged, mergeCommits, mergeTrees } from '../../../git/merge.ts';

type Base = {
  base: string;
  /** The newest commits that are not work. `base` is one of them, or is built on them. */
  floors: string[];
  /** Commits of the work that lie under commits which are not, oldest first. `base` has them reverted. */
  buried: string[];
  /** Files in which the work can't be told apart from a change that is not work. */
  entangled: string[];
};

/** Returns the merged tree, with each conflicted file as `side` has it. */
async function preferring(at: Place, { tree, conflicts }: Merged, side: string): Promise<string> {
  if (conflicts.length === 0) return tree;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-base-'));
  try {
    const index = path.join(folder, 'index');
    await git(at, ['read-tree', tree], { index });
    const input = conflicts.map((file) => `:(top,literal)${file}`).join('\0');
    const flags = ['--quiet', '--no-refresh', '--pathspec-from-file=-', '--pathspec-file-nul'];
    await git(at, ['reset', ...flags, side], { index, input });
    return await git(at, ['write-tree'], { index });
  } finally {
    removeAll(folder);
  }
}

async function newestOf(at: Place, commits: string[]): Promise<string[]> {
  return commits.length < 2
    ? commits
    : splitLines(await git(at, ['merge-base', '--independent', ...commits]));
}

/**
 * `graph` has the commits that the target lacks, and `work` names the ones that are the agent's to land.
 * Returns undefined if nothing precedes the work, as on an orphan branch.
 */
export async function buildBase(
  at: Place,
  graph: Graph,
  head: string,
  work: ReadonlySet<string>,
): Promise<Base | undefined> {
  const edge = [head, ...[...work].flatMap((id) => graph.get(id)?.parents ?? [])];
  const floors = await newestOf(at, [...new Set(edge.filter((id) => !work.has(id)))]);
  // Where an old and a new version of the target disagree, the one that the target still has wins.
  const [first, ...rest] = floors.toSorted((a, b) => Number(graph.has(a)) - Number(graph.has(b)));
  if (!first) return undefined;

  let base = first;
  for (const other of rest) {
    const tree = await preferring(at, await mergeCommits(at, base, other), base);
    base = await writeInternalCommit(at, { tree, parents: [base, other], message: 'base' });
  }

  const underFloors = reach(graph, floors);
  const buried = [...graph.keys()].filter((id) => work.has(id) && underFloors.has(id));
  const entangled = new Set<string>();
  for (const id of buried) {
    const [parent, otherParent] = graph.get(id)?.parents ?? [];
    if (!parent || otherParent) continue;
    const reverted = await mergeTrees(at, { base: id, ours: base, theirs: parent });
    for (const file of reverted.conflicts) entangled.add(file);
    const tree = await preferring(at, reverted, parent);
    base = await writeInternalCommit(at, { tree, parents: [base], message: 'base' });
  }
  return { base, floors, buried: buried.reverse(), entangled: [...entangled] };
}
