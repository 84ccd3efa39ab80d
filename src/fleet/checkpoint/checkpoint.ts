/**
 * This folder is `muster checkpoint`. It wraps a landing (see ../landing/) in its locks, hands conflicts and failed
 * checks back to the agent, and lands many agents in turn for `--all`.
 */
import * as z from 'zod';
import type { Agent } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import { readPathspecs } from '../changes/pathspecs.ts';
import { CheckError } from '../checks/failure-message.ts';
import { type Checker, openChecker } from '../checks/run-checks.ts';
import { type EditMessage, withMessage } from '../commit-message/choose.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { openJournal } from '../journal/journal.ts';
import { type KillResult, removeAgents } from '../kill/kill.ts';
import { ConflictError } from '../landing/can-land.ts';
import { requireFinished, withoutWorking } from '../landing/finished-work.ts';
import { type Landed, land } from '../landing/land.ts';
import { killsAfterLanding } from '../landing/move-target.ts';
import { type LandOptions, landingOptions, squashes } from '../landing/options.ts';
import { choosePart, onlyInput } from '../landing/part.ts';
import type { LandingPlan } from '../landing/plan.ts';
import { MarkersError } from '../landing/refuse-content.ts';
import { failureMessage, sendBack } from '../landing/send-back.ts';
import { withAgent } from '../recovery/lock-agents.ts';
import { readWork } from '../work/read-work.ts';
import { resolveTarget, type Target, tipAt, tipOf, withLandingLock } from '../work/target-branch.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { askToRemoveMarkers, resolveConflict } from './resolve-conflict.ts';

export const checkpointOptions = z.object({
  ...landingOptions,
  dryRun: z.boolean().default(false),
  kill: z.boolean().default(false),
  resolve: z.boolean().default(false),
});

export const checkpointInput = checkpointOptions.extend({
  name: z.string(),
  message: z.string().optional(),
  only: onlyInput,
});

export type Checkpoint = Landed & { kill?: KillResult | undefined };

type OnceOptions = LandOptions & { kill: boolean };

type Options = z.infer<typeof checkpointOptions> & OnceOptions;

/** How many times a conflict is handed back to the agent, since the target may move while it resolves one. */
const RESOLVE_ROUNDS = 3;

/** Takes the locks, lands, and then kills the agent if that was asked for. */
function landOnce(ctx: Context, agent: Agent, target: Target, options: OnceOptions): Promise<Checkpoint> {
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

/** Lands, letting the agent resolve conflicts and fix failed checks if asked. No lock is held while the agent works. */
async function landWithHelp(
  ctx: Context,
  agent: Agent,
  target: Target,
  options: Options,
): Promise<Checkpoint> {
  if (options.dryRun) return landOnce(ctx, agent, target, options);
  let retries = 0;
  let rounds = 0;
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

type Request = Omit<Options, 'squash'> & { squash?: boolean | undefined; edit?: EditMessage | undefined };

/** Checkpoints one agent: settles whether to squash and what the user wants to say, and lands. */
export function checkpointAgent(ctx: Context, agent: Agent, target: Target, request: Request) {
  const { checker, dryRun, include, only } = request;
  const squash = squashes(request.squash, checker);
  const edit = dryRun ? undefined : request.edit;
  return withMessage(
    ctx,
    agent,
    { message: request.message, checkout: checker.trialSettings.checkout, squash, edit },
    async () =>
      choosePart(agent, await readWork(ctx, agent, tipAt(target, await tipOf(target)), include), only),
    (message) => landWithHelp(ctx, agent, target, { ...request, squash, message }),
  );
}

/** Lands exactly the work of a plan that a person has seen and approved, on the target as it is by now. */
export function landApproved(
  ctx: Context,
  plan: LandingPlan,
  checker: Checker,
  message: string,
): Promise<Landed> {
  return landOnce(ctx, plan.agent, plan.target, {
    pinned: plan.work,
    isApproved: true,
    // The work lands as one commit, because the agent's own commits may hold what the approved diff didn't show.
    squash: true,
    dryRun: false,
    kill: false,
    message,
    checker,
    journal: openJournal(ctx, 'checkpoint'),
  });
}

export async function checkpoint(
  ctx: Context,
  input: z.input<typeof checkpointInput>,
  edit?: EditMessage,
): Promise<Checkpoint> {
  const options = parseInput(checkpointInput, input);
  if (options.message !== undefined) checkText(options.message, 'message');
  const agent = await findAgent(ctx, options.name);
  const target = await resolveTarget(ctx, agent, options.into);
  const checker = await openChecker(ctx, agent, target, options);
  if (options.kill && !options.dryRun) await requireTeardownTrust(ctx, [agent]);
  return checkpointAgent(ctx, agent, target, {
    ...options,
    only: await readPathspecs(ctx, agent, options.only),
    checker,
    edit,
    journal: openJournal(ctx, 'checkpoint'),
  });
}
