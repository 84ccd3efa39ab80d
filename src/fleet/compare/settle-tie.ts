/** Ranks the attempts and gives the verdict, after asking the reviewer if there is one and its answer could matter. */
import type { Place } from '../../base/env.ts';
import { count } from '../../base/text/words.ts';
import type { Agent } from '../../state/record.ts';
import type { CheckResult } from '../checks/result.ts';
import type { Context } from '../context.ts';
import type { Candidate } from '../review/request.ts';
import type { Review } from '../review/review.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { isEligible, type Rankable, type Ranked, rankAttempts, tiedForFirst } from './rank.ts';
import { type Decision, decide } from './verdict.ts';

type Entry = Omit<Rankable, 'checks'> & { agent: Agent; checks: CheckResult[] };

/** `base` is the tree of the target, `branch`. */
type Setting = {
  at: Place;
  base: string;
  branch: string;
  workspace: WorkspaceSettings;
  reusesAnswers: boolean;
};

/** `review` is null if no reviewer was asked. */
export type Standing<T> = { ranked: (T & Ranked)[]; decision: Decision; review: Review | null };

const REJECTED: Decision = { verdict: 'undecided', reason: 'the reviewer finds no attempt right' };

function distinctChanges(tied: readonly Entry[]): Candidate[] {
  const byTree = new Map<string, Candidate>();
  for (const { name, tree, checks, evidence } of tied) {
    if (tree === null) continue;
    const candidate = byTree.get(tree) ?? {
      names: [],
      tree,
      checks: checks.map((check) => check.name),
      evidence,
    };
    candidate.names.push(name);
    byTree.set(tree, candidate);
  }
  return [...byTree.values()];
}

export async function settleTie<T extends Entry>(
  ctx: Context,
  attempts: readonly T[],
  { at, base, branch, workspace, reusesAnswers }: Setting,
): Promise<Standing<T>> {
  const ranked = rankAttempts(attempts);
  const unreviewed = { ranked, decision: decide(ranked, { branch }), review: null };
  const settings = workspace.config.reviewer;
  if (!settings) return unreviewed;

  function ifChosen({ tree }: Candidate, reviewerReason: string) {
    const reranked = rankAttempts(attempts, tree);
    return { ranked: reranked, decision: decide(reranked, { branch, reviewerReason }) };
  }
  const candidates = distinctChanges(tiedForFirst(ranked).filter(isEligible));
  const couldLand = (candidate: Candidate) => ifChosen(candidate, '').decision.verdict !== 'undecided';
  if (candidates.length < 2 || !candidates.some(couldLand)) return unreviewed;

  ctx.progress(`Asking the reviewer about ${count(candidates.length, 'change')} that the tests leave tied`);
  // The import is late so that only a command which asks a reviewer loads the code for models.
  const { reviewTie } = await import('../review/review.ts');
  const tie = { at, base, candidates, agents: attempts.map(({ agent }) => agent) };
  const review = await reviewTie(ctx, tie, { settings, workspace, reusesAnswers });
  const chosen = candidates.find(({ names }) => names[0] === review.choice);
  if (chosen) return { ...ifChosen(chosen, review.reason ?? ''), review };
  // The reviewer's word counts for more than agreement between the attempts, and for less than a test.
  const isOverruled = review.outcome === 'none' && unreviewed.decision.verdict !== 'proven';
  return { ranked, decision: isOverruled ? REJECTED : unreviewed.decision, review };
}
