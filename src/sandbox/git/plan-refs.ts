/** Decides, from where the refs are on each side and where both last agreed, which must move. It runs no git. */

/** Full ref names, each with its object id. */
export type Refs = ReadonlyMap<string, string>;

export type Sides = {
  /** The real repository's refs. */
  real: Refs;
  /** The private folder's refs. */
  own: Refs;
  /** Where each of the real refs was when the sandbox was last given it. */
  agreed: Refs;
};

/** A change to a private ref, as `changeRefs` takes it. */
export type Gift = { ref: string; from?: string | null; to: string | null };

/**
 * Lists the changes that bring the sandbox's view of the repository up to date. A branch that was moved inside, or is
 * checked out there, holds the agent's work and stays. `branchRef` is the agent's own, which `planBranch` decides on.
 */
export function planGifts(
  { real, own, agreed }: Sides,
  branchRef: string | undefined,
  checkedOut: string | undefined,
): Gift[] {
  return [...new Set([...real.keys(), ...agreed.keys()])].flatMap((ref) => {
    const [wanted, had, has] = [real.get(ref), agreed.get(ref), own.get(ref)];
    if (ref === branchRef || wanted === had || wanted === has) return [];
    const isAgents =
      ref.startsWith('refs/heads/') && ((has !== undefined && has !== had) || ref === checkedOut);
    return isAgents ? [] : [{ ref, from: has ?? null, to: wanted ?? null }];
  });
}

export type BranchPlan =
  | { move: 'none' }
  /** The private branch follows the real one, as after the user commits in the worktree. */
  | { move: 'give'; from: string | undefined; to: string }
  /** The real branch follows the private one. If it `hasMovedToo`, what it holds must first be put in safety. */
  | { move: 'take'; from: string | undefined; to: string; hasMovedToo: boolean };

/** Decides on the agent's own branch, which either side may move, and neither may delete. */
export function planBranch({ real, own, agreed }: Sides, ref: string): BranchPlan {
  const [theirs, mine, last] = [real.get(ref), own.get(ref), agreed.get(ref)];
  if (theirs !== undefined && mine !== theirs && (mine === undefined || mine === last))
    return { move: 'give', from: mine, to: theirs };
  if (mine === undefined || mine === theirs) return { move: 'none' };
  return { move: 'take', from: theirs, to: mine, hasMovedToo: theirs !== undefined && theirs !== last };
}
