import * as z from 'zod';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { listed } from '../../base/words.ts';
import type { Agent } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import { CheckError, configAdvice, failuresOfWork } from '../checks/failure-message.ts';
import { type Checker, openChecker } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { openJournal } from '../journal/journal.ts';
import { type KillResult, removeAgents } from '../kill/kill.ts';
import { ConflictError } from '../landing/can-land.ts';
import { requireFinished, withoutWorking } from '../landing/finished-work.ts';
import { type Landed, land } from '../landing/land.ts';
import { killsAfterLanding } from '../landing/move-target.ts';
import { landingOptions } from '../landing/options.ts';
import { awaitTurns, failureMessage, sendBack } from '../landing/send-back.ts';
import { openProject } from '../project.ts';
import { reread, withAgent, withAgents } from '../recovery/lock-agents.ts';
import { resolveTarget, type Target, withLandingLock } from '../work/target-branch.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { findWinner, latestBatch } from './batch-winner.ts';
import { type Attempt, type Judged, judgeAttempts, someOf } from './compare.ts';

export const pickInput = z.object({
  ...landingOptions,
  name: z.string().optional(),
  message: z.string().optional(),
  wait: z.boolean().default(false),
  keep: z.boolean().default(false),
  jobs: z.int().min(1).optional(),
});

type Options = z.infer<typeof pickInput>;

/** `name` is null, and `problem` says why, if nothing could be picked. */
export type Picked = {
  name: string | null;
  attempts: Attempt[];
  landed: Landed | null;
  kills: KillResult[];
  problem?: Problem;
};

const canLand = ({ attempt }: Judged) => attempt.outcome === 'passed' || attempt.outcome === 'unchecked';

/** An attempt may be picked if the user named it, or if its agent has finished. */
const isEligible = ({ attempt }: Judged, { name }: Options) =>
  name !== undefined || attempt.unfinished === null;

async function judgeWithRetries(
  ctx: Context,
  candidates: Agent[],
  target: Target,
  checker: Checker,
  options: Options,
): Promise<Judged[]> {
  for (let retry = 1; ; retry++) {
    const judged = await judgeAttempts(ctx, someOf(reread(ctx, candidates)), target, checker, options);
    const eligible = judged.filter((each) => isEligible(each, options));
    const failing = eligible.filter(({ attempt }) => failuresOfWork(attempt.checks).length > 0);
    if (eligible.some(canLand) || failing.length === 0 || retry > options.retry) return judged;
    ctx.progress(
      `Sending ${listed(failing.map(({ agent }) => agent.name))} the failure (retry ${retry} of ${options.retry})`,
    );
    const retryOne = ({ agent, attempt }: Judged) =>
      sendBack(
        ctx,
        agent,
        failureMessage(target.branch, failuresOfWork(attempt.checks)),
        options.timeoutMs,
      ).catch((error) => {
        ctx.signal.throwIfAborted();
        // The error is only a warning, because another attempt may still pass.
        ctx.warn(toProblem(error).message);
      });
    await Promise.all(failing.map(retryOne));
    checker.startOver();
  }
}

/** Explains why even the best attempt can't land. */
function whyNot(best: Judged, { branch }: Target, isNamed: boolean): Problem {
  const { agent, attempt } = best;
  const { name, status, outcome, unfinished, conflicts, checks, problem } = attempt;
  if (canLand(best)) {
    const wait = status === 'running' || status === 'starting' ? 'wait for it: muster pick --wait; or ' : '';
    return {
      kind: 'check',
      message: `No finished attempt passes, so nothing was landed. ${name} passes, but ${unfinished}.`,
      hint: `${wait}land it as it is: muster pick ${name}`,
    };
  }
  if (!isNamed && outcome === 'conflict') {
    const message = `No attempt passes, so nothing was landed. ${name}'s work conflicts with ${branch}.`;
    return { kind: 'check', message, ...ConflictError.with(agent, branch, conflicts).details };
  }
  if (!isNamed) {
    const hint =
      failuresOfWork(checks).length > 0
        ? `see why: muster compare --logs ${name}; or let them fix it: muster pick --retry 1`
        : (configAdvice(checks) ?? 'see: muster ls');
    return { kind: 'check', message: 'No attempt passes, so nothing was landed.', hint };
  }
  if (outcome === 'failed') return toProblem(new CheckError(name, branch, checks));
  if (outcome === 'conflict') return toProblem(ConflictError.with(agent, branch, conflicts));
  return (
    problem ?? { kind: 'check', message: `${name} has no change to land, so nothing was landed or killed.` }
  );
}

/**
 * Lands the best attempt of a batch, exactly as it was checked, and kills the other agents unless they are working.
 * One undo reverses both.
 */
export async function pick(ctx: Context, input: z.input<typeof pickInput>): Promise<Picked> {
  const options = parseInput(pickInput, input);
  if (options.message !== undefined) checkText(options.message, 'message');
  const { agents, gitDir } = await openProject(ctx);
  const named = options.name === undefined ? undefined : await findAgent(ctx, options.name);
  const batch = someOf(named ? agents.filter((agent) => agent.batch === named.batch) : latestBatch(agents));
  const target = await resolveTarget(ctx, batch[0], options.into);
  const checker = await openChecker(ctx, batch[0], target, options);
  if (!named && checker.checks.length === 0) {
    throw new MusterError('usage', 'There is no check to pick by, so give the name of the attempt to land.', {
      hint: `muster pick NAME, with ${listed(
        batch.map(({ name }) => name),
        undefined,
        'or',
      )}; or set check: in muster.yaml`,
    });
  }
  const refuseSecond = async () => {
    const winner = named ? undefined : await findWinner(ctx, target, batch[0], reread(ctx, batch));
    if (!winner) return;
    throw new MusterError('failed', `${winner.name}'s attempt at this task has already landed.`, {
      hint: 'to land more of this batch, give a name: muster pick NAME',
    });
  };
  await refuseSecond();
  if (!options.keep && batch.length > 1) await requireTeardownTrust(ctx, batch);

  const candidates = named ? [named] : batch;
  if (options.wait) await awaitTurns(ctx, candidates, options.timeoutMs);
  const judged = await judgeWithRetries(ctx, candidates, target, checker, options);
  const attempts = judged.map(({ attempt }) => attempt);
  const [best] = judged;
  if (!best || !canLand(best) || !isEligible(best, options))
    return {
      name: null,
      attempts,
      landed: null,
      kills: [],
      ...(best && { problem: whyNot(best, target, named !== undefined) }),
    };
  if (best.attempt.flags.length > 0)
    ctx.warn(`${best.agent.name} ${listed(best.attempt.flags, 3)}. Review that; muster undo takes it back.`);
  if (best.attempt.unfinished)
    ctx.warn(`${best.agent.name} ${best.attempt.unfinished}, so its work may be incomplete.`);

  const journal = openJournal(ctx, 'pick');
  return withLandingLock(ctx, gitDir, async () => {
    // These two guards are deliberately repeated under the lock, because the checks may have taken minutes.
    await refuseSecond();
    if (!named) await requireFinished(ctx, best.agent);
    const landing = { ...options, dryRun: false, journal, checker, pinned: best.pinned };
    const landed = await withAgent(ctx, best.agent, (current) => land(ctx, current, target, landing));
    const losers = options.keep ? [] : batch.filter(({ id }) => id !== best.agent.id);
    const kills = await killsAfterLanding(losers, () =>
      withAgents(ctx, losers, async (current) =>
        removeAgents(ctx, await withoutWorking(ctx, current), { force: false, journal }),
      ),
    );
    return { name: best.agent.name, attempts, landed, kills };
  });
}
