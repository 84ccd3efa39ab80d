/** A local merge queue: each finished task lands in turn, checked on top of those before it. */

import * as z from 'zod';
import { whyUnfinished } from '../../agents/outcome.ts';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { type Checker, openChecker } from '../checks/run-checks.ts';
import type { EditMessage } from '../commit-message/choose.ts';
import { findWinner } from '../compare/batch-winner.ts';
import { whyNoWinner } from '../compare/no-winner.ts';
import { isEligible } from '../compare/rank.ts';
import { judgeWithRetries } from '../compare/retry.ts';
import { planLandingOrder } from '../conflicts/conflicts.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openJournal } from '../journal/journal.ts';
import { UnfinishedError } from '../landing/finished-work.ts';
import type { LandOptions } from '../landing/options.ts';
import { warnOfLeftBehind } from '../landing/warn-left-behind.ts';
import { openProject } from '../project.ts';
import { describeReview } from '../review/describe.ts';
import { readAgentStatuses } from '../status/read-status.ts';
import { explainShortfall } from '../work/explain-lineage.ts';
import { readWork } from '../work/read-work.ts';
import { refuseStrays } from '../work/stray-work.ts';
import { resolveTarget, type Target, tipAt, tipOf } from '../work/target-branch.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { type Checkpoint, checkpointAgent, checkpointOptions } from './checkpoint.ts';

/** An agent that did not land. `reason` says why, and `problem` is present if that was a failure. */
export type Skipped = { name: string; outcome: 'skipped'; reason: string; problem?: Problem };

export type QueueResult = Checkpoint | Skipped;

const unfinishedReason = (why: string) => `it ${why}, and only finished work lands without being named`;

/** Explains why an agent shows no change. Throws if it has work that a landing doesn't see, as in a stash. */
async function whyNothingLands(ctx: Context, agent: Agent, target: Target): Promise<string> {
  const onto = await tipOf(target);
  const work = await readWork(ctx, agent, tipAt(target, onto));
  // All that the agent wrote may have been left out of its work, and this warns of those files.
  await warnOfLeftBehind(ctx, agent, work);
  await refuseStrays(ctx, agent, work, onto, false);
  return (await explainShortfall(ctx, agent, work, onto)) ?? 'it has nothing to land';
}

const checkpointAllInput = checkpointOptions.extend({ bestGuess: z.boolean().default(false) });

type Task = {
  /** Every attempt at the task, finished or not. */
  batch: Agent[];
  /** The attempts that have finished and have work. */
  candidates: Agent[];
  target: Target;
  checker: Checker;
};

/** Gives the candidates to try, in order. If the verdict is undecided, it gives that problem instead. */
async function chooseAmong(
  ctx: Context,
  { batch, candidates, target, checker }: Task,
  options: z.infer<typeof checkpointAllInput> & { tip?: string | undefined },
): Promise<Agent[] | Problem> {
  if (batch.length === 1) return candidates;
  const retry = options.dryRun ? 0 : options.retry;
  const [first, ...rest] = await judgeWithRetries(ctx, batch, target, checker, { ...options, retry });
  if (!first) return [];
  const { review } = first.attempt;
  if (review && review.outcome !== 'chosen') ctx.warn(describeReview(review));
  const ranked = [first, ...rest].flatMap(({ agent }) => candidates.filter(({ id }) => id === agent.id));
  // If none can land as it is, trying each reports why, and lets --resolve mend a conflict.
  if (!isEligible(first.attempt)) return ranked;
  if (first.attempt.verdict !== 'undecided' || options.bestGuess) return [first.agent];
  return whyNoWinner([first, ...rest], target.branch, 'muster checkpoint --all');
}

