/** Judges attempts as `compare` does while noting the basis, and finds out later how far the judgement still holds. */
import { whyUnfinished } from '../../agents/outcome.ts';
import { toProblem } from '../../base/error.ts';
import { withoutFullStop } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import { mapAgents } from '../agent/concurrency.ts';
import { openChecker } from '../checks/run-checks.ts';
import type { Batch } from '../compare/choose-batch.ts';
import { type Attempt, judgeAttempts } from '../compare/judge.ts';
import type { Context } from '../context.ts';
import { type Pinned, readWork } from '../work/read-work.ts';
import { resolveTarget, tipAt, tipOf } from '../work/target-branch.ts';
import { type Basis, type Drift, driftBetween } from './basis.ts';
import type { Followed } from './follow-repository.ts';

export type Judgement = {
  at: string;
  /** The command that was run in place of the repository's own checks. */
  check: string | undefined;
  /** The best comes first. `id` is the agent's. */
  attempts: (Attempt & { id: string })[];
  basis: Basis;
};

export type JudgementTerms = { check?: string | undefined; cache?: boolean };

const identify = ({ base, tree }: Pinned) => `${base}..${tree}`;

/** Reads the part of a basis that all the attempts share, with what is needed to judge them on it. */
async function openGround(ctx: Context, agents: Batch, { check, cache }: JudgementTerms) {
  const target = await resolveTarget(ctx, agents[0], undefined);
  const ranksRivals = agents.length > 1;
  const checker = await openChecker(ctx, agents[0], target, { check, reusesResults: cache, ranksRivals });
  const commit = await tipOf(target);
  const { checkTimeout, reviewer } = checker.trialSettings.config;
  const checks = JSON.stringify([checker.version, checkTimeout, reviewer]);
  return {
    target,
    checker,
    shared: { branch: target.branch, commit, checks },
    // Reading an agent that is being killed would put scratch files back into the folder that the kill removes.
    identifyWork: async (agent: Agent) =>
      agent.phase === 'removing'
        ? null
        : readWork(ctx, agent, tipAt(target, commit)).then(identify, () => null),
  };
}

export async function judgeWithBasis(ctx: Context, agents: Batch, terms: JudgementTerms): Promise<Judgement> {
  const { target, checker, shared, identifyWork } = await openGround(ctx, agents, terms);
  const judged = await judgeAttempts(ctx, agents, target, checker, {
    cache: terms.cache,
    tip: shared.commit,
  });
  const attempts = await Promise.all(
    judged.map(async ({ agent, attempt: { name, unfinished }, pinned }) => ({
      id: agent.id,
      name,
      work: pinned ? identify(pinned) : await identifyWork(agent),
      unfinished,
    })),
  );
  return {
    at: new Date().toISOString(),
    check: terms.check,
    attempts: judged.map(({ agent, attempt }) => ({ ...attempt, id: agent.id })),
    basis: { ...shared, attempts },
  };
}

/**
 * Returns a function that says how a judgement stands to the agents as they are now. It reads an agent's work again
 * only when the feed or the target says that it may differ.
 */
export function createDriftReader(ctx: Context) {
  const works = new Map<string, { key: string; work: string }>();

  async function readBasis(agents: Batch, followed: readonly Followed[], check: string | undefined) {
    const { shared, identifyWork } = await openGround(ctx, agents, { check });
    const attempts = await mapAgents(agents, async (agent) => {
      const { id, name } = agent;
      const seen = followed.find((each) => each.agent.id === id);
      const key = `${shared.branch} ${shared.commit} ${seen?.workVersion}`;
      const known = works.get(id);
      const work = known?.key === key ? known.work : await identifyWork(agent);
      if (work !== null) works.set(id, { key, work });
      return { id, name, work, unfinished: (seen && whyUnfinished(seen)) ?? null };
    });
    return { ...shared, attempts };
  }

  return async ({ basis, check }: Judgement, followed: readonly Followed[]): Promise<Drift> => {
    const [first, ...rest] = followed.map(({ agent }) => agent);
    if (!first) return driftBetween(basis, { ...basis, attempts: [] });
    try {
      return driftBetween(basis, await readBasis([first, ...rest], followed, check));
    } catch (error) {
      // A result that can't be shown to hold doesn't.
      return { changes: [withoutFullStop(toProblem(error).message)], unaffected: [] };
    }
  };
}
