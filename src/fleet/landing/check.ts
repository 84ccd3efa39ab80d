/** The second step of a landing: run the project's checks on the tree that the target would have. */
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { CheckError } from '../checks/failure-message.ts';
import type { Checker, CheckResult } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { editedTests, findFlags } from '../evidence/flags.ts';
import { splitWork } from '../evidence/split-work.ts';
import type { LandOptions } from './options.ts';
import type { LandingPlan } from './plan.ts';

/** Returns the results if every check passes, and otherwise throws a `CheckError`. */
export async function checkLanding(
  ctx: Context,
  { agent, target, onto, tree }: LandingPlan,
  { checker, pinned }: LandOptions,
): Promise<CheckResult[]> {
  if (checker.checks.length > 0 && !pinned)
    ctx.progress(`Checking ${agent.name}'s work on top of ${target.branch}`);
  const checks = await checker.run(agent, tree, onto);
  if (checks.some(({ passed }) => !passed)) throw new CheckError(agent.name, target.branch, checks);
  return checks;
}

/** Describes how the work changes what is expected of it, in phrases that follow the agent's name. */
export async function flagsOf(
  { agent, target, onto, tree }: LandingPlan,
  checker: Checker,
): Promise<string[]> {
  const { checks } = checker;
  const run = checks.length > 0 ? (original: string) => checker.run(agent, original, onto) : undefined;
  return findFlags(target, await splitWork(target, [onto, tree]), { onto, checks, run });
}

/**
 * Gives what can be said of the flags without running any of the work, for a person who has not yet approved that. An
 * edit to an existing test is named, since only a run can tell whether it changed what is expected.
 */
export async function flagsBeforeRunning(
  { target, onto, tree }: LandingPlan,
  { checks }: Checker,
): Promise<string[]> {
  const work = await splitWork(target, [onto, tree]);
  const flags = await findFlags(target, work, { onto, checks, run: undefined });
  const edited = editedTests(work);
  return flags.length > 0 || edited.length === 0 ? flags : [`edits existing tests in ${listed(edited, 3)}`];
}

/** Flagged work lands with a warning if the user named its agent, and otherwise not at all. */
export async function heedFlags(
  ctx: Context,
  plan: LandingPlan,
  { checker, isUnnamed }: LandOptions,
): Promise<void> {
  if (checker.checks.length === 0) return;
  const flags = await flagsOf(plan, checker);
  if (flags.length === 0) return;
  const { name } = plan.agent;
  if (!isUnnamed) return ctx.warn(`${name} passes, but ${listed(flags, 3)}. Review that.`);
  throw new MusterError('check', `${name} ${listed(flags, 3)}, so its work lands only by name.`, {
    outcome: 'nothing-landed',
    hint: `review it with muster diff ${name}, then: muster checkpoint ${name}`,
  });
}
