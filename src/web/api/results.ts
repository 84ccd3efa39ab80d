/** The calls that run checks, and the topics that give results along with whether they still hold. */
import * as z from 'zod';
import { findAgent } from '../../fleet/agent/find.ts';
import type { Drift } from '../../fleet/basis/basis.ts';
import { followRepository } from '../../fleet/basis/follow-repository.ts';
import { createDriftReader, type Judgement } from '../../fleet/basis/judgement.ts';
import { checksInput, type KnownChecks, recallChecks } from '../../fleet/basis/known-checks.ts';
import { findWinner } from '../../fleet/compare/batch-winner.ts';
import { findBatches } from '../../fleet/compare/choose-batch.ts';
import { type ConflictReport, findConflicts } from '../../fleet/conflicts/conflicts.ts';
import { parseInput } from '../../fleet/input.ts';
import { readHistory } from '../../fleet/journal/journal.ts';
import { openProject } from '../../fleet/project.ts';
import { describeEntry, type HistoryView } from '../../fleet/undo/list-history.ts';
import { resolveTarget } from '../../fleet/work/target-branch.ts';
import type { Agent } from '../../state/record.ts';
import type { Call, Topic, WebContext } from './define.ts';
import type { Run } from './judgements.ts';

const batchInput = z.object({ batch: z.string() });
const rankInput = batchInput.extend({ check: z.string().trim().min(1).optional() });

/** A run as a page sees it. The judgement comes with what has changed since, and is true only as far as that says. */
export type RunView = Omit<Run, 'judgement'> & { judgement?: Omit<Judgement, 'basis'> & Drift };

/** The attempt that the target has. `entry` is missing once the history no longer has the landing. */
export type Landing = { id: string; name: string; into: string; entry: HistoryView | undefined };

const subjectOf = (gitDir: string, batch: string) => `${gitDir} ${batch}`;

async function viewRun({ judgement, ...run }: Run, driftOf: (of: Judgement) => Promise<Drift>) {
  if (!judgement) return run;
  const { basis, ...shown } = judgement;
  return { ...run, judgement: { ...shown, ...(await driftOf(judgement)) } };
}

async function findLanding(ctx: WebContext, agents: readonly Agent[]): Promise<Landing | undefined> {
  const [one] = agents;
  // With a detached HEAD there is no branch for work to be on. Ranking and picking say so.
  const target = one && (await resolveTarget(ctx, one, undefined).catch(() => undefined));
  const winner = target && (await findWinner(ctx, target, one, agents));
  if (!winner) return undefined;
  const entry = readHistory(ctx, one.git_dir).findLast(
    ({ landings, undone_by }) => !undone_by && landings.some(({ agent_id }) => agent_id === winner.id),
  );
  return { ...winner, into: target.branch, entry: entry && describeEntry(entry) };
}

const ranking: Topic<z.input<typeof batchInput>, RunView & { landing: Landing | undefined }> = {
  async run(ctx, input, send) {
    const { batch } = parseInput(batchInput, input);
    const subject = subjectOf((await openProject(ctx)).gitDir, batch);
    const readDrift = createDriftReader(ctx);
    await followRepository(
      ctx,
      {
        inputs: ['target', 'settings', 'copies', 'history'],
        agents: (agent) => agent.batch === batch,
        listen: ctx.judgements.listener(subject),
      },
      async (followed) => {
        const agents = followed.map(({ agent }) => agent);
        const run = await viewRun(ctx.judgements.get(subject), (judgement) => readDrift(judgement, followed));
        send({ ...run, landing: await findLanding(ctx, agents) });
      },
    );
  },
};

const checks: Topic<z.input<typeof checksInput>, RunView & KnownChecks> = {
  async run(ctx, input, send) {
    const { id } = await findAgent(ctx, parseInput(checksInput, input).name);
    const readDrift = createDriftReader(ctx);
    await followRepository(
      ctx,
      {
        inputs: ['target', 'settings', 'copies', 'results'],
        agents: (agent) => agent.id === id,
        listen: ctx.judgements.listener(id),
      },
      async (followed) => {
        const run = await viewRun(ctx.judgements.get(id), (judgement) => readDrift(judgement, followed));
        send({ ...run, ...(await recallChecks(ctx, { name: id })) });
      },
    );
  },
};

const conflicts: Topic<undefined, Omit<ConflictReport, 'merges'>> = {
  run: (ctx, _, send) =>
    followRepository(ctx, { inputs: ['target'], agents: () => true }, async () => {
      const { merges, ...report } = await findConflicts(ctx, {});
      send(report);
    }),
};

/** Does what `compare --batch` does. The outcome, a failure too, goes to the topic `ranking`. */
async function rank(ctx: WebContext, input: z.input<typeof rankInput>): Promise<void> {
  const { batch, check } = parseInput(rankInput, input);
  const { gitDir, agents } = await openProject(ctx);
  const [attempts] = await findBatches(ctx, agents, { batch });
  await ctx.judgements.run(ctx, subjectOf(gitDir, attempts[0].batch), attempts, { check, cache: true });
}

/** Checks one agent's work afresh. The outcome goes to the topic `checks`. */
async function runChecks(ctx: WebContext, input: z.input<typeof checksInput>): Promise<void> {
  const agent = await findAgent(ctx, parseInput(checksInput, input).name);
  await ctx.judgements.run(ctx, agent.id, [agent], { cache: false });
}

export const RESULT_CALLS = { rank, runChecks } satisfies Record<string, Call>;

export const RESULT_TOPICS = { ranking, checks, conflicts };
