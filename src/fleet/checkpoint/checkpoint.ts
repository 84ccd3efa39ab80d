import * as z from 'zod';
import type { Agent } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import { CheckError } from '../checks/failure-message.ts';
import { checkInput, openChecker } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { openJournal } from '../journal/journal.ts';
import { type KillResult, removeAgents } from '../kill/kill.ts';
import { ConflictError } from '../landing/can-land.ts';
import { requireFinished, withoutWorking } from '../landing/finished-work.ts';
import { type Landed, type LandOptions, land } from '../landing/land.ts';
import { killsAfterLanding } from '../landing/move-target.ts';
import { includeInput, MarkersError } from '../landing/refuse-content.ts';
import { failureMessage, sendBack } from '../landing/send-back.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { readWork } from '../work/read-work.ts';
import { resolveTarget, type Target, withLandingLock } from '../work/target-branch.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { askToRemoveMarkers, resolveConflict } from './resolve-conflict.ts';

export const landingOptions = {
  ...checkInput,
  into: z.string().optional(),
  squash: z.boolean().default(false),
  include: includeInput,
  retry: z.int().min(0).default(0),
  /** For each wait for an agent. */
  timeoutMs: z.number().min(0).optional(),
};

export const checkpointOptions = z.object({
  ...landingOptions,
  dryRun: z.boolean().default(false),
  kill: z.boolean().default(false),
  resolve: z.boolean().default(false),
});

const checkpointInput = checkpointOptions.extend({ name: z.string(), message: z.string().optional() });

export type Checkpoint = Landed & { kill?: KillResult | undefined };

/** With `isUnnamed`, muster chose the agent, so it must have finished at the moment when its work is read. */
type Options = z.infer<typeof checkpointOptions> & LandOptions & { isUnnamed?: boolean };

/** How often a conflict is handed back when the target keeps moving under the agent. */
const RESOLVE_ROUNDS = 3;

function landOnce(ctx: Context, agent: Agent, target: Target, options: Options): Promise<Checkpoint> {
  return withLandingLock(ctx, agent.git_dir, async () => {
    if (options.isUnnamed) await requireFinished(ctx, agent);
    const landed = await withAgent(ctx, agent, (current) => land(ctx, current, target, options));
    if (!options.kill || options.dryRun) return landed;
    const [kill] = await killsAfterLanding([agent], async () => {
      if (options.isUnnamed && (await withoutWorking(ctx, [agent])).length === 0) return [];
      return withAgent(ctx, agent, (current) =>
        removeAgents(ctx, [current], { force: false, journal: options.journal }),
      );
    });
    return { ...landed, kill };
  });
}

/** Lands, letting the agent resolve conflicts and fix failed checks if asked. No lock is held while it works. */
export async function landWithHelp(
  ctx: Context,
  agent: Agent,
  target: Target,
  options: Options,
): Promise<Checkpoint> {
  if (options.dryRun) return landOnce(ctx, agent, target, options);
  let [retries, rounds] = [0, 0];
  let mustResolve = options.resolve && (await readWork(ctx, agent)).unfinished === 'merge';
  for (;;) {
    if (mustResolve) await resolveConflict(ctx, agent, target, options);
    try {
      return await landOnce(ctx, agent, target, options);
    } catch (error) {
      mustResolve = options.resolve && error instanceof ConflictError && rounds++ < RESOLVE_ROUNDS;
      if (mustResolve) continue;
      if (options.resolve && error instanceof MarkersError && rounds++ < RESOLVE_ROUNDS) {
        await askToRemoveMarkers(ctx, agent, error.files, options.timeoutMs);
        continue;
      }
      if (!(error instanceof CheckError) || error.failures.length === 0 || retries++ >= options.retry)
        throw error;
      ctx.progress(`Sending ${agent.name} the failure (retry ${retries} of ${options.retry})`);
      await sendBack(ctx, agent, failureMessage(target.branch, error.failures), options.timeoutMs);
      options.checker.startOver();
    }
  }
}

export async function checkpoint(ctx: Context, input: z.input<typeof checkpointInput>): Promise<Checkpoint> {
  const options = parseInput(checkpointInput, input);
  if (options.message !== undefined) checkText(options.message, 'message');
  const agent = await findAgent(ctx, options.name);
  const target = await resolveTarget(ctx, agent, options.into);
  const checker = await openChecker(ctx, agent, target, options);
  if (options.kill && !options.dryRun) await requireTeardownTrust(ctx, [agent]);
  return landWithHelp(ctx, agent, target, { ...options, checker, journal: openJournal(ctx, 'checkpoint') });
}
