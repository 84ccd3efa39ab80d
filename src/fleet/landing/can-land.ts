/** Refusals of work that can't land. `compare` and `pr` apply some of them too. */
import type { Place } from '../../base/env.ts';
import { type ErrorOutcome, MusterError } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';
import { listed } from '../../base/text/words.ts';
import { changedPaths } from '../../git/diff.ts';
import type { Agent } from '../../state/record.ts';
import { isIncluded } from '../../worktree/content/unwanted.ts';
import { checkoutOf, refuseToOverwrite } from '../../worktree/move-branch.ts';
import { type Change, combine } from '../../worktree/replay.ts';
import type { Context } from '../context.ts';
import type { Work } from '../work/read-work.ts';
import type { Target } from '../work/target-branch.ts';
import { filesWithMarkers, readConflictRecord } from './conflict-record.ts';
import { refuseFaults } from './refuse-content.ts';

/** A conflict with the target branch, which the agent could resolve. */
export class ConflictError extends MusterError {
  constructor({ name, dirty_base, landing }: Agent, reason: string, files: string[], outcome?: ErrorOutcome) {
    const hint =
      dirty_base && !landing
        ? `${name} started from your uncommitted changes: commit those first`
        : `let ${name} resolve it: muster checkpoint ${name} --resolve`;
    super('conflict', reason, { outcome, files, hint });
  }

  static with(agent: Agent, branch: string, files: string[]): ConflictError {
    const reason = `${agent.name}'s work conflicts with ${branch} in ${listed(files)}.`;
    return new ConflictError(agent, reason, files, 'nothing-changed');
  }
}

/** Refuses work whose worktree is in the middle of a merge, a rebase or the like. */
export function refuseUnfinished(
  agent: Agent,
  { unfinished: operation }: Pick<Work, 'unfinished'>,
  command = 'checkpoint',
): void {
  if (!operation) return;
  throw new MusterError('failed', `${agent.name}'s worktree is in the middle of a ${operation}.`, {
    outcome: 'nothing-changed',
    hint: `let ${agent.name} finish it${operation === 'merge' ? ` (muster ${command} ${agent.name} --resolve)` : ''}, or abort it in ${agent.worktree_path}`,
  });
}

/** Refuses a change that adds a file which `copy:` put in the worktree. muster stages none, but the agent can. */
export async function refuseCopies(
  { name, copied }: Agent,
  at: Place,
  from: string,
  to: string,
): Promise<void> {
  if (!copied?.length) return;
  const files = (await changedPaths(at, from, to, 'A')).filter((file) =>
    copied.some((copy) => isInside(copy, file)),
  );
  if (files.length === 0) return;
  throw new MusterError(
    'failed',
    `${name} added ${listed(files)} to git, which was copied in and must not land.`,
    {
      files,
      hint: `have ${name} run git rm --cached on it, then checkpoint with --squash`,
    },
  );
}

/** Returns the tree that the target would have with the change on top of `onto`. Throws if that can't land. */
export async function landingTree(
  ctx: Context,
  agent: Agent,
  target: Target,
  change: Change,
  onto: string,
  included: readonly string[],
): Promise<string> {
  const { tree, conflicts } = await combine(target, change, onto);
  if (conflicts.length > 0) throw ConflictError.with(agent, target.branch, conflicts);
  const handedOver = Object.keys(readConflictRecord(ctx, agent)).filter(
    (file) => !isIncluded(included, file),
  );
  const marked = await filesWithMarkers(target, onto, tree, handedOver);
  if (marked.length > 0) {
    const reason = `${agent.name} has left conflict markers in ${listed(marked)}.`;
    throw new ConflictError(agent, reason, marked, 'nothing-landed');
  }
  await refuseCopies(agent, target, onto, tree);
  // This refuses before the checks take their time. The move of the branch looks at the checkout again.
  const checkout = await checkoutOf(target, target.branch);
  if (checkout) await refuseToOverwrite(checkout, onto, tree);
  await refuseFaults(target, agent, [onto, tree], included);
  return tree;
}
