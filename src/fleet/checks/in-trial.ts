/** Running checks in a trial, and in a fresh trial of their own on the agent's machine. */
import type { Place } from '../../base/env.ts';
import type { Check } from '../../config/checks.ts';
import { git } from '../../git/git.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import { SetupError, type WorkspaceSettings, withTrial } from '../workspace/trial.ts';
import { type CommandOutcome, runUserCommand } from '../workspace/user-command.ts';
import { machineFault, watchingForSleep } from './machine-faults.ts';
import type { CheckResult } from './result.ts';

/** `isFinal` says whether the results depend on the tree alone, and so may be stored. */
export type Checked = { results: CheckResult[]; isFinal: boolean };

/** Stores the trial's tracked files as they are now, which is as setup left them, and gives the tree. */
export async function recordTrackedFiles(trial: Place): Promise<string> {
  await git(trial, ['add', '--update']);
  return git(trial, ['write-tree']);
}

export const resetTrackedFiles = (trial: Place, tree: string) =>
  git(trial, ['read-tree', '--reset', '-u', '--no-recurse-submodules', tree]);

function toResult(name: string, command: string, folder: string, outcome: CommandOutcome): CheckResult {
  const { exitCode, timedOut, output, durationMs } = outcome;
  const inconclusive = machineFault(folder, outcome);
  const result = {
    name,
    command,
    exitCode,
    timedOut,
    output,
    durationMs,
    passed: exitCode === 0,
    cached: false,
  };
  return inconclusive === undefined ? result : { ...result, inconclusive };
}

/** Runs the checks in turn. `prepared` is the tree that the trial's tracked files hold. */
export async function runChecksIn(
  ctx: Context,
  trial: Place,
  { config }: WorkspaceSettings,
  checks: readonly Check[],
  prepared: string,
): Promise<Checked> {
  const results: CheckResult[] = [];
  for (const { name, command, timeoutMs = config.checkTimeout } of checks) {
    // A check may rewrite files, as `lint --fix` does. The next one must still see the tree that would land.
    if (results.length > 0) await resetTrackedFiles(trial, prepared);
    const outcome = await runUserCommand(trial, command, { timeoutMs, signal: ctx.signal });
    results.push(toResult(name, command, trial.cwd, outcome));
  }
  // A timeout, a signal or a missing program says more about the machine than about the tree.
  const isFinal = results.every(
    ({ exitCode, inconclusive }) => exitCode !== null && exitCode < 126 && !inconclusive,
  );
  return { results, isFinal };
}

/**
 * Gives what `run` gives, with a failed setup as a result of its own. A failure that the machine may have caused gets
 * a second run.
 */
export async function settleChecks<T extends Checked>(
  ctx: Context,
  run: () => Promise<T>,
): Promise<T | Checked> {
  const attempt = () =>
    run().catch((error): Checked => {
      if (!(error instanceof SetupError)) throw error;
      const { command, outcome } = error.failed;
      return { results: [toResult('setup', command, ctx.paths.data, outcome)], isFinal: false };
    });
  const { result: first, hasSlept } = await watchingForSleep(attempt);
  const isDisturbed = first.results.some(({ passed, inconclusive }) => !passed && (hasSlept || inconclusive));
  return isDisturbed ? attempt() : first;
}

/** Checks `commit` in a fresh trial on this machine. */
export function checkInFreshTrial(
  ctx: Context,
  settings: WorkspaceSettings,
  checks: Check[],
  commit: string,
): Promise<Checked> {
  return settleChecks(ctx, () =>
    withTrial(ctx, settings, commit, async (trial) => {
      const prepared = checks.length > 1 ? await recordTrackedFiles(trial) : commit;
      return runChecksIn(ctx, trial, settings, checks, prepared);
    }),
  );
}

const runChecksHere = (
  ctx: Context,
  { sandbox }: Agent,
  settings: WorkspaceSettings,
  checks: Check[],
  commit: string,
) => checkInFreshTrial(ctx, { ...settings, sandbox }, checks, commit);

declare module '../context.ts' {
  interface Hosts {
    runChecks: typeof runChecksHere;
  }
}

/** Checks `commit` in a fresh trial on the agent's machine. */
export const runChecks = perMachine(runChecksHere, (hosts) => hosts.runChecks);
