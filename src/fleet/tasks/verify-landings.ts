/** Finds out whether a branch still has the work that tasks landed on it, which a reset or a revert can take away. */
import type { Place } from '../../base/env.ts';
import { git, splitLines, tryGit } from '../../git/git.ts';
import { resolveCommit } from '../../git/refs.ts';
import type { TaskLanding } from '../../state/task-record.ts';
import { fateOf } from '../work/lineage/fate.ts';

/** For each branch, its tip when this process last found all landings on it, and the witnesses of those landings. */
const lastVerified = new Map<string, { tip: string; witnesses: Set<string> }>();

const revisions = (commits: readonly string[], tip: string) => [...commits, `^${tip}`, ''].join('\n');

/** An earlier tip stands for all the witnesses that it had, so the cost doesn't grow with the number of landings. */
async function hasAll(at: Place, ref: string, tip: string, witnesses: readonly string[]): Promise<boolean> {
  const key = `${at.cwd} ${ref}`;
  const last = lastVerified.get(key);
  const inDoubt = witnesses.filter((witness) => !last?.witnesses.has(witness));
  if (last && last.tip !== tip) inDoubt.push(last.tip);
  if (inDoubt.length === 0) return true;
  lastVerified.delete(key);
  const input = revisions(inDoubt, tip);
  const { code, stdout } = await tryGit(at, ['rev-list', '--max-count=1', '--stdin'], { input });
  if (code !== 0 || stdout !== '') return false;
  lastVerified.set(key, { tip, witnesses: new Set(witnesses) });
  return true;
}

/** Marks the landings that their branch has lost or got back. */
export async function verifyLandings(
  at: Place,
  ref: string,
  landings: readonly TaskLanding[],
): Promise<void> {
  const tip = await resolveCommit(at, ref);
  // A branch is usually deleted because it was merged.
  if (!tip) return;
  const witnesses = landings.map(({ witness }) => witness);
  const wereAllThere = landings.every(({ missing_from }) => !missing_from);
  if (wereAllThere && (await hasAll(at, ref, tip, witnesses))) return;
  const input = revisions(witnesses, tip);
  const absent = new Set(splitLines(await git(at, ['rev-list', '--ignore-missing', '--stdin'], { input })));
  for (const landing of landings) {
    const { commit, before, witness, missing_from } = landing;
    if (missing_from ? missing_from === tip : !absent.has(witness)) continue;
    const others = new Set(landings.filter((each) => each !== landing).map((each) => each.commit));
    const fate = (await resolveCommit(at, commit))
      ? await fateOf(at, { commit, floors: [before] }, { ref, commit: tip }, others)
      : 'absent';
    if (fate === 'absent') Object.assign(landing, { missing_from: tip, clears: undefined });
    else Object.assign(landing, { missing_from: undefined, witness: tip });
  }
}
