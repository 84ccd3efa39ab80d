/** The conflict marks of `ls`, which must stay quick however many agents overlap. */
import { splitLines, tryGit } from '../../git/git.ts';
import { shortRef } from '../../git/refs.ts';
import { groupByRepository, repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import type { Measured } from '../work/read-work.ts';
import { forecastConflicts } from './trial-merges.ts';

/** The most new merges that one listing makes in a repository. `muster conflicts` has no limit, and shares its cache. */
const MERGES_PER_LISTING = 12;

/**
 * Maps each agent's id to the agents and branch that it conflicts with. An agent is left out if that isn't known.
 * `isWhole` is false if another call might find out more.
 */
export async function conflictMarks(
  ctx: Context,
  measured: readonly Measured[],
  checkout?: string,
): Promise<{ marks: Map<string, string[]>; isWhole: boolean }> {
  const marks = new Map(
    measured.filter(({ paths }) => paths.length === 0).map(({ agent }): [string, string[]] => [agent.id, []]),
  );
  const candidates = measured.filter(({ paths, isBulky }) => paths.length > 0 && !isBulky);

  async function markRepository(group: [Measured, ...Measured[]]): Promise<boolean> {
    const { agent: first } = group[0];
    const place = repositoryOf(ctx, { git_dir: first.git_dir, checkout: checkout ?? first.checkout });
    const { code, stdout } = await tryGit(place, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD']);
    const [tip, ref = 'HEAD'] = splitLines(stdout);
    if (code !== 0 || !tip) return false;
    const targetTip = { ...place, gitDir: first.git_dir, branch: shortRef(ref), tip };
    const { conflicts, unsure } = await forecastConflicts(ctx, targetTip, group, MERGES_PER_LISTING);
    const rivals = new Map(group.map(({ agent }): [string, string[]] => [agent.name, []]));
    for (const { a, b, target } of conflicts) {
      rivals.get(a)?.push(b);
      if (!target) rivals.get(b)?.push(a);
    }
    for (const { agent } of group) {
      const found = rivals.get(agent.name) ?? [];
      if (found.length > 0 || !unsure.has(agent.name)) marks.set(agent.id, found);
    }
    return unsure.size === 0;
  }
  // A forecast that fails leaves the marks unknown, and must not hide the list.
  const results = await Promise.allSettled(
    groupByRepository(candidates, ({ agent }) => agent).map(markRepository),
  );
  return { marks, isWhole: results.every((result) => result.status === 'fulfilled' && result.value) };
}
