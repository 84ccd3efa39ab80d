/**
 * This folder runs the project's checks on an agent's work, each tree in a trial (../workspace/trial.ts), and tells a
 * failure of the work from a failure of the machine. tampering/ flags work that weakens the checks themselves.
 */
import fs from 'node:fs';
import * as z from 'zod';
import type { Place } from '../../base/env.ts';
import type { Check } from '../../config/checks.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import type { Agent } from '../../state/record.ts';
import { findCopiesAndHooks } from '../../worktree/copy.ts';
import type { Context } from '../context.ts';
import { perMachine } from '../remote-steps.ts';
import type { Target } from '../work/target-branch.ts';
import { SetupError, type WorkspaceSettings, withTrial } from '../workspace/trial.ts';
import { type CommandOutcome, runUserCommand } from '../workspace/user-command.ts';
import { machineFault, watchingForSleep } from './machine-faults.ts';
import type { CheckResult } from './result.ts';
import { openStoredResults } from './stored-results.ts';
import { readCheckConfig } from './trusted-config.ts';

export { type CheckResult, resultSchema } from './result.ts';

/** The input that every command which checks has in common. `check` is a command, or false for none. */
export const checkInput = {
  check: z.union([z.string().trim().min(1), z.literal(false)]).optional(),
  /** Only `compare` reuses results. The commands that land accept this, and always check afresh. */
  cache: z.boolean().default(true),
};

/** `isFinal` is whether the results depend on the tree alone, and so may be stored for a later command. */
export type Checked = { results: CheckResult[]; isFinal: boolean };

export type Checker = {
  checks: Check[];
  trialSettings: WorkspaceSettings;
  /** Runs every check on the agent's machine, on `tree` as a commit on top of `onto`. A tree is checked once. */
  run(agent: Agent, tree: string, onto: string): Promise<CheckResult[]>;
  /** The results that an earlier command got for `tree`. */
  recall(agent: Agent, tree: string): CheckResult[] | undefined;
  /** Makes `run` check every tree again, for a retry, after which more than the work may have changed. */
  startOver(): void;
};

/** What a shell exits with for a program that it can't execute or find. */
const CANNOT_RUN = [126, 127];

/** Stores the trial's tracked files as setup left them, and returns that tree. */
async function writeTreeAfterSetup(trial: Place): Promise<string> {
  await git(trial, ['add', '--update']);
  return git(trial, ['write-tree']);
}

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

async function runInTrial(
  ctx: Context,
  trialSettings: WorkspaceSettings,
  checks: Check[],
  commit: string,
): Promise<Checked> {
  try {
    const results = await withTrial(ctx, trialSettings, commit, async (trial) => {
      const done: CheckResult[] = [];
      // A check may rewrite files, as `lint --fix` does. The next must still see the tree that would land.
      const prepared = checks.length > 1 ? await writeTreeAfterSetup(trial) : commit;
      for (const { name, command, timeoutMs = trialSettings.config.checkTimeout } of checks) {
        if (done.length > 0)
          await git(trial, ['read-tree', '--reset', '-u', '--no-recurse-submodules', prepared]);
        const outcome = await runUserCommand(trial, command, { timeoutMs, signal: ctx.signal });
        done.push(toResult(name, command, trial.cwd, outcome));
      }
      return done;
    });
    // A timeout, a signal or a missing program says more about the machine than about the tree.
    const isFinal = results.every(
      ({ exitCode, inconclusive }) => exitCode !== null && exitCode < 126 && !inconclusive,
    );
    return { results, isFinal };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const { command, outcome } = error.failed;
    return { results: [toResult('setup', command, ctx.paths.data, outcome)], isFinal: false };
  }
}

/** Runs the checks in a trial, and once more if the machine may have caused a failure. */
async function runChecksHere(
  ctx: Context,
  _: Agent,
  trialSettings: WorkspaceSettings,
  checks: Check[],
  commit: string,
): Promise<Checked> {
  const run = () => runInTrial(ctx, trialSettings, checks, commit);
  const { result: first, hasSlept } = await watchingForSleep(run);
  const isDisturbed = first.results.some(({ passed, inconclusive }) => !passed && (hasSlept || inconclusive));
  return isDisturbed ? run() : first;
}

