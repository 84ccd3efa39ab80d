/** Finds out from git what has become of the landings that a history entry records. */

import type { Place } from '../../base/env.ts';
import { branchRef, isAncestor, resolveCommit } from '../../git/refs.ts';
import type { Landing } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { type Move, waitForMove } from '../../worktree/move-branch.ts';

export async function isOnBranch(repository: Place, { branch, commit }: Landing): Promise<boolean> {
  const tip = await resolveCommit(repository, branchRef(branch));
  if (!tip || tip === commit) return tip === commit;
  // git gc may have collected a commit that never landed.
  return (await resolveCommit(repository, commit)) !== undefined && isAncestor(repository, commit, tip);
}

/** The move that takes all of one command's landings off their branch. */
export function reverseOf(landings: readonly Landing[]): Move | undefined {
  const first = landings[0];
  const last = landings.at(-1);
  return first && last && { branch: last.branch, from: last.commit, to: first.before };
}

/** Says whether an undo, which may have died, got as far as moving the branch. True if there was nothing to move. */
export async function wereTakenBack(
  repository: Place,
  landings: readonly Landing[],
  signal: AbortSignal,
): Promise<boolean> {
  const [first] = landings;
  const move = reverseOf(landings);
  if (!first || !move) return true;
  await waitForMove(repository, move, signal);
  return !(await isOnBranch(repository, first));
}

/** Returns the changes to an agent's record that make the work of the `undone` landings count as unlanded again. */
export function rewind(agent: Agent, undone: readonly Landing[]): Pick<Agent, 'base_commit' | 'landing'> {
  let { base_commit, landing } = agent;
  for (const each of undone.toReversed()) {
    if (each.agent_id !== agent.id || each.commit !== landing?.commit) continue;
    // If the agent was moved onto the landed commit, it also has all that the branch had before, which is not its
    // work.
    base_commit = base_commit === each.commit ? each.before : each.base_before;
    landing = each.landing_before;
  }
  return { base_commit, landing };
}