export async function checkpointAll(
  ctx: Context,
  input: z.input<typeof checkpointAllInput>,
  edit?: EditMessage,
): Promise<QueueResult[]> {
  const options = parseInput(checkpointAllInput, input);
  const { agents } = await openProject(ctx);
  const [first] = agents;
  if (!first) return [];
  const target = await resolveTarget(ctx, first, options.into);
  const journal = openJournal(ctx, 'checkpoint');
  const results: QueueResult[] = [];
  const skip = (name: string, reason: string) => results.push({ name, outcome: 'skipped', reason });
  const fail = (name: string, problem: Problem) =>
    results.push({ name, outcome: 'skipped', reason: problem.message, problem });

  const finished = new Map<string, Agent>();
  for (const status of await readAgentStatuses(ctx, agents)) {
    const { agent, silence } = status;
    const why = whyUnfinished(status);
    if (silence) fail(agent.name, silence);
    else if (why) skip(agent.name, unfinishedReason(why));
    else finished.set(agent.name, agent);
  }
  const { order, problems } = await planLandingOrder(ctx, [...finished.values()], target, options.include);
  for (const [name, problem] of Object.entries(problems)) fail(name, problem);
  const queued = new Set([...order.flat(), ...Object.keys(problems)]);
  for (const [name, agent] of finished) {
    if (queued.has(name)) continue;
    await whyNothingLands(ctx, agent, target).then(
      (reason) => skip(name, reason),
      (error) => fail(name, toProblem(error)),
    );
  }

  // Every config is read before anything lands, so that one agent's edit to it can't change how the next is judged.
  const ranksRivals = new Set(agents.map(({ batch }) => batch)).size < agents.length;
  const checkers = new Map<Agent['config_file'], Checker>();
  for (const agent of finished.values())
    if (!checkers.has(agent.config_file))
      checkers.set(agent.config_file, await openChecker(ctx, agent, target, { ...options, ranksRivals }));
  if (options.kill && !options.dryRun) await requireTeardownTrust(ctx, [...finished.values()]);
  const rehearsal: LandOptions['rehearsal'] = options.dryRun ? {} : undefined;

  /** Lands the best of the attempts at one task that can land, and skips the others. */
  async function landTask(attempts: Agent[]): Promise<void> {
    const [one] = attempts;
    const checker = checkers.get(one?.config_file);
    if (!one || !checker) return;
    let winner = await findWinner(ctx, target, one, agents);
    const task = {
      batch: agents.filter(({ batch }) => batch === one.batch),
      candidates: attempts,
      target,
      checker,
    };
    const ranked = winner ? attempts : await chooseAmong(ctx, task, { ...options, ...rehearsal });
    if (!Array.isArray(ranked)) {
      for (const { name } of attempts) {
        if (name === one.name) fail(name, ranked);
        else skip(name, `the verdict on its task, which it shares with ${one.name}, is undecided`);
      }
      return;
    }
    const failures: Skipped[] = [];
    const passedOver = attempts.filter(({ id }) => !ranked.some((agent) => agent.id === id));
    for (const agent of [...ranked, ...passedOver]) {
      if (winner && winner.id !== agent.id) {
        skip(
          agent.name,
          `${winner.name}'s attempt at the same task ${options.dryRun ? 'goes first' : 'has landed'}`,
        );
        continue;
      }
      if (passedOver.includes(agent)) {
        skip(agent.name, `the verdict on its task is for ${ranked[0]?.name}`);
        continue;
      }
      try {
        const result = await checkpointAgent(ctx, agent, target, {
          ...options,
          isUnnamed: true,
          // A batch has had its retries while it was judged, except on work that a conflict kept from being checked.
          retry: task.batch.length > 1 && !winner && !options.resolve ? 0 : options.retry,
          checker,
          journal,
          rehearsal,
          edit,
        });
        results.push(result);
        if (result.outcome !== 'nothing') winner = agent;
      } catch (error) {
        if (error instanceof MusterError && error.kind === 'usage') throw error;
        ctx.signal.throwIfAborted();
        if (error instanceof UnfinishedError) {
          skip(agent.name, unfinishedReason(error.why));
          continue;
        }
        const problem = toProblem(error);
        failures.push({
          name: agent.name,
          outcome: 'skipped',
          reason: problem.reason ?? problem.message,
          problem,
        });
      }
    }
    results.push(...failures);
  }

  try {
    for (const names of order) await landTask(names.flatMap((name) => finished.get(name) ?? []));
  } catch (error) {
    const landed = results.filter(({ outcome }) => outcome === 'landed').map(({ name }) => name);
    if (landed.length > 0)
      ctx.warn(
        `The work of ${listed(landed)} had already landed on ${target.branch}. muster undo takes it back.`,
      );
    throw error;
  }
  return results;
}
