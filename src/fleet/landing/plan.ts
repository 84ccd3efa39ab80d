/** The first step of a landing: work out what the target would hold, and refuse what can't land. It changes nothing. */
import { MusterError } from '../../base/error.ts';
import { type FileChange, listChanges } from '../../git/diff.ts';
import type { Agent } from '../../state/record.ts';
import type { Pathspec } from '../changes/pathspecs.ts';
import type { Context } from '../context.ts';
import { explainShortfall, refuseEntangled } from '../work/explain-lineage.ts';
import { type Pinned, readWork, type Work } from '../work/read-work.ts';
import { refuseOrWarnOfStrays } from '../work/stray-work.ts';
import { type Target, tipAt, tipOf } from '../work/target-branch.ts';
import { landingTree, refuseUnfinished } from './can-land.ts';
import { choosePart } from './part.ts';
import { refuseFaultyHistory } from './refuse-content.ts';
import { warnOfLeftBehind } from './warn-left-behind.ts';

export type PlanOptions = {
  squash: boolean;
  /** Paths that may land whatever they hold. */
  include?: readonly string[] | undefined;
  /** Land only the files that these select. */
  only?: readonly Pathspec[] | undefined;
  /** Land the work as it was when it was judged, whatever the agent has done since. */
  pinned?: Pinned | undefined;
  /** Links the dry runs of several landings: `tip` is where the earlier ones would have left the target. */
  rehearsal?: { tip?: string } | undefined;
};

export type LandingPlan = {
  agent: Agent;
  target: Target;
  include: readonly string[];
  /** The agent's work as the plan found it. */
  current: Work;
  /** The work that lands. This is `current` itself, unless it is a part, or the agent has changed what was pinned. */
  work: Work;
  /** The commit of the target on which the work lands. */
  onto: string;
  /** The tree that the target would have afterwards. */
  tree: string;
  /** The difference between `onto` and `tree`. It is empty if there is nothing to land. */
  changes: FileChange[];
};

function chooseWork(current: Work, pinned: Pinned | undefined): Work {
  if (!pinned || (pinned.tree === current.tree && pinned.head === current.head)) return current;
  // The result has no `files`, because the worktree no longer holds the pinned work.
  const { base, head, lineage, tree, unfinished, fromSetup } = pinned;
  return { repository: current.repository, base, head, lineage, tree, unfinished, fromSetup };
}

/** Throws if the work can't land, and warns of whatever a landing would leave behind. */
export async function planLanding(
  ctx: Context,
  agent: Agent,
  target: Target,
  { squash, include = [], only, pinned, rehearsal }: PlanOptions,
): Promise<LandingPlan> {
  const { branch } = target;
  if (branch === agent.branch_name) {
    throw new MusterError('usage', `${branch} is ${agent.name}'s own branch.`, {
      hint: 'name another with --into BRANCH',
    });
  }
  const onto = rehearsal?.tip ?? (await tipOf(target));
  const current = await readWork(ctx, agent, tipAt(target, onto), include);
  const work = await choosePart(agent, chooseWork(current, pinned), only);
  refuseUnfinished(agent, work);
  refuseEntangled(agent, work, branch);
  const tree = await landingTree(ctx, agent, target, { base: work.base, work: work.tree }, onto, include);
  const changes = await listChanges(target, [onto, tree]);
  await warnOfLeftBehind(ctx, agent, { ...current, ...work });
  await refuseOrWarnOfStrays(ctx, agent, current, onto, changes.length > 0);
  if (changes.length > 0) {
    if (work.lineage.edited && work.lineage.edited.branch !== branch)
      ctx.warn(`${await explainShortfall(ctx, agent, work, onto)} ${branch} gets only the newer work.`);
    if (!squash) await refuseFaultyHistory(target, agent, work, onto, include);
  }
  return { agent, target, include, current, work, onto, tree, changes };
}

/** Brings a plan up to date for the committed work `head`, after that or the target has come to differ from it. */
export async function revisePlan(
  ctx: Context,
  plan: LandingPlan,
  head: string,
  onto: string,
): Promise<LandingPlan> {
  const { agent, target, work, include } = plan;
  const tree = await landingTree(ctx, agent, target, { base: work.base, work: head }, onto, include);
  return { ...plan, onto, tree, changes: await listChanges(target, [onto, tree]) };
}
