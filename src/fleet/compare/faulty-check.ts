/** Tells a check that fails for reasons of its own, such as missing dependencies, from work that fails the check. */
import { printable } from '../checks/failure-message.ts';
import type { CheckResult } from '../checks/result.ts';

/** The share of the target's lines of output that an attempt's must have too. Its own tests may add more. */
const SAME_OUTPUT = 0.8;

/** Times, counts and the trial's own name differ from run to run. */
function linesOf({ output }: CheckResult): Set<string> {
  const steady = printable(output).replace(/check-[0-9a-f]{12}|\d+/g, '');
  return new Set(
    steady
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean),
  );
}

function isSameFailure(result: CheckResult, onTarget: readonly CheckResult[]): boolean {
  const other = onTarget.find(({ name, exitCode }) => name === result.name && exitCode === result.exitCode);
  if (!other) return false;
  const lines = linesOf(result);
  const expected = [...linesOf(other)];
  return expected.filter((line) => lines.has(line)).length >= SAME_OUTPUT * expected.length;
}

/** `runs` has, for each attempt that was checked, its own results and the target's. */
export function failsLikeTarget(runs: readonly [CheckResult[], CheckResult[]][]): boolean {
  return (
    runs.length > 0 &&
    runs.every(([results, onTarget]) => {
      const failures = results.filter(({ passed }) => !passed);
      return failures.length > 0 && failures.every((failure) => isSameFailure(failure, onTarget));
    })
  );
}
