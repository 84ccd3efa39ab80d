/** Judges a batch: examines each attempt, sets them against each other, ranks them, and gives the verdict. */

import pLimit from 'p-limit';
import { count } from '../../base/text/words.ts';
import { treeOf } from '../../git/refs.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import type { CheckResult } from '../checks/result.ts';
import type { Checker } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import type { Exempt } from '../evidence/cross-examine.ts';
import { type Evidence, gatherEvidence, NO_EVIDENCE } from '../evidence/evidence.ts';
import { overturnsLoneFailure } from '../evidence/lone-failure.ts';
import type { Comparison } from '../evidence/new-tests.ts';
import { squashes } from '../landing/options.ts';
import { reread } from '../recovery/lock-agents.ts';
import type { Review } from '../review/review.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import type { Pinned } from '../work/read-work.ts';
import { type Target, tipOf } from '../work/target-branch.ts';
import { type Examination, examineAttempt, type Facts, type Terms } from './examine.ts';
import { failsLikeTarget } from './faulty-check.ts';
import { failsSet, isEligible, type Ranked, rankAttempts } from './rank.ts';
import { type Standing, settleTie } from './settle-tie.ts';
import type { Verdict } from './verdict.ts';

/** An attempt as `compare --json` shows it. Only the first has a `verdict`, a `reason`, a `review` and `failsLikeTarget`. */
export type Attempt = Facts &
  Ranked & {
    /** The branch that it was judged on top of. */
    into: string;
    evidence: Evidence;
    verdict: Verdict | null;
    /** Completes "NAME is first: ". It is null if no attempt can land. */
    reason: string | null;
    /** What the reviewer said. It is null if none was asked. */
    review: Review | null;
    /** Every attempt fails just as the target does without any, which points at the check and not at the work. */
    failsLikeTarget: boolean;
  };

export type Judged = { agent: Agent; attempt: Attempt; pinned: Pinned | undefined };

export type JudgeOptions = Terms & {
  jobs?: number | undefined;
  /** If false, the reviewer is asked again even if it has answered the same question before. */
  cache?: boolean | undefined;
  /** Judge on top of this commit instead of the target's own. */
  tip?: string | undefined;
  /** Resolves when an agent has finished. Each is then examined at once, while the others are still at work. */
  awaitAgent?: ((agent: Agent) => Promise<void>) | undefined;
};

/** Reading work takes several git processes an agent. The checks have a limit of their own. */
const EXAMINED_AT_ONCE = 24;

type Setting = Comparison & { target: Target };

async function examineAll(ctx: Context, setting: Setting, statuses: AgentStatus[], terms: Terms) {
  const isChecked = setting.checks.length > 0;
  ctx.progress(
    `${isChecked ? 'Checking' : 'Comparing'} ${count(statuses.length, 'attempt')} on top of ${setting.target.branch}`,
  );
  let done = 0;
  return pLimit(EXAMINED_AT_ONCE).map(statuses, async (status) => {
    const examination = await examineAttempt(ctx, setting, status, terms);
    const { name, outcome } = examination.facts;
    if (isChecked) ctx.progress(`${name}: ${outcome} (${++done}/${statuses.length})`);
    return examination;
  });
}

type Entry = Facts & Pick<Examination, 'agent' | 'pinned'> & { evidence: Evidence };

/** Each leader costs a run for every set of tests, so only this many in a row are taken past the cap on runs. */
const MOST_LEADERS = 3;

/**
 * Adds the evidence to each examination. In a large batch the cap on runs leaves some tests unrun. The attempt in the
 * lead then faces those too, and if that costs it the lead, so does the next.
 */
