/** How a failed check is told to the user, and to the agent. */
import { stripVTControlCharacters } from 'node:util';
import { MusterError } from '../../base/error.ts';
import { lastLines, listed } from '../../base/text/words.ts';
import type { CheckResult } from './run-checks.ts';

const LINE_LENGTH = 240;
const LINES_IN_ERROR = 40;
const NOT_FOUND = 127;

export const printable = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/(?![\n\t])\p{Cc}/gu, '');

export function endOfOutput({ output }: CheckResult, lines: number): string[] {
  return lastLines(printable(output), lines)
    .split('\n')
    .map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}...` : line));
}

export function describeFailure({ name, exitCode, timedOut, inconclusive, cached }: CheckResult): string {
  const ending = timedOut ? 'timed out' : exitCode === null ? 'ended by a signal' : `exit ${exitCode}`;
  return `${name} (${[ending, ...(inconclusive ? [inconclusive] : []), ...(cached ? ['cached'] : [])].join('; ')})`;
}

/** The failures that an agent can be asked to fix. */
export const failuresOfWork = (results: readonly CheckResult[]) =>
  results.filter(({ passed, inconclusive }) => !passed && !inconclusive);

/** Tells the user what to change, where the fault is more likely the config's or the machine's than the agent's. */
export function configAdvice(results: readonly CheckResult[]): string | undefined {
  if (results.some(({ exitCode }) => exitCode === NOT_FOUND))
    return 'a command was not found. Checks run in a fresh worktree, without ignored files such as node_modules: provide them with setup: or copy: in muster.yaml';
  if (failuresOfWork(results).length === 0 && results.some(({ inconclusive }) => inconclusive))
    return 'put right what stopped it, on this machine or in muster.yaml, then try again';
  return results.some(({ timedOut }) => timedOut)
    ? 'if the check only needs longer, raise its timeout, or checkTimeout, in muster.yaml'
    : undefined;
}

export class CheckError extends MusterError {
  /** The failures that can be put down to the work, if there are any. */
  readonly failures: CheckResult[];
  /** See `configAdvice`. */
  readonly advice: string | undefined;

  constructor(name: string, branch: string, results: CheckResult[]) {
    const failed = results.filter((result) => !result.passed);
    const failures = failuresOfWork(results);
    const verdict = failures.length > 0 ? 'fails' : "couldn't be checked:";
    super(
      'check',
      `${name}'s work, on top of ${branch}, ${verdict} ${listed(failed.map(describeFailure))}.`,
      {
        outcome: 'nothing-landed',
        output: failed.flatMap((failure) => endOfOutput(failure, LINES_IN_ERROR)).join('\n'),
        hint: configAdvice(failed) ?? `let ${name} fix it: muster checkpoint ${name} --retry 1`,
      },
    );
    this.failures = failures;
    this.advice = configAdvice(failed);
  }
}
