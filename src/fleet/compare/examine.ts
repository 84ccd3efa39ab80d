/** Judges one attempt by itself: whether it could land, whether it passes, its flags, and which of its tests tell. */
import { whyUnfinished } from '../../agents/outcome.ts';
import type { Status } from '../../agents/status.ts';
import { MusterError, type Problem, toError, toProblem } from '../../base/error.ts';
import { type DiffSize, listChanges, sizeOf } from '../../git/diff.ts';
import type { Agent } from '../../state/record.ts';
import { combine } from '../../worktree/replay.ts';
import { readUsage } from '../agent/adapter-records.ts';
import type { CheckResult } from '../checks/result.ts';
import type { Context } from '../context.ts';
import { sizeWithoutTests } from '../evidence/change-kind.ts';
import type { Examined } from '../evidence/evidence.ts';
import { findFlags } from '../evidence/flags.ts';
import { type Comparison, findTestSets } from '../evidence/new-tests.ts';
import { type SplitWork, splitWork } from '../evidence/split-work.ts';
import { refuseCopies, refuseUnfinished } from '../landing/can-land.ts';
import { refuseFaults, refuseFaultyHistory } from '../landing/refuse-content.ts';
import { readLastMessages } from '../session/last-message.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { refuseEntangled } from '../work/explain-lineage.ts';
import { type Pinned, readWork, type Work } from '../work/read-work.ts';
import { refuseStrays } from '../work/stray-work.ts';
import { type Target, tipAt } from '../work/target-branch.ts';
import type { Rankable } from './rank.ts';

/** All that is known of an attempt before it is set beside the others. */
export type Facts = DiffSize &
  Omit<Rankable, 'evidence' | 'checks'> & {
    program: string;
    status: Status;
    /** Whether every check passed. It is null when there is no check to pass. */
    passed: boolean | null;
    checks: CheckResult[];
    conflicts: string[];
    files: number;
    /** The time from the agent's start to its last output. */
    workedMs: number | null;
    costUsd: number | null;
    /** The last thing that the agent said. It is shown to the user, and plays no part in the ranking. */
    lastMessage: string | null;
    problem?: Problem;
  };

/** `examined` is present for an attempt that could be checked, and `pinned` for one whose work could be read. */
export type Examination = { agent: Agent; facts: Facts; pinned?: Pinned; examined?: Examined };

/** How the work would be landed. With `isNamed`, the user has chosen it, so no evidence for it is needed. */
export type Terms = {
  include?: readonly string[] | undefined;
  squash?: boolean | undefined;
  isNamed?: boolean | undefined;
};

type Findings = { facts: Partial<Facts>; examined?: Examined };

/** Describes an attempt from the agent's status alone. Its outcome stays `error` unless its work can be judged. */
async function factsFromStatus(ctx: Context, agentStatus: AgentStatus): Promise<Facts> {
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
    lastMessage: (await readLastMessages(ctx, [agentStatus]))[0] ?? null,
  };
}

/** Gives the problem for which a landing would refuse the work, other than a conflict. */
async function findRefusal(agent: Agent, work: Work, trees: [string, string] | undefined, terms: Terms) {
  const { include = [], squash } = terms;
  try {
    refuseUnfinished(agent, work);
    if (!trees) return undefined;
    await refuseCopies(agent, work.repository, ...trees);
    await refuseFaults(work.repository, agent, trees, include);
    if (!squash) await refuseFaultyHistory(work.repository, agent, work, trees[0], include);
    return undefined;
  } catch (error) {
    if (!(error instanceof MusterError) || error.kind === 'interrupted') throw error;
    return toProblem(error);
  }
}

async function runAttempt(comparison: Comparison, status: AgentStatus, work: SplitWork, terms: Terms) {
  const { at, onto, probe } = comparison;
  const { agent } = status;
  const checks = await probe(agent, work.tree, onto);
  const passed = checks.every((result) => result.passed);
  const isChecked = checks.length > 0;
  const run = passed && isChecked ? (tree: string) => probe(agent, tree, onto) : undefined;
  const needsEvidence = isChecked && !terms.isNamed;
  const [flags, onTarget, sets] = await Promise.all([
    findFlags(at, work, { onto, checks: comparison.checks, run }),
    needsEvidence ? probe(agent, comparison.tree, onto) : [],
    needsEvidence ? findTestSets(comparison, agent, work) : [],
  ]);
  const outcome = passed ? 'passed' : 'failed';
  const isFinished = status.outcome === 'finished';
  return {
    facts: {
      tree: work.tree,
      checks,
      flags,
      outcome: isChecked ? outcome : 'unchecked',
      passed: isChecked ? passed : null,
    },
    examined: { agent, work, passed, isFlagged: flags.length > 0, isFinished, sets, onTarget },
  } satisfies Findings;
}

async function examineWork(
  comparison: Comparison,
  status: AgentStatus,
  work: Work,
  terms: Terms,
): Promise<Findings> {
  const { at, onto } = comparison;
  const { tree, conflicts } = await combine(at, { base: work.base, work: work.tree }, onto);
  const hasConflicts = conflicts.length > 0;
  const trees: [string, string] = hasConflicts ? [work.base, work.tree] : [onto, tree];
  const changes = await listChanges(at, trees);
  if (changes.length === 0 && !work.unfinished) return { facts: { outcome: 'empty', tree } };

  const split = await splitWork(at, trees);
  const measured = { ...sizeOf(changes), files: changes.length, size: sizeWithoutTests(split) };
  const problem = await findRefusal(status.agent, work, hasConflicts ? undefined : trees, terms);
  if (problem) return { facts: { ...measured, outcome: 'error', problem } };
  if (hasConflicts) return { facts: { ...measured, outcome: 'conflict', conflicts } };
  const { facts, examined } = await runAttempt(comparison, status, split, terms);
  return { facts: { ...measured, ...facts }, examined };
}

/** Never throws for a fault of this attempt alone: that is given as its `problem`. */
export async function examineAttempt(
  ctx: Context,
  comparison: Comparison & { target: Target },
  status: AgentStatus,
  terms: Terms,
): Promise<Examination> {
  const { agent, silence } = status;
  const { target, onto } = comparison;
  const facts = await factsFromStatus(ctx, status);
  try {
    if (silence) throw toError(silence);
    const work = await readWork(ctx, agent, tipAt(target, onto), terms.include);
    refuseEntangled(agent, work, target.branch);
    const found = await examineWork(comparison, status, work, terms);
    await refuseStrays(ctx, agent, work, onto, found.facts.outcome !== 'empty');
    return { agent, facts: { ...facts, ...found.facts }, pinned: work, examined: found.examined };
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { agent, facts: { ...facts, problem: toProblem(error) } };
  }
}
