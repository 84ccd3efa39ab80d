/**
 * Landing. The rebase happens in memory, so no checkout is ever mid-rebase, and the target only moves by a
 * fast-forward from the commit that was examined.
 */

import { MusterError } from '../../base/error.ts';
import { confirmLock } from '../../base/lock.ts';
import { listed } from '../../base/words.ts';
import { writeCommit, writeInternalCommit } from '../../git/commits.ts';
import { type DiffSize, listChanges, sizeOf } from '../../git/diff.ts';
import { type LogEntry, readLog } from '../../git/log.ts';
import { isAncestor, treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { signingFor, vetMessage } from '../../worktree/commit.ts';
import { filesInTheWay, resetBranch } from '../../worktree/move-branch.ts';
import { ownCommits, planRebase, writeRebase } from '../../worktree/replay.ts';
import { surveyWorktree } from '../../worktree/survey.ts';
import { metadataFile } from '../agent/locations.ts';
import { CheckError } from '../checks/failure-message.ts';
import type { Checker, CheckResult } from '../checks/run-checks.ts';
import { findTampering } from '../checks/tampering/find.ts';
import type { Context } from '../context.ts';
import type { Journal } from '../journal/journal.ts';
import { agentLock } from '../status/read-status.ts';
import { explainShortfall, hasDoneNoWork, refuseEntangled } from '../work/explain-lineage.ts';
import type { Pinned } from '../work/read-work.ts';
import { readWork, type Work } from '../work/read-work.ts';
import { vetStrays } from '../work/stray-work.ts';
import { type Target, tipAt, tipOf } from '../work/target-branch.ts';
import { forecast, refuseCopies, refuseUnfinished } from './can-land.ts';
import { adoptCommit, commitElsewhere, commitPending, defaultMessage } from './commit-pending.ts';
import { runMissedHooks } from './missed-hooks.ts';
import { afterLanding, moveTarget } from './move-target.ts';
import { refuseFaultyHistory, vetSteps, withoutSetupSteps } from './refuse-content.ts';
import { vetWork } from './warn-left-behind.ts';

export type LandOptions = {
  message?: string | undefined;
  squash: boolean;
  dryRun: boolean;
  /** Paths that may land whatever they hold. */
  include?: readonly string[] | undefined;
  journal: Journal;
  checker: Checker;
  /** Land the work as it was when it was judged, whatever the agent has done since. */
  pinned?: Pinned | undefined;
  /** A person approved `pinned`, so not even a hook may add to it. */
  isApproved?: boolean | undefined;
  /** Carries a dry run from one landing to the next: `tip` is where those so far would have left the target. */
  rehearsal?: { tip?: string } | undefined;
};

export type Landed = DiffSize & {
  name: string;
  into: string;
  outcome: 'landed' | 'nothing' | 'dry-run';
  before: string;
  after: string;
  commits: LogEntry[];
  files: string[];
  checks: CheckResult[];
  /** With `nothing`: why the target may still lack some of the agent's earlier work. Absent if it has it all. */
  note?: string | undefined;
  /** With `nothing`: whether that is because the agent has never had any work. */
  empty?: boolean | undefined;
};

/** How often to start over when the user commits to the target in the middle of a checkpoint. */
const ATTEMPTS = 3;

/**
 * Puts the agent on the commit that landed, as a rebase would, unless that could disturb something. Staying
 * is safe too: its recorded base then marks what has landed.
 */
async function follow(
  agent: Agent,
  { files, base, fromSetup }: Work,
  head: string,
  onto: string,
  landed: string,
): Promise<boolean> {
  if (head === landed) return true;
  // A base that the target lacks has changes that the agent would lose from its files.
  if (!files || agent.keeps_branch || !(await isAncestor(files.worktree, base, onto))) return false;
  const { worktree } = files;
  const survey = await surveyWorktree(worktree);
  const isFromSetup = new Set(fromSetup);
  const hasNewWork = [...survey.changed, ...survey.untracked].some((file) => !isFromSetup.has(file));
  if (survey.head !== head || survey.branch !== agent.branch_name || hasNewWork) return false;
  if ((await filesInTheWay(worktree, head, landed)).length > 0) return false;
  return resetBranch(worktree, { branch: agent.branch_name, from: head, to: landed });
}

/** A pass means less when the work changes what judged it. */
async function warnOfTampering(
  ctx: Context,
  { name }: Agent,
  target: Target,
  trees: [string, string],
  { checks }: Checker,
): Promise<void> {
  if (checks.length === 0) return;
  const commands = checks.map(({ command }) => command);
  const { flags } = await findTampering(target, trees, await listChanges(target, trees), commands);
  if (flags.length > 0) ctx.warn(`${name} passes, but ${listed(flags, 3)}. Review that.`);
}

/** The caller holds the landing lock and the agent's. */
export async function land(
  ctx: Context,
  agent: Agent,
  target: Target,
  options: LandOptions,
): Promise<Landed> {
  const { branch } = target;
  if (branch === agent.branch_name) {
    throw new MusterError('usage', `${branch} is ${agent.name}'s own branch.`, {
      hint: 'name another with --into BRANCH',
    });
  }
  let checks: CheckResult[] = [];
  let checked: string | undefined;
  async function check(tree: string, onto: string): Promise<void> {
    if (options.checker.checks.length > 0 && !options.pinned)
      ctx.progress(`Checking ${agent.name}'s work on top of ${branch}`);
    [checks, checked] = [await options.checker.run(agent, tree, onto), tree];
    if (checks.some(({ passed }) => !passed)) throw new CheckError(agent.name, branch, checks);
  }
  const report = async (outcome: Landed['outcome'], before: string, to: string): Promise<Landed> => {
    const changes = await listChanges(target, [before, to]);
    const [after, commits] = outcome === 'landed' ? [to, await readLog(target, before, to)] : [before, []];
    return {
      name: agent.name,
      into: branch,
      outcome,
      before,
      after,
      commits,
      files: changes.map(({ path }) => path),
      ...sizeOf(changes),
      checks,
    };
  };

  const reportNothing = async (work: Work, onto: string): Promise<Landed> => ({
    ...(await report('nothing', onto, onto)),
    note: await explainShortfall(ctx, agent, work, onto),
    empty: await hasDoneNoWork(ctx, agent, work),
  });

  let onto = options.rehearsal?.tip ?? (await tipOf(target));
  const { pinned, include = [] } = options;
  const current = await readWork(ctx, agent, tipAt(target, onto), include);
  const hasMovedOn = pinned !== undefined && (pinned.tree !== current.tree || pinned.head !== current.head);
  const work: Work = hasMovedOn
    ? {
        repository: current.repository,
        base: pinned.base,
        head: pinned.head,
        lineage: pinned.lineage,
        tree: pinned.tree,
        unfinished: pinned.unfinished,
        fromSetup: pinned.fromSetup,
      }
    : current;
  refuseUnfinished(agent, work);
  refuseEntangled(agent, work, branch);
  const expected = await forecast(ctx, agent, target, onto, work.base, work.tree, include);
  await vetWork(ctx, agent, { ...current, ...work });
  const hasWork = expected !== (await treeOf(target, onto));
  await vetStrays(ctx, agent, current, onto, hasWork);
  if (!hasWork) return reportNothing(work, onto);
  if (work.lineage.edited && work.lineage.edited.branch !== branch)
    ctx.warn(`${await explainShortfall(ctx, agent, work, onto)} ${branch} gets only the newer work.`);
  if (!options.squash) await refuseFaultyHistory(target, agent, work, onto, include);
  await check(expected, onto);
  if (!pinned) await warnOfTampering(ctx, agent, target, [onto, expected], options.checker);
  if (options.rehearsal)
    options.rehearsal.tip = await writeInternalCommit(target, {
      tree: expected,
      parents: [onto],
      message: 'Dry run',
    });
  if (options.dryRun) return report('dry-run', onto, expected);

  await runMissedHooks(ctx, agent, options.checker.recipe, work, {
    keepsMessages: !options.squash,
    undone: 'landed',
  });
  const message = options.message ?? defaultMessage(agent);
  const signing = await signingFor(target, ctx.attended);
  // A check takes time, in which the agent may write more. That has not been checked.
  const isChecked = options.checker.checks.length > 0 || options.isApproved === true;
  const isStale =
    hasMovedOn ||
    (isChecked && (await readWork(ctx, agent, tipAt(target, onto), include)).tree !== work.tree);
  if (isStale)
    ctx.warn(
      `What ${agent.name} has done since the ${options.isApproved ? 'request' : 'check'} stays in its worktree.`,
    );
  const isElsewhere = isStale || !work.files;
  const head = isElsewhere
    ? await commitElsewhere(ctx, agent, options.checker.recipe, work, message, signing)
    : await commitPending(work, message, signing);
  if (options.isApproved && (await treeOf(target, head)) !== work.tree) {
    throw new MusterError(
      'failed',
      `A commit hook or ${agent.name} changed the approved work as it was committed. Nothing was landed.`,
      { hint: 'land it again, to show the work as it is now' },
    );
  }
  const isAgents =
    !isElsewhere || head === work.head || (await adoptCommit(ctx, agent, current, work.head, head));

  /** The agent's commits as they would land one by one. Undefined if they have to land as one. */
  async function planSteps(tree: string) {
    const commits = await ownCommits(target, { base: work.base, work: head }, onto, work.lineage.buried);
    const planned = await planRebase(target, commits, onto, tree);
    const steps = planned && (await withoutSetupSteps(target, planned, onto, work.fromSetup));
    if (steps?.at(-1)?.tree !== tree) {
      ctx.warn(`${agent.name}'s commits don't apply to ${branch} one by one, so they land as one.`);
      return undefined;
    }
    for (const step of steps) await refuseCopies(agent, target, onto, step.tree);
    const marked = await vetSteps(target, agent, steps, onto, include);
    if (marked.length === 0) return steps;
    ctx.warn(
      `An earlier commit of ${agent.name}'s has conflict markers in ${listed(marked)}, so its commits land as one.`,
    );
    return undefined;
  }

  async function buildCommits(tree: string): Promise<string> {
    const steps = options.squash ? undefined : await planSteps(tree);
    if (steps) return writeRebase(target, steps, onto, signing);
    const vetted = await vetMessage(work.files?.worktree ?? target, metadataFile(ctx, agent, 'git'), message);
    return writeCommit(target, { tree, parents: [onto], message: vetted }, signing);
  }

  for (let attempt = 1; attempt <= ATTEMPTS; attempt++, onto = await tipOf(target)) {
    // Again, because a hook or the agent may have changed files before the commit was made.
    const tree = await forecast(ctx, agent, target, onto, work.base, head, include);
    if (tree === (await treeOf(target, onto))) return reportNothing(work, onto);
    if (tree !== checked) await check(tree, onto);
    const commit = await buildCommits(tree);
    ctx.signal.throwIfAborted();

    // The report comes first, so that nothing which it needs can fail once the branch has moved.
    const landed = await report('landed', onto, commit);
    const landing = { branch, before: onto, commit, head: isAgents ? head : work.head };
    confirmLock(agentLock(ctx, agent.id));
    if (!(await moveTarget(ctx, agent, target, options.journal, landing))) continue;
    await afterLanding(ctx, agent, async () => {
      if (!isStale && (await follow(agent, work, head, onto, commit)))
        await patchAgents(ctx.paths, [agent], { base_commit: commit });
    });
    return landed;
  }
  throw new MusterError('failed', `${branch} kept moving during the checkpoint. Nothing was landed.`, {
    hint: 'try again',
  });
}
