/**
 * This folder asks a reviewer, a model or a command, to choose among attempts that the tests leave tied. It is asked
 * twice, with the attempts in opposite orders, and only an answer that it gives both times counts.
 */

import type { Place } from '../../base/env.ts';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import type { AdviserSettings } from '../../config/adviser.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { type Adviser, openAdviser, type Role, readPatchForAdviser } from '../adviser/adviser.ts';
import type { Context } from '../context.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { anonymiser } from './anonymise.ts';
import { type Answer, readAnswer } from './answer.ts';
import { type Candidate, compileDossier, inBothOrders, LETTERS, type Request } from './request.ts';
import { storedAnswer } from './stored-answers.ts';

export type Review = {
  /** `none` is the answer that no attempt is right. `split` is a different answer in each order. */
  outcome: 'chosen' | 'none' | 'split' | 'failed';
  /** The name of the attempt that it chose. */
  choice: string | null;
  /** Its reason for the choice or for `none`, or what the two answers of a split were. */
  reason: string | null;
  /** The attempts that it was shown. */
  shown: string[];
  /** Whether a diff or the task was cut, or a tied attempt left out, to save room. */
  partial: boolean;
  /** What both answers cost when they were given. It is null if that is unknown. */
  costUsd: number | null;
  /** Whether both answers are from an earlier command, so that this one spent nothing. */
  cached: boolean;
  problem: Problem | null;
};

export type Tie = {
  at: Place;
  /** The target's tree, which the diffs start from. */
  base: string;
  /** The distinct changes, with the likeliest first. */
  candidates: Candidate[];
  /** Every agent that is being judged, tied or not. */
  agents: readonly Agent[];
};

export type ReviewOptions = {
  settings: AdviserSettings;
  workspace: WorkspaceSettings;
  reusesAnswers: boolean;
};

/** What came of asking in one order. It has either an answer or a problem. */
type Round = {
  request: Request;
  costUsd: number | null;
  cached: boolean;
  answer?: Answer;
  problem?: Problem;
};

type Finding = Pick<Review, 'outcome'> & Partial<Pick<Review, 'choice' | 'reason' | 'problem'>>;

const BLANK = {
  choice: null,
  reason: null,
  shown: [],
  partial: false,
  costUsd: null,
  cached: false,
  problem: null,
};

const REVIEWER: Role = {
  key: 'reviewer',
  title: 'Reviewer',
  system: 'You are a careful, impartial reviewer of code.',
  timeoutMs: 5 * 60_000,
};

/** The reviewer can open no file, so it gets more context than usual. */
const readPatch = ({ at, base }: Tie, tree: string) => readPatchForAdviser(at, base, tree, 10);

async function askOnce(
  ctx: Context,
  reviewer: Adviser,
  request: Request,
  options: ReviewOptions,
): Promise<Round> {
  // The trees are part of the key, because two different changes may look the same once they are cut.
  const trees = [...request.lettered.values()].map(({ tree }) => tree);
  const stored = storedAnswer(ctx, options.workspace.git_dir, [reviewer.identity, request.text, trees]);
  const earlier = options.reusesAnswers ? stored.recall() : undefined;
  if (earlier) return { request, answer: earlier.answer, costUsd: earlier.costUsd, cached: true };

  let costUsd: number | null = null;
  try {
    stored.forget();
    const reply = await reviewer.ask(request.text);
    costUsd = reply.costUsd;
    if (reply.fault) throw new MusterError('failed', reply.fault, { output: reply.text.slice(-300) });
    const answer = readAnswer(reply.text, [...request.lettered.keys()].sort(), request.text);
    stored.keep({ answer, costUsd });
    return { request, answer, costUsd, cached: false };
  } catch (error) {
    return { request, problem: toProblem(error), costUsd, cached: false };
  }
}

const nameFor = ({ lettered }: Request, letter: string | null | undefined) =>
  lettered.get(letter ?? '')?.names[0];

/** Gives a round's reason with names in place of "Attempt B". A letter that stands alone is explained at the end. */
function reasonIn({ request, answer }: Round): string {
  if (!answer?.reason) return 'it gave no reason';
  const reason = answer.reason.replace(
    /\b[Aa]ttempt ([A-Z])\b/g,
    (found, letter) => nameFor(request, letter) ?? found,
  );
  const legend = [...request.lettered.keys()]
    .filter((letter) => new RegExp(`\\b${letter}\\b`).test(reason))
    .map((letter) => `${letter} is ${nameFor(request, letter)}`);
  return legend.length > 0 ? `${reason} (${legend.join(', ')})` : reason;
}

function conclude(forward: Round, backward: Round): Finding {
  const problem = forward.problem ?? backward.problem;
  if (problem) return { outcome: 'failed', problem };
  const first = nameFor(forward.request, forward.answer?.choice);
  const second = nameFor(backward.request, backward.answer?.choice);
  if (first !== second)
    return {
      outcome: 'split',
      reason: `it chose ${first ?? 'none'} in one order and ${second ?? 'none'} in the other`,
    };
  return {
    outcome: first === undefined ? 'none' : 'chosen',
    choice: first ?? null,
    reason: reasonIn(forward),
  };
}

async function askInBothOrders(ctx: Context, tie: Tie, options: ReviewOptions): Promise<Review> {
  const reviewer = await openAdviser(ctx, REVIEWER, options.settings, options.workspace);
  const shown = tie.candidates.slice(0, LETTERS.length);
  // The order of the trees' ids says nothing of rank or author, and is the same for the next command.
  const exhibits = await Promise.all(
    shown
      .toSorted((a, b) => (a.tree < b.tree ? -1 : 1))
      .map(async (candidate) => ({ ...candidate, patch: await readPatch(tie, candidate.tree) })),
  );
  const task = [...new Set(tie.agents.map((agent) => wholePrompt(ctx, agent)))].sort().join('\n\n');
  const patches = exhibits.map(({ patch }) => patch);
  const dossier = compileDossier(task, exhibits, anonymiser(tie.agents, patches), reviewer.room);
  const requests = inBothOrders(dossier);
  const [forward, backward] = await Promise.all([
    askOnce(ctx, reviewer, requests[0], options),
    askOnce(ctx, reviewer, requests[1], options),
  ]);
  return {
    ...BLANK,
    ...conclude(forward, backward),
    shown: shown.flatMap(({ names }) => names),
    partial: dossier.isCut || shown.length < tie.candidates.length,
    costUsd:
      forward.costUsd === null || backward.costUsd === null ? null : forward.costUsd + backward.costUsd,
    cached: forward.cached && backward.cached,
  };
}

/** Throws only if the command is interrupted. Any other failure is given as the review's `problem`. */
export async function reviewTie(ctx: Context, tie: Tie, options: ReviewOptions): Promise<Review> {
  const review = await askInBothOrders(ctx, tie, options).catch(
    (error): Review => ({ ...BLANK, outcome: 'failed', problem: toProblem(error) }),
  );
  ctx.signal.throwIfAborted();
  return review;
}
