/** The last step of a landing: build the commits on top of the target, in memory, and move the branch to them. */
import { confirmLock } from '../../base/lock.ts';
import { listed } from '../../base/text/words.ts';
import { writeCommit } from '../../git/commits.ts';
import { type LogEntry, readLog } from '../../git/log.ts';
import { isAncestor } from '../../git/refs.ts';
import { agentLock } from '../../state/locks.ts';
import { patchAgents } from '../../state/store.ts';
import { applyMessageHook } from '../../worktree/commit.ts';
import { filesInTheWay, resetBranch } from '../../worktree/move-branch.ts';
import { ownCommits, planRebase, writeRebase } from '../../worktree/replay.ts';
import { surveyWorktree } from '../../worktree/survey.ts';
import { metadataFile } from '../agent/locations.ts';
import { issuesOf, leftOpen, withClosing } from '../commit-message/closes.ts';
import type { Context } from '../context.ts';
import { refuseCopies } from './can-land.ts';
import type { Committed } from './commit.ts';
import { afterLanding, moveTarget } from './move-target.ts';
import type { LandOptions } from './options.ts';
import type { LandingPlan } from './plan.ts';
import { refuseFaultySteps, withoutSetupSteps } from './refuse-content.ts';

/** The target's new tip, and the commits that it gained. */
type Applied = { after: string; commits: LogEntry[] };

/** Returns the agent's commits as they would land one by one, or undefined if they have to land as one. */
async function planSteps(ctx: Context, plan: LandingPlan, head: string) {
  const { agent, target, work, onto, tree, include } = plan;
  const commits = await ownCommits(target, { base: work.base, work: head }, onto, work.lineage.buried);
  const planned = await planRebase(target, commits, onto, tree);
  const steps = planned && (await withoutSetupSteps(target, planned, onto, work.fromSetup));
  if (steps?.at(-1)?.tree !== tree) {
    ctx.warn(`${agent.name}'s commits don't apply to ${target.branch} one by one, so they land as one.`);
    return undefined;
  }
  for (const step of steps) await refuseCopies(agent, target, onto, step.tree);
  const marked = await refuseFaultySteps(target, agent, steps, onto, include);
  if (marked.length === 0) return steps;
  ctx.warn(
    `An earlier commit of ${agent.name}'s has conflict markers in ${listed(marked)}, so its commits land as one.`,
  );
  return undefined;
}

/** Writes the commits that the target will gain, and returns the last of them. */
async function buildCommits(ctx: Context, plan: LandingPlan, committed: Committed, { squash }: LandOptions) {
  const { agent, target, work, onto, tree } = plan;
  const steps = squash ? undefined : await planSteps(ctx, plan, committed.head);
  const throughHook = (message: string) =>
    applyMessageHook(work.files?.worktree ?? target, metadataFile(ctx, agent, 'git'), message);
  const last = steps?.at(-1)?.commit;
  if (!steps || !last) {
    const message = await throughHook(await committed.messages.whole());
    return writeCommit(target, { tree, parents: [onto], message }, committed.signing);
  }
  const open = leftOpen(issuesOf(agent), steps.map(({ commit }) => commit.message).join('\n'));
  const origin = { areUnsigned: agent.sandbox !== undefined };
  if (open.length === 0 || work.isPart) return writeRebase(target, steps, onto, committed.signing, origin);
  // The agent committed all its work itself, and never mentioned its issue.
  const message = await throughHook(withClosing(open, last.message));
  const parent = await writeRebase(target, steps.slice(0, -1), onto, committed.signing, origin);
  return writeCommit(target, { tree, parents: [parent], message, author: last.author }, committed.signing);
}

/**
 * Moves the agent's branch and files from `head` to the commit that landed, as a rebase would. Returns false, having
 * done nothing, if that could disturb its work. That is safe too, because its record says how much has landed.
 */
async function moveAgent({ agent, work, onto }: LandingPlan, head: string, landed: string): Promise<boolean> {
  if (head === landed) return true;
  const { files, base } = work;
  // If the target lacks the base, the move would take the base's changes out of the agent's files.
  if (!files || agent.keeps_branch || !(await isAncestor(files.worktree, base, onto))) return false;
  const { worktree } = files;
  const survey = await surveyWorktree(worktree);
  const fromSetup = new Set(work.fromSetup);
  const hasNewWork = [...survey.changed, ...survey.untracked].some((file) => !fromSetup.has(file));
  if (survey.head !== head || survey.branch !== agent.branch_name || hasNewWork) return false;
  if ((await filesInTheWay(worktree, head, landed)).length > 0) return false;
  return resetBranch(worktree, { branch: agent.branch_name, from: head, to: landed });
}

/** Returns undefined, with the target untouched, if the target is no longer at the commit that the plan is for. */
export async function applyLanding(
  ctx: Context,
  plan: LandingPlan,
  committed: Committed,
  options: LandOptions,
): Promise<Applied | undefined> {
  const { agent, target, onto } = plan;
  const commit = await buildCommits(ctx, plan, committed, options);
  ctx.signal.throwIfAborted();
  // The log is read first, so that nothing which the report needs can fail once the branch has moved.
  const commits = await readLog(target, onto, commit);
  confirmLock(agentLock(ctx.paths, agent.id));
  const move = {
    branch: target.branch,
    before: onto,
    commit,
    head: committed.agentHead,
    is_partial: plan.work.isPart,
  };
  if (!(await moveTarget(ctx, agent, target, options.journal, move))) return undefined;
  await afterLanding(ctx, agent, async () => {
    if (!committed.leavesNewerWork && (await moveAgent(plan, committed.head, commit)))
      await patchAgents(ctx.paths, [agent], { base_commit: commit });
  });
  return { after: commit, commits };
}
