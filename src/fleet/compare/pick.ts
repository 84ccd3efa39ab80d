/** `pick` lands the attempt that the verdict allows, exactly as it was checked, and kills the others. */
import * as z from 'zod';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { findAgent } from '../agent/find.ts';
import { repositoryOf } from '../agent/locations.ts';
import { type Checker, openChecker } from '../checks/run-checks.ts';
import { type EditMessage, withMessage } from '../commit-message/choose.ts';
import type { Context } from '../context.ts';
import { checkText, parseInput } from '../input.ts';
import { openJournal } from '../journal/journal.ts';
import { type KillResult, removeAgents } from '../kill/kill.ts';
import { requireFinished, withoutWorking } from '../landing/finished-work.ts';
import { type Landed, land } from '../landing/land.ts';
import { killsAfterLanding } from '../landing/move-target.ts';
import { landingOptions, squashes } from '../landing/options.ts';
import { awaitTurns } from '../landing/send-back.ts';
import { openProject } from '../project.ts';
import { reread, withAgent, withAgents } from '../recovery/lock-agents.ts';
import { readWork } from '../work/read-work.ts';
import { resolveTarget, type Target, withLandingLock } from '../work/target-branch.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { findWinner } from './batch-winner.ts';
import { type Batch, batchInput, describeBatch, findBatches, someOf } from './choose-batch.ts';
import type { Attempt, Judged } from './judge.ts';
import { whyNotLanded, whyNoWinner } from './no-winner.ts';
import { canLand, isEligible } from './rank.ts';
import { judgeWithRetries } from './retry.ts';

