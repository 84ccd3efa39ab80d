/** What has become of a change on a branch whose history may have been rewritten. */
import type { Place } from '../../../base/env.ts';
import { changedPaths, listChanges, sizeOf } from '../../../git/diff.ts';
import { git, splitLines } from '../../../git/git.ts';
import { readGraph } from '../../../git/graph.ts';
import { readReflog } from '../../../git/reflog.ts';
import { mergeBases, treeOf } from '../../../git/refs.ts';
import { type Change, combine } from '../../../worktree/replay.ts';
import { findAmends } from './evidence.ts';

/** How many of a branch's commits to the same files are tried as the one that took the change in. */
const MAX_CANDIDATES = 30;

/** Whether the change would add nothing to `commit`. */
export async function absorbs(at: Place, commit: string, change: Change): Promise<boolean> {
  const merged = await combine(at, change, commit);
  return merged.conflicts.length === 0 && merged.tree === (await treeOf(at, commit));
}

/** Lists the commits of `tip`, after `floor`, that touch one of the change's files, oldest first. */
async function commitsToSameFiles(at: Place, change: Change, tip: string, floor: string): Promise<string[]> {
  const files = (await changedPaths(at, change.base, change.work)).filter((file) => !file.includes('\n'));
  const input = [tip, `^${floor}`, '--', ...files, ''].join('\n');
  return splitLines(await git(at, ['--literal-pathspecs', 'rev-list', '--reverse', '--stdin'], { input }));
}

async function findAmongEarlier(at: Place, change: Change, tip: string): Promise<string | undefined> {
  const commits = await commitsToSameFiles(at, change, tip, change.base);
  for (const commit of commits.slice(0, MAX_CANDIDATES)) if (await absorbs(at, commit, change)) return commit;
  return undefined;
}

/** Finds a commit of `tip` to which the change would add nothing. Later commits may have changed the same lines again. */
export async function findAbsorbing(at: Place, change: Change, tip: string): Promise<string | undefined> {
  return (await absorbs(at, tip, change)) ? tip : findAmongEarlier(at, change, tip);
}

/** Like `findAbsorbing`, but takes longer to find the commit that brought the change in. */
export async function findFirstAbsorbing(
  at: Place,
  change: Change,
  tip: string,
): Promise<string | undefined> {
  return (await findAmongEarlier(at, change, tip)) ?? ((await absorbs(at, tip, change)) ? tip : undefined);
}

/** A branch, by its full name, and the commit that it is at. `ref` is undefined if no branch is known. */
export type Tip = { ref: string | undefined; commit: string };

/** The commits that a branch gained at once: those that lead to `commit` and to none of `floors`. */
export type Arrival = { commit: string; floors: string[] };

/**
 * What a branch now has of some commits that it once gained.
 * - `whole`: the branch has these commits or an equal change, and all that came before them.
 * - `copied`: it has an equal change, but may lack something that came before.
 * - `edited`: it has a copy that someone changed, as by an amend or a squash.
 * - `absent`: it has no trace of them, as after a reset.
 */
type Fate = 'whole' | 'copied' | 'edited' | 'absent';

/** Counts the files and lines that the change would add to `commit`. Returns undefined if it conflicts. */
async function weigh(at: Place, commit: string, change: Change): Promise<number | undefined> {
  const { tree, conflicts } = await combine(at, change, commit);
  if (conflicts.length > 0) return undefined;
  const files = await listChanges(at, [commit, tree]);
  const { added, removed } = sizeOf(files);
  return files.length + added + removed;
}

/** Whether the branch's reflog shows that `commit` was amended into one of `kept`. */
async function wasAmendedInto(at: Place, ref: string, commit: string, kept: Iterable<string>) {
  const amends = findAmends(await readReflog(at, ref));
  const replaced = new Set<string>();
  for (const start of kept)
    for (let id = amends.get(start); id && !replaced.has(id); id = amends.get(id)) replaced.add(id);
  return replaced.has(commit);
}

/** `others` are the commits that muster landed for other agents. They may resemble these, but are not copies. */
export async function fateOf(
  at: Place,
  { commit, floors }: Arrival,
  tip: Tip,
  others: ReadonlySet<string>,
): Promise<Fate> {
  const [fork] = await mergeBases(at, commit, [tip.commit]);
  if (fork === commit) return 'whole';
  if (!fork) return 'absent';
  const [start = fork] = await mergeBases(at, commit, [tip.commit, ...floors]);
  const change = { base: start, work: commit };
  const gained = await readGraph(at, [tip.commit], commit);
  if (gained.size === 0) return 'absent';
  if (await findAbsorbing(at, { base: fork, work: commit }, tip.commit)) return 'whole';

  // A change that takes back an earlier one adds little or nothing to a branch that has neither.
  const weight = (await weigh(at, fork, change)) ?? (await weigh(at, start, change)) ?? 0;
  if (weight > 0 && start !== fork && (await findAbsorbing(at, change, tip.commit))) return 'copied';
  if (tip.ref && (await wasAmendedInto(at, tip.ref, commit, gained.keys()))) return 'edited';

  const suspects = (await commitsToSameFiles(at, change, tip.commit, commit)).filter((id) => !others.has(id));
  if (suspects.length === 0) return 'absent';
  const stamps = new Set([...(await readGraph(at, [commit], start)).values()].map(({ stamp }) => stamp));
  if (suspects.some((id) => stamps.has(gained.get(id)?.stamp ?? ''))) return 'edited';
  const left = await weigh(at, tip.commit, change);
  return left !== undefined && left < weight ? 'edited' : 'absent';
}