declare module '../context.ts' {
  interface Hosts {
    runChecks: typeof runChecksHere;
  }
}

export const runChecks = perMachine(runChecksHere, (hosts) => hosts.runChecks);

/** Whether a failure came before any test of the work: in setup, or for want of a program. */
const neverRan = ({ name, exitCode }: CheckResult, checks: Check[]) =>
  CANNOT_RUN.includes(exitCode ?? 0) || !checks.some((check) => check.name === name);

/**
 * Prepares to check work that is to land on `target`. The checks come from the user's checkout, so that no agent can
 * change what it is judged by. `reusesResults` lets `run` return what an earlier command got, and is only for a command
 * that lands nothing.
 */
export async function openChecker(
  ctx: Context,
  agent: Agent,
  target: Target,
  options: { check?: string | false | undefined; reusesResults?: boolean } = {},
): Promise<Checker> {
  const { git_dir } = agent;
  const checkout = target.cwd === git_dir ? agent.checkout : target.cwd;
  const config = await readCheckConfig(ctx, checkout, agent.config_file, options.check);
  const checks =
    options.check === undefined
      ? (config.check ?? [])
      : options.check
        ? [{ name: 'check', command: options.check }]
        : [];
  // With no check, a hook that runs in a trial may still need the copies.
  const warn = checks.length > 0 ? ctx.warn : () => {};
  const copied = fs.existsSync(checkout)
    ? await findCopiesAndHooks({ ...target, cwd: checkout }, config.copy, warn)
    : [];
  const trialSettings = { git_dir, checkout, config, copied };
  const stored = openStoredResults(ctx, trialSettings, checks);
  const runs = new Map<string, Promise<CheckResult[]>>();

  function once(key: unknown[], start: () => Promise<CheckResult[]>): Promise<CheckResult[]> {
    const results = runs.get(JSON.stringify(key)) ?? start();
    runs.set(JSON.stringify(key), results);
    return results;
  }

  /**
   * A failed setup or a missing program may or may not be the work's fault. This marks such failures as inconclusive if
   * they also happen on the target without the work.
   */
  async function excuseIfTargetFails(
    attempt: Agent,
    onto: string,
    results: CheckResult[],
  ): Promise<CheckResult[]> {
    const failures = results.filter(({ passed }) => !passed);
    if (failures.length === 0 || !failures.every((each) => !each.inconclusive && neverRan(each, checks)))
      return results;
    const wanted = checks.filter(({ name }) => results.some((result) => result.name === name));
    const without = await once(
      [attempt.host, onto, wanted],
      async () => (await runChecks(ctx, attempt, trialSettings, wanted, onto)).results,
    );
    const inconclusive = `the same happens on ${target.branch} without this work`;
    const failsToo = ({ command, exitCode, passed }: CheckResult) =>
      !passed && without.some((other) => other.command === command && other.exitCode === exitCode);
    return results.map((result) => (failsToo(result) ? { ...result, inconclusive } : result));
  }

  async function check(attempt: Agent, tree: string, onto: string): Promise<CheckResult[]> {
    const known = options.reusesResults ? stored.recall(attempt, tree) : undefined;
    if (known) return known;
    const commit = await writeInternalCommit(target, {
      tree,
      parents: [onto],
      message: `Trial on ${target.branch}`,
    });
    const { results, isFinal } = await runChecks(ctx, attempt, trialSettings, checks, commit);
    if (isFinal) stored.keep(attempt, tree, results);
    else stored.forget(attempt, tree);
    return excuseIfTargetFails(attempt, onto, results);
  }

  return {
    checks,
    trialSettings,
    recall: stored.recall,
    startOver: () => runs.clear(),
    run: async (attempt, tree, onto) =>
      checks.length === 0 ? [] : once([attempt.host, tree], () => check(attempt, tree, onto)),
  };
}
