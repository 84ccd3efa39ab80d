/** The second step of a landing: run the project's checks on the tree that the target would have. */
import { listed } from '../../base/words.ts';
import { CheckError } from '../checks/failure-message.ts';
import type { Checker, CheckResult } from '../checks/run-checks.ts';
import { findTampering } from '../checks/tampering/find.ts';
import type { Context } from '../context.ts';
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

/** Describes how the work changes the tests or scripts that judge it, in phrases that follow the agent's name. */
export async function tamperingIn(plan: LandingPlan, { checks }: Checker): Promise<string[]> {
  const commands = checks.map(({ command }) => command);
  return (await findTampering(plan.target, [plan.onto, plan.tree], plan.changes, commands)).flags;
}

export async function warnOfTampering(ctx: Context, plan: LandingPlan, checker: Checker): Promise<void> {
  if (checker.checks.length === 0) return;
  const flags = await tamperingIn(plan, checker);
  if (flags.length > 0) ctx.warn(`${plan.agent.name} passes, but ${listed(flags, 3)}. Review that.`);
}
