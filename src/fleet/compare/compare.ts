/**
 * This folder judges several attempts at one task. `compare` checks each as it would land and ranks them, and `pick`
 * goes on to land the best.
 */
import * as z from 'zod';
import { whyUnfinished } from '../../agents/outcome.ts';
import type { Status } from '../../agents/status.ts';
import { MusterError, type Problem, toError, toProblem } from '../../base/error.ts';
import { count } from '../../base/words.ts';
import { type DiffSize, listChanges, sizeOf } from '../../git/diff.ts';
import type { Agent } from '../../state/record.ts';
import { combine } from '../../worktree/replay.ts';
import { readUsage } from '../agent/adapter-records.ts';
import { agentLimit, mapStatuses } from '../agent/concurrency.ts';
import { findAgents, meansAll } from '../agent/find.ts';
import { type Checker, type CheckResult, checkInput, openChecker } from '../checks/run-checks.ts';
import { findTampering } from '../checks/tampering/find.ts';
import { type Context, parallelism } from '../context.ts';
import { names, parseInput } from '../input.ts';
import { refuseCopies, refuseUnfinished } from '../landing/can-land.ts';
import { includeInput, refuseFaults, refuseFaultyHistory } from '../landing/refuse-content.ts';
import { openProject } from '../project.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { refuseEntangled } from '../work/explain-lineage.ts';
import { type Pinned, readWork, type Work } from '../work/read-work.ts';
import { refuseStrays } from '../work/stray-work.ts';
import { resolveTarget, type Target, tipAt, tipOf } from '../work/target-branch.ts';
import { latestBatch } from './batch-winner.ts';
import { type Outcome, type Ranked, rankAttempts } from './rank.ts';

export const compareOptions = {
  ...checkInput,
  include: includeInput,
  into: z.string().optional(),
  jobs: z.int().min(1).optional(),
};
export const compareInput = z.object({ names, ...compareOptions });

export type Attempt = DiffSize &
  Ranked & {
    name: string;
    program: string;
    status: Status;
    outcome: Outcome;
    /** Why its work may be incomplete, as words to follow its name. It is null if the agent finished. */
    unfinished: string | null;
    /** Whether every check passed. It is null when there is no check to pass. */
    passed: boolean | null;
    checks: CheckResult[];
    conflicts: string[];
    flags: string[];
    size: number;
    files: number;
    /** The tree that the target would have, which is the tree that was checked. */
    tree: string | null;
    /** The time from the agent's start to its last output. */
    workedMs: number | null;
    costUsd: number | null;
    problem?: Problem;
  };

export type Judged = { agent: Agent; attempt: Attempt; pinned: Pinned | undefined };

type Unranked = Omit<Attempt, keyof Ranked>;

/** How the work would be landed. */
type Terms = { include?: readonly string[] | undefined; squash?: boolean | undefined };

async function judgeWork(
  agent: Agent,
  work: Work,
  onto: string,
  checker: Checker,
  { include = [], squash }: Terms,
): Promise<Partial<Unranked>> {
  const { repository, base } = work;
  const { tree, conflicts } = await combine(repository, { base, work: work.tree }, onto);
  const trees: [string, string] = conflicts.length > 0 ? [base, work.tree] : [onto, tree];
  const changes = await listChanges(repository, trees);
  if (changes.length === 0 && !work.unfinished) return { outcome: 'empty', tree };
  const { flags, newTests } = await findTampering(
    repository,
    trees,
    changes,
    checker.checks.map(({ command }) => command),
  );
  // A binary file or a bare rename has no lines, and is still a change.
  const size = changes.reduce(
    (sum, file) => sum + (newTests.has(file) ? 0 : Math.max(1, file.added + file.removed)),
    0,
  );
  const measured = { ...sizeOf(changes), files: changes.length, size, flags };
  try {
    refuseUnfinished(agent, work);
    if (conflicts.length > 0) return { ...measured, outcome: 'conflict', conflicts };
    await refuseCopies(agent, repository, onto, tree);
    await refuseFaults(repository, agent, [onto, tree], include);
    if (!squash) await refuseFaultyHistory(repository, agent, work, onto, include);
  } catch (error) {
    if (!(error instanceof MusterError) || error.kind === 'interrupted') throw error;
    // An attempt that would be refused is not checked, and still shows its size.
    return { ...measured, outcome: 'error', problem: toProblem(error) };
  }
  if (checker.checks.length === 0) return { ...measured, tree, outcome: 'unchecked', passed: null };
  const checks = await checker.run(agent, tree, onto);
  const passed = checks.every((result) => result.passed);
  return { ...measured, tree, checks, passed, outcome: passed ? 'passed' : 'failed' };
}