async function weighEvidence(ctx: Context, setting: Setting, examinations: Examination[]): Promise<Entry[]> {
  const examined = examinations.flatMap((each) => each.examined ?? []);
  const exempt: Exempt = { trees: new Set(), sets: new Set() };
  for (;;) {
    const evidence = await gatherEvidence(setting, examined, exempt, (done, total) =>
      ctx.progress(`Running each attempt's tests on the others' code (${done}/${total})`),
    );
    const entries = examinations.map(
      ({ agent, facts, pinned }): Entry => ({
        ...facts,
        evidence: evidence.get(facts.name) ?? NO_EVIDENCE,
        agent,
        pinned,
      }),
    );
    const [leader] = rankAttempts(entries);
    if (!leader?.tree || !isEligible(leader) || exempt.trees.has(leader.tree)) return entries;
    const hasFacedAll = leader.evidence.tests.every(({ result }) => result !== 'not-run');
    if (hasFacedAll || exempt.trees.size === MOST_LEADERS) return entries;
    // Tests that a former leader failed are known to tell attempts apart, so the next round runs one set on them all.
    const former = entries.find(({ tree }) => tree === [...exempt.trees].at(-1));
    const telling = leader.evidence.tests.findIndex(
      ({ result }, set) => result === 'not-run' && former !== undefined && failsSet(former, set),
    );
    if (telling >= 0) exempt.sets.add(telling);
    exempt.trees.add(leader.tree);
  }
}

async function restsOnChance(
  setting: Setting,
  examinations: Examination[],
  entries: Entry[],
): Promise<boolean> {
  const contenders = examinations.flatMap(({ examined }, index) =>
    examined ? { examined, evidence: entries[index]?.evidence ?? NO_EVIDENCE } : [],
  );
  const [first] = rankAttempts(entries);
  const leader = contenders.find(({ examined }) => examined.agent.name === first?.name);
  return leader !== undefined && overturnsLoneFailure(setting, leader, contenders);
}

/** Examines and weighs the attempts, and does so again whenever the leader's proof turns out to be a chance failure. */
async function gatherAll(ctx: Context, setting: Setting, statuses: AgentStatus[], terms: Terms) {
  for (;;) {
    const examinations = await examineAll(ctx, setting, statuses, terms);
    const entries = await weighEvidence(ctx, setting, examinations);
    // This ends, because each round leaves fewer remembered failures.
    if (!(await restsOnChance(setting, examinations, entries))) return { examinations, entries };
    ctx.warn(
      `A check failed on ${setting.target.branch}'s code and then passed, so that failure proves nothing.`,
    );
  }
}

function toJudged(
  examinations: Examination[],
  { ranked, decision, review }: Standing<Entry>,
  branch: string,
): Judged[] {
  const runs = examinations.flatMap(({ facts, examined }): [CheckResult[], CheckResult[]][] =>
    examined ? [[facts.checks, examined.onTarget]] : [],
  );
  const ofFirst = { ...decision, review, failsLikeTarget: failsLikeTarget(runs) };
  const ofOthers = { verdict: null, reason: null, review: null, failsLikeTarget: false };
  return ranked.map(({ agent, pinned, ...attempt }, index) => ({
    agent,
    pinned,
    attempt: { ...attempt, into: branch, ...(index === 0 ? ofFirst : ofOthers) },
  }));
}

/** Judges each attempt as it would land on the target now, and returns them with the best first. */
export function judgeAttempts(
  ctx: Context,
  agents: readonly Agent[],
  target: Target,
  checker: Checker,
  { jobs, cache = true, tip, awaitAgent, ...asked }: JudgeOptions,
): Promise<Judged[]> {
  const terms = { ...asked, squash: squashes(asked.squash, checker) };
  return checker.withProbe(agents, jobs, async (probe) => {
    async function readSetting(): Promise<Setting> {
      const onto = tip ?? (await tipOf(target));
      const tree = await treeOf(target, onto);
      const taskOf = (agent: Agent) => wholePrompt(ctx, agent);
      return { at: target, target, onto, tree, checks: checker.checks, probe, taskOf };
    }
    // This only warms the checker. Everything is read again below, since an agent or the target may move meanwhile.
    async function examineEarly(agent: Agent): Promise<void> {
      await awaitAgent?.(agent);
      for (const status of await readAgentStatuses(ctx, reread(ctx, [agent])))
        await examineAttempt(ctx, await readSetting(), status, terms);
    }
    if (awaitAgent) await Promise.all(agents.map(examineEarly));

    const setting = await readSetting();
    const statuses = await readAgentStatuses(ctx, awaitAgent ? reread(ctx, agents) : agents);
    const { examinations, entries } = await gatherAll(ctx, setting, statuses, terms);
    const standing = await settleTie(ctx, entries, {
      at: target,
      base: setting.tree,
      branch: target.branch,
      workspace: checker.trialSettings,
      reusesAnswers: cache,
    });
    return toJudged(examinations, standing, target.branch);
  });
}
