/** Says why no attempt was landed, and what would change that. */
import { type Problem, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { CheckError, configAdvice, failuresOfWork } from '../checks/failure-message.ts';
import { ConflictError } from '../landing/can-land.ts';
import type { Attempt, Judged } from './judge.ts';
import { canLand, isEligible } from './rank.ts';

/** What to do when no attempt passes. */
function adviceOnFailure({ name, checks, failsLikeTarget }: Attempt, retryCommand: string): string {
  if (failsLikeTarget)
    return (
      configAdvice(checks) ??
      `checks run in a fresh worktree, so install what they need with setup: in muster.yaml. See the output: muster compare --logs ${name}`
    );
  if (failuresOfWork(checks).length === 0) return configAdvice(checks) ?? 'see: muster ls';
  return `see why: muster compare --logs ${name}; or let them fix it: ${retryCommand} --retry 1`;
}

/** The ways to settle a verdict of `undecided`, for a first attempt that could land. */
function adviceOnDoubt(attempts: readonly Attempt[], command: string): string {
  const landable = attempts.filter(canLand);
  const [first] = landable;
  const isWorking = ({ status }: Attempt) => status === 'running' || status === 'starting';
  const canBeAsked = (attempt: Attempt) =>
    attempt.outcome === 'passed' && attempt.unfinished === null && !attempt.evidence.proves;
  const names = listed(
    landable.map(({ name }) => name),
    6,
    'or',
  );
  return [
    ...(attempts.some(isWorking) ? ['wait for them all: muster pick --wait'] : []),
    ...(landable.some(canBeAsked)
      ? [`ask each for a test that fails without its change: ${command} --retry 1`]
      : []),
    landable.length > 1
      ? `choose ${names} yourself: muster pick NAME`
      : `land it as it is: muster pick ${names}`,
    ...(first && isEligible(first) ? [`take the first: ${command} --best-guess`] : []),
  ].join('; or ');
}

/** The next step after a verdict of `undecided`. `command` is the command line to build on, such as "muster pick". */
export function adviceOnVerdict(attempts: readonly Attempt[], command: string): string | undefined {
  const [first] = attempts;
  if (first?.verdict !== 'undecided') return undefined;
  if (canLand(first)) return adviceOnDoubt(attempts, command);
  return first.outcome === 'failed' ? adviceOnFailure(first, command) : undefined;
}

/** For an attempt that the user named. */
export function whyNotLanded({ agent, attempt }: Judged, branch: string): Problem {
  const { name, outcome, conflicts, checks, problem } = attempt;
  if (outcome === 'failed') return toProblem(new CheckError(name, branch, checks));
  if (outcome === 'conflict') return toProblem(ConflictError.with(agent, branch, conflicts));
  return (
    problem ?? { kind: 'check', message: `${name} has no change to land, so nothing was landed or killed.` }
  );
}

/** `command` is the command line that the hints build on, such as "muster pick". */
export function whyNoWinner(
  [best, ...rest]: [Judged, ...Judged[]],
  branch: string,
  command: string,
): Problem {
  const { agent, attempt } = best;
  const { name, outcome, unfinished, conflicts, reason } = attempt;
  if (canLand(attempt)) {
    const message = unfinished
      ? `No finished attempt passes, so nothing was landed. ${name} passes, but ${unfinished}.`
      : `The verdict is undecided, so nothing was landed. ${name} is first, but ${reason}.`;
    return {
      kind: 'check',
      message,
      hint: adviceOnDoubt([attempt, ...rest.map((each) => each.attempt)], command),
    };
  }
  const message = 'No attempt passes, so nothing was landed.';
  if (outcome === 'conflict') {
    const { details } = ConflictError.with(agent, branch, conflicts);
    return { kind: 'check', message: `${message} ${name}'s work conflicts with ${branch}.`, ...details };
  }
  const blame = ` Each fails just as ${branch} does without any of them, so the check is probably at fault.`;
  return {
    kind: 'check',
    message: attempt.failsLikeTarget ? message + blame : message,
    hint: adviceOnFailure(attempt, command),
  };
}