/** Describes an attempt from the agent's status alone. Its outcome stays `error` unless its work can be judged. */
async function unjudged(ctx: Context, agentStatus: AgentStatus): Promise<Unranked> {
  const { agent, status, pane, startedAt, silence } = agentStatus;
  return {
    name: agent.name,
    program: agent.model,
    status,
    outcome: 'error',
    passed: false,
    checks: [],
    conflicts: [],
    flags: [],
    added: 0,
    removed: 0,
    size: 0,
    files: 0,
    tree: null,
    unfinished: whyUnfinished(agentStatus) ?? null,
    workedMs: pane && startedAt ? Math.max(0, Math.round(pane.activeAt - startedAt)) : null,
    costUsd: silence ? null : ((await readUsage(ctx, agent))?.costUsd ?? null),
  };
}

/** Checks each attempt as it would land on the target now, or on `tip`, and returns them with the best first. */
export async function judgeAttempts(
  ctx: Context,
  agents: readonly Agent[],
  target: Target,
  checker: Checker,
  { jobs, tip, ...terms }: Terms & { jobs?: number | undefined; tip?: string | undefined },
): Promise<Judged[]> {
  const onto = tip ?? (await tipOf(target));
  let done = 0;
  ctx.progress(
    `${checker.checks.length > 0 ? 'Checking' : 'Comparing'} ${count(agents.length, 'attempt')} on top of ${target.branch}`,
  );
  async function judge(agentStatus: AgentStatus) {
    const judged = {
      ...(await unjudged(ctx, agentStatus)),
      agent: agentStatus.agent,
      pinned: undefined as Pinned | undefined,
    };
    try {
      if (agentStatus.silence) throw toError(agentStatus.silence);
      const work = await readWork(ctx, agentStatus.agent, tipAt(target, onto), terms.include);
      refuseEntangled(agentStatus.agent, work, target.branch);
      const verdict = await judgeWork(agentStatus.agent, work, onto, checker, terms);
      await refuseStrays(ctx, agentStatus.agent, work, onto, verdict.outcome !== 'empty');
      Object.assign(judged, { pinned: work }, verdict);
    } catch (error) {
      ctx.signal.throwIfAborted();
      judged.problem = toProblem(error);
    }
    if (checker.checks.length > 0)
      ctx.progress(`${judged.name}: ${judged.outcome} (${++done}/${agents.length})`);
    return judged;
  }
  const limit = agentLimit(Math.min(4, parallelism()), jobs);
  const judged = await mapStatuses(await readAgentStatuses(ctx, agents), judge, limit);
  return rankAttempts(judged).map(({ agent, pinned, ...attempt }) => ({
    agent,
    pinned,
    attempt,
  }));
}

/** Returns the agents as a list that is known not to be empty, and throws if it is. */
export function someOf(agents: Agent[]): [Agent, ...Agent[]] {
  const [first, ...rest] = agents;
  if (!first)
    throw new MusterError('failed', 'There are no agents here.', {
      hint: 'start some with: muster prompt --agents=claude:2 TEXT',
    });
  return [first, ...rest];
}

export async function compare(ctx: Context, input: z.input<typeof compareInput>): Promise<Attempt[]> {
  const options = parseInput(compareInput, input);
  const everyone = meansAll(options.names) ? (await openProject(ctx)).agents : undefined;
  const agents = someOf(
    everyone
      ? options.names.length > 0
        ? everyone
        : latestBatch(everyone)
      : await findAgents(ctx, options.names),
  );
  const target = await resolveTarget(ctx, agents[0], options.into);
  const checker = await openChecker(ctx, agents[0], target, { ...options, reusesResults: options.cache });
  return (await judgeAttempts(ctx, agents, target, checker, options)).map(({ attempt }) => attempt);
}
