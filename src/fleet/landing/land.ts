/**
 * This folder puts an agent's work on a branch, the target, for `checkpoint`, `pick` and the team. A landing has four
 * steps, each in a file of its own: plan, check, commit and apply. A dry run is the first two. The rebase happens in
 * memory, so no checkout is ever mid-rebase, and the target moves only by a fast-forward from the planned commit.
 */
import { MusterError } from '../../base/error.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { type DiffSize, sizeOf } from '../../git/diff.ts';
import type { LogEntry } from '../../git/log.ts';
import { firstLine } from '../../plans/draft.ts';
import type { Agent } from '../../state/record.ts';
import type { CheckResult } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { explainShortfall, hasDoneNoWork } from '../work/explain-lineage.ts';
import { type Target, tipOf } from '../work/target-branch.ts';
import { applyLanding } from './apply.ts';
import { checkLanding, heedFlags } from './check.ts';
import { commitLanding } from './commit.ts';
import type { LandOptions } from './options.ts';
import { type LandingPlan, planLanding, revisePlan } from './plan.ts';

export type Landed = DiffSize & {
  name: string;
  into: string;
  outcome: 'landed' | 'nothing' | 'dry-run';
  before: string;
  after: string;
  commits: LogEntry[];
  files: string[];
  checks: CheckResult[];
  /** Set if `only` left some of the agent's work out. */
  partial?: true | undefined;
  /** When nothing landed: why the target may still lack some of the agent's earlier work. Absent if it has it all. */
  note?: string | undefined;
  /** When nothing landed: whether that is because the agent has never had any work. */
  empty?: boolean | undefined;
};

/** How many times a landing is tried when the user keeps committing to the target in the middle of it. */
const ATTEMPTS = 3;

/** Lands the agent's work on the target. The caller holds the landing lock and the agent's lock. */
export async function land(
  ctx: Context,
  agent: Agent,
  target: Target,
  options: LandOptions,
): Promise<Landed> {
  let plan = await planLanding(ctx, agent, target, options);
  if (plan.changes.length === 0) return reportNothing(ctx, plan, []);

  let checks = await checkLanding(ctx, plan, options);
  // Whoever pinned the work has already told the user of its flags.
  if (!options.pinned) await heedFlags(ctx, plan, options);
  if (options.dryRun) return reportDryRun(plan, checks, options);

  const committed = await commitLanding(ctx, plan, options);

  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    // The plan and the checks are repeated only if the target has moved, or the commit is not the planned work.
    if (attempt > 1 || committed.tree !== plan.work.tree) {
      const checkedTree = plan.tree;
      plan = await revisePlan(ctx, plan, committed.head, attempt > 1 ? await tipOf(target) : plan.onto);
      if (plan.changes.length === 0) return reportNothing(ctx, plan, checks);
      if (plan.tree !== checkedTree) checks = await checkLanding(ctx, plan, options);
    }
    const applied = await applyLanding(ctx, plan, committed, options);
    if (!applied) continue;
    if (options.message === undefined && !options.squash) warnOfUnusedMessage(ctx, agent, applied.commits);
    return { ...report('landed', plan, checks), ...applied };
  }
  throw new MusterError('failed', `${target.branch} kept moving during the checkpoint.`, {
    outcome: 'nothing-landed',
    hint: 'try again',
  });
}

/** An agent that commits all its work leaves no commit to which its task's message could go. */
function warnOfUnusedMessage(ctx: Context, { name, message }: Agent, commits: readonly LogEntry[]): void {
  if (message === undefined || commits.some(({ subject }) => subject.includes(firstLine(message)))) return;
  ctx.warn(
    `${name}'s commits landed with their own messages, not its task's. A squash would have used that.`,
  );
}

function report(outcome: Landed['outcome'], plan: LandingPlan, checks: CheckResult[]): Landed {
  return {
    name: plan.agent.name,
    into: plan.target.branch,
    outcome,
    before: plan.onto,
    after: plan.onto,
    commits: [],
    files: plan.changes.map(({ path }) => path),
    ...sizeOf(plan.changes),
    checks,
    partial: plan.work.isPart,
  };
}

async function reportNothing(ctx: Context, plan: LandingPlan, checks: CheckResult[]): Promise<Landed> {
  const { agent, work, onto } = plan;
  return {
    ...report('nothing', plan, checks),
    note: await explainShortfall(ctx, agent, work, onto),
    empty: await hasDoneNoWork(ctx, agent, work),
  };
}

/** Also advances the rehearsal, if there is one, so that the next dry run plans on top of this one. */
async function reportDryRun(plan: LandingPlan, checks: CheckResult[], { rehearsal }: LandOptions) {
  const { target, tree, onto } = plan;
  if (rehearsal)
    rehearsal.tip = await writeInternalCommit(target, { tree, parents: [onto], message: 'Dry run' });
  return report('dry-run', plan, checks);
}
