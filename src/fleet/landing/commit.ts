/** The third step of a landing: commit what the agent has left uncommitted. The target is not touched yet. */
import { MusterError } from '../../base/error.ts';
import type { Signing } from '../../git/commits.ts';
import { treeOf } from '../../git/refs.ts';
import { signingFor } from '../../worktree/commit.ts';
import { type Messages, messagesFor } from '../commit-message/choose.ts';
import type { Context } from '../context.ts';
import { readWork } from '../work/read-work.ts';
import { tipAt } from '../work/target-branch.ts';
import { adoptCommit, commitElsewhere, commitPending } from './commit-pending.ts';
import { runMissedHooks } from './missed-hooks.ts';
import type { LandOptions } from './options.ts';
import { handPartToAgent } from './part.ts';
import type { LandingPlan } from './plan.ts';

export type Committed = {
  /** The commit that holds all the work to land. */
  head: string;
  /** The tree of `head`. It differs from the planned work if a hook or the agent changed files meanwhile. */
  tree: string;
  /** The last commit of the work that the agent's own branch has. That is `head`, unless the agent committed meanwhile. */
  agentHead: string;
  /** Whether the worktree holds newer work, which does not land. */
  leavesNewerWork: boolean;
  messages: Messages;
  signing: Signing;
};

/** Whether the agent has done more than was checked or approved. With neither, all that it has done may land. */
async function hasNewerWork(ctx: Context, plan: LandingPlan, options: LandOptions): Promise<boolean> {
  const { agent, target, onto, include, work, current } = plan;
  if (work !== current) return true;
  if (options.checker.checks.length === 0 && !options.isApproved) return false;
  // The work is deliberately read a second time, because the agent can write more while the checks run.
  return (await readWork(ctx, agent, tipAt(target, onto), include)).tree !== work.tree;
}

/** Puts a commit that was made outside the agent's worktree on its branch, if it can. Returns the `agentHead`. */
async function handToAgent(ctx: Context, { agent, work, current }: LandingPlan, head: string) {
  return head === work.head || (await adoptCommit(ctx, agent, current, work.head, head)) ? head : work.head;
}

export async function commitLanding(
  ctx: Context,
  plan: LandingPlan,
  options: LandOptions,
): Promise<Committed> {
  const { agent, target, work } = plan;
  const { trialSettings } = options.checker;
  await runMissedHooks(ctx, agent, trialSettings, work, { keepsMessages: !options.squash, undone: 'landed' });
  const messages = messagesFor(ctx, agent, work, {
    message: options.message,
    checkout: trialSettings.checkout,
  });
  const message = await (options.squash ? messages.whole() : messages.pending());
  const signing = await signingFor(target, ctx.attended);
  const leavesNewerWork = await hasNewerWork(ctx, plan, options);
  if (leavesNewerWork && !work.isPart)
    ctx.warn(
      `What ${agent.name} has done since the ${options.isApproved ? 'request' : 'check'} stays in its worktree.`,
    );

  if (work.files && !leavesNewerWork) {
    const head = await commitPending(work, message, signing);
    const tree = await committedTree(plan, head, options);
    return { head, tree, agentHead: head, leavesNewerWork, messages, signing };
  }
  const head = await commitElsewhere(ctx, agent, trialSettings, work, message, signing);
  const tree = await committedTree(plan, head, options);
  const agentHead = work.isPart
    ? await handPartToAgent(
        ctx,
        agent,
        { whole: plan.current, part: work },
        { commit: head, message, signing },
      )
    : await handToAgent(ctx, plan, head);
  return { head, tree, agentHead, leavesNewerWork, messages, signing };
}

/** Returns the tree of `head`. Throws if a person approved the work and the commit holds anything else. */
async function committedTree(
  { agent, target, work }: LandingPlan,
  head: string,
  { isApproved }: LandOptions,
) {
  const tree = await treeOf(target, head);
  if (!isApproved || tree === work.tree) return tree;
  throw new MusterError(
    'failed',
    `A commit hook or ${agent.name} changed the approved work as it was committed.`,
    { outcome: 'nothing-landed', hint: 'land it again, to show the work as it is now' },
  );
}