export const pickInput = z.object({
  ...landingOptions,
  name: z.string().optional(),
  batch: batchInput,
  message: z.string().optional(),
  wait: z.boolean().default(false),
  keep: z.boolean().default(false),
  bestGuess: z.boolean().default(false),
  jobs: z.int().min(1).optional(),
  /** The flags that the user has been shown. If this is given, an attempt that has any other doesn't land. */
  acceptedFlags: z.array(z.string()).optional(),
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

/** Shows a person attempts that the evidence can't decide between. Gives the name that they choose, if any. */
export type AskChoice = (attempts: Attempt[]) => Promise<string | undefined>;

/** `isNamed` says that a person chose it, on the command line or when asked. */
type Choice = Judged & { isNamed: boolean };

type Contest = { batch: Batch; named: Agent | undefined; target: Target; checker: Checker };

async function findBatch(ctx: Context, options: Options): Promise<Pick<Contest, 'batch' | 'named'>> {
  const { agents } = await openProject(ctx);
  if (options.name !== undefined) {
    if (options.batch !== undefined)
      throw new MusterError('usage', 'Give either a name or a batch, not both.');
    const named = await findAgent(ctx, options.name);
    return { named, batch: someOf(agents.filter((agent) => agent.batch === named.batch)) };
  }
  const batches = await findBatches(ctx, agents, options);
  if (batches.length === 1) return { named: undefined, batch: batches[0] };
  throw new MusterError('usage', `Several batches have work: ${listed(batches.map(describeBatch), 8)}.`, {
    hint: `choose one: muster pick --batch ${batches[0][0].batch}; or land them all: muster checkpoint --all`,
  });
}

/** Without a name, only one attempt at a task lands. */
async function refuseSecondWinner(ctx: Context, { batch, named, target }: Contest): Promise<void> {
  const winner = named ? undefined : await findWinner(ctx, target, batch[0], reread(ctx, batch));
  if (!winner) return;
  throw new MusterError('failed', `${winner.name}'s attempt at this task has already landed.`, {
    hint: 'to land more of this batch, give a name: muster pick NAME',
  });
}

async function openContest(ctx: Context, options: Options): Promise<Contest> {
  const { batch, named } = await findBatch(ctx, options);
  const target = await resolveTarget(ctx, batch[0], options.into);
  const ranksRivals = !named && batch.length > 1;
  const checker = await openChecker(ctx, batch[0], target, { ...options, ranksRivals });
  if (!named && checker.checks.length === 0) {
    const names = listed(
      batch.map(({ name }) => name),
      undefined,
      'or',
    );
    throw new MusterError('usage', 'There is no check to pick by, so give the name of the attempt to land.', {
      hint: `muster pick NAME, with ${names}; or set check: in muster.yaml`,
    });
  }
  const contest = { batch, named, target, checker };
  await refuseSecondWinner(ctx, contest);
  if (!options.keep && batch.length > 1) await requireTeardownTrust(ctx, batch);
  return contest;
}

async function choose(
  judged: Judged[],
  options: Options,
  ask: AskChoice | undefined,
): Promise<Choice | undefined> {
  const [first] = judged;
  if (!first || !canLand(first.attempt)) return undefined;
  if (options.name !== undefined) return { ...first, isNamed: true };
  const isAllowed = first.attempt.verdict !== 'undecided' || (options.bestGuess && isEligible(first.attempt));
  if (isAllowed) return { ...first, isNamed: false };
  const name = await ask?.(judged.map(({ attempt }) => attempt));
  const chosen = judged.find(({ attempt }) => attempt.name === name && canLand(attempt));
  return chosen && { ...chosen, isNamed: true };
}

/** One history entry holds the landing and the kills, so one undo reverses both. */
function landAndKill(ctx: Context, contest: Contest, winner: Choice, options: Options & { squash: boolean }) {
  const { batch, target, checker } = contest;
  const journal = openJournal(ctx, 'pick');
  return withLandingLock(ctx, winner.agent.git_dir, async () => {
    // These two guards are deliberately repeated under the lock, because the checks may have taken minutes.
    await refuseSecondWinner(ctx, contest);
    if (!winner.isNamed) await requireFinished(ctx, winner.agent);
    const landing = { ...options, dryRun: false, journal, checker, pinned: winner.pinned };
    const landed = await withAgent(ctx, winner.agent, (current) => land(ctx, current, target, landing));
    const losers = options.keep ? [] : batch.filter(({ id }) => id !== winner.agent.id);
    const kills = await killsAfterLanding(losers, () =>
      withAgents(ctx, losers, async (current) =>
        removeAgents(ctx, await withoutWorking(ctx, current), { force: false, journal }),
      ),
    );
    return { landed, kills };
  });
}

export async function pick(
  ctx: Context,
  input: z.input<typeof pickInput>,
  ask?: AskChoice,
  edit?: EditMessage,
): Promise<Picked> {
  const options = parseInput(pickInput, input);
  if (options.message !== undefined) checkText(options.message, 'message');
  const contest = await openContest(ctx, options);
  const { batch, named, target, checker } = contest;
  const judged = await judgeWithRetries(ctx, named ? [named] : batch, target, checker, {
    ...options,
    isNamed: named !== undefined,
    awaitAgent: options.wait ? (agent) => awaitTurns(ctx, [agent], options.timeoutMs) : undefined,
  });
  const attempts = judged.map(({ attempt }) => attempt);
  const winner = await choose(judged, options, ask);
  if (!winner) {
    const [first, ...rest] = judged;
    const command = options.batch === undefined ? 'muster pick' : `muster pick --batch ${batch[0].batch}`;
    const problem =
      first &&
      (named ? whyNotLanded(first, target.branch) : whyNoWinner([first, ...rest], target.branch, command));
    return { name: null, attempts, landed: null, kills: [], problem };
  }

  const { name, flags, unfinished } = winner.attempt;
  const unseen = flags.filter((flag) => options.acceptedFlags?.includes(flag) === false);
  if (unseen.length > 0) {
    const refusal = new MusterError('check', `The checks found that ${name} ${listed(unseen, 3)}.`, {
      outcome: 'nothing-landed',
      hint: 'review that, and pick it again if it is right',
    });
    return { name: null, attempts, landed: null, kills: [], problem: toProblem(refusal) };
  }
  if (flags.length > 0 && !options.acceptedFlags)
    ctx.warn(`${name} ${listed(flags, 3)}. Review that; muster undo takes it back.`);
  if (unfinished) ctx.warn(`${name} ${unfinished}, so its work may be incomplete.`);
  const { agent, pinned } = winner;
  const squash = squashes(options.squash, checker);
  const ending = await withMessage(
    ctx,
    agent,
    { message: options.message, checkout: checker.trialSettings.checkout, squash, edit },
    async () => (pinned ? { ...pinned, repository: repositoryOf(ctx, agent) } : readWork(ctx, agent)),
    (message) => landAndKill(ctx, contest, winner, { ...options, squash, message }),
  );
  return { name, attempts, ...ending };
}
