import { resolveCommit } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { readHistory } from '../journal/journal.ts';
import { fateOf } from '../work/lineage/fate.ts';
import { type Target, tipAt, tipOf } from '../work/target-branch.ts';

export type Winner = { id: string; name: string };

/**
 * Finds the attempt that the target has at the same task as the agent `one`. A landing that was reset away, went to
 * another branch or was only a part leaves the task open. The history is read too, since the winner may have been killed.
 */
export async function findWinner(
  ctx: Context,
  target: Target,
  one: Agent,
  agents: readonly Agent[],
): Promise<Winner | undefined> {
  const landings = readHistory(ctx, one.git_dir)
    .filter((entry) => !entry.undone_by || entry.kept_landed)
    .flatMap((entry) => entry.landings);
  const recorded = landings
    .filter(({ batch, is_partial }) => batch === one.batch && !is_partial)
    .map(({ agent_id, name, commit, before }) => ({ id: agent_id, name, commit, floors: [before] }));
  // An old landing's history entry may have expired, and then only the agent's record has it.
  const remembered = agents.flatMap(({ batch, id, name, landing }) =>
    landing &&
    !landing.is_partial &&
    batch === one.batch &&
    !recorded.some(({ commit }) => commit === landing.commit)
      ? [{ id, name, commit: landing.commit, floors: [] }]
      : [],
  );
  for (const { id, name, ...arrival } of [...recorded.reverse(), ...remembered]) {
    // If the commit is gone, git gc has collected it, so no branch has it.
    if (!(await resolveCommit(target, arrival.commit))) continue;
    const tip = tipAt(target, await tipOf(target));
    const others = new Set(landings.filter(({ agent_id }) => agent_id !== id).map(({ commit }) => commit));
    if ((await fateOf(target, arrival, tip, others)) !== 'absent') return { id, name };
  }
  return undefined;
}
