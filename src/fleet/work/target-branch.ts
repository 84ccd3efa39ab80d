import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { withLock } from '../../base/lock.ts';
import { nearest } from '../../base/text/words.ts';
import { branchRef, currentBranch, listRefs, resolveCommit, shortRef } from '../../git/refs.ts';
import { adminDirAt, operationInProgress } from '../../git/worktrees.ts';
import { landingLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { findProject } from '../project.ts';

/** A branch to land on. As a Place, it is the user's checkout. */
export type Target = Place & {
  branch: string;
  /** The branch's full name. Only a sync gives it, because an agent's base may be a remote-tracking branch. */
  ref?: string;
};

export const refOf = ({ branch, ref }: Target) => ref ?? branchRef(branch);

/** Describes the target as it is, or would be, at `commit`. */
export const tipAt = (target: Target, commit: string) => ({ ref: refOf(target), commit });

export async function tipOf(target: Target): Promise<string> {
  const tip = await resolveCommit(target, refOf(target));
  if (tip) return tip;
  const match = nearest(target.branch, [...(await listRefs(target, 'refs/heads')).keys()].map(shortRef));
  throw new MusterError('usage', `There is no branch ${target.branch}.`, {
    hint: match ? `did you mean ${match}?` : `create it first: git branch ${target.branch}`,
  });
}

/** Chooses the branch to land on: `into`, or else the branch that the user's checkout is on. */
export async function resolveTarget(ctx: Context, agent: Agent, into: string | undefined): Promise<Target> {
  const checkout = (await findProject(ctx))?.checkout ?? agent.checkout;
  const place = repositoryOf(ctx, { git_dir: agent.git_dir, checkout });
  const branch = into === undefined ? await currentBranch(place) : shortRef(into);
  // git would resolve a revision such as `main~1`, but that is not a branch that could be moved.
  if (branch && /[~^:]|@\{/.test(branch)) throw new MusterError('usage', `${branch} is not a branch name.`);
  if (branch) return { ...place, branch };
  const operation = await operationInProgress(place, adminDirAt(place.cwd));
  if (operation) {
    throw new MusterError('failed', `Your checkout is in the middle of a ${operation}.`, {
      outcome: 'nothing-changed',
      hint: `finish or abort the ${operation}, then try again`,
    });
  }
  throw new MusterError('usage', 'HEAD is detached, so there is no current branch to land on.', {
    hint: 'name the branch with --into BRANCH',
  });
}

/** Commands that move a repository's branches take turns. Take this before any agent's lock. */
export function withLandingLock<T>(ctx: Context, gitDir: string, action: () => Promise<T>): Promise<T> {
  return withLock(landingLock(ctx.paths, gitDir), action, {
    onWait: () => ctx.progress('Waiting for another checkpoint to finish'),
    warn: ctx.warn,
    signal: ctx.signal,
    timeoutMs: Number.POSITIVE_INFINITY,
  });
}
