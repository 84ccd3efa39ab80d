/**
 * This folder runs the project's checks on the tree that a landing would make. A `Checker` holds one command's checks
 * and remembers their results, so that the command runs each of them on each tree once.
 */
import fs from 'node:fs';
import * as z from 'zod';
import type { Check } from '../../config/checks.ts';
import { writeInternalCommit } from '../../git/commits.ts';
import { treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import { findCopiesAndHooks } from '../../worktree/copy.ts';
import { agentLimit } from '../agent/concurrency.ts';
import { type Context, parallelism } from '../context.ts';
import type { Target } from '../work/target-branch.ts';
import type { WorkspaceSettings } from '../workspace/trial.ts';
import { type Checked, runChecks } from './in-trial.ts';
import type { CheckResult } from './result.ts';
import { openSharedTrials } from './shared-trials.ts';
import { openStoredResults } from './stored-results.ts';
import { withFiles } from './test-selection.ts';
import { readCheckConfig } from './trusted-config.ts';

export type { CheckResult } from './result.ts';

/** The input that every command which checks has in common. `check` is a command, or false for none. */
export const checkInput = {
  check: z.union([z.string().trim().min(1), z.literal(false)]).optional(),
  /** Only `compare` reuses results. The commands that land always check afresh, and reuse only a reviewer's answers. */
  cache: z.boolean().default(true),
};

export type Selection = {
  checks: readonly Check[];
  /** The test files to give the checks that take `{files}`. */
  files?: readonly string[] | undefined;
  /** Runs the checks although their result is known, and remembers the new result in its place. */
  isRepeat?: boolean;
};

/** Runs checks on `tree`, as a commit on top of `onto`, to gather evidence. The trial may have been used before. */
export type Probe = (
  agent: Agent,
  tree: string,
  onto: string,
  selection?: Selection,
) => Promise<CheckResult[]>;

export type Checker = {
  checks: Check[];
  /** Differs whenever the checks do, or how a trial is set up for them. */
  version: string;
  trialSettings: WorkspaceSettings;
  /** Runs every check on `tree`, as a commit on top of `onto`, in a fresh trial on the agent's machine. */
  run(agent: Agent, tree: string, onto: string): Promise<CheckResult[]>;
  /** Lets `action` probe trees made from these agents' work, `jobs` at a time, in trials that are removed when it ends. */
  withProbe<T>(
    agents: readonly Agent[],
    jobs: number | undefined,
    action: (probe: Probe) => Promise<T>,
  ): Promise<T>;
  /** The results that an earlier command got for `tree`. */
  recall(agent: Agent, tree: string): CheckResult[] | undefined;
  /** Forgets this command's results, for a retry, after which more than the work may have changed. */
  startOver(): void;
};

type CheckerOptions = {
  check?: string | false | undefined;
  reusesResults?: boolean;
  /** The command will choose among several attempts, and so may ask the reviewer. */
  ranksRivals?: boolean;
};

/** What a shell exits with for a program that it can't execute or find. */
const CANNOT_RUN = [126, 127];

const MOST_JOBS = 4;

/** Whether a failure came before any test of the work: in setup, or for want of a program. */
const neverRan = ({ name, exitCode }: CheckResult, checks: readonly Check[]) =>
  CANNOT_RUN.includes(exitCode ?? 0) || !checks.some((check) => check.name === name);

/** The checks come from the user's checkout, so that no agent can change what it is judged by. */
async function readChecks(ctx: Context, agent: Agent, target: Target, options: CheckerOptions) {
  const { check } = options;
  const { git_dir } = agent;
  const checkout = target.cwd === git_dir ? agent.checkout : target.cwd;
  const config = await readCheckConfig(ctx, checkout, agent.config_file, options);
  const given = check ? [{ name: 'check', command: check }] : [];
  const checks = check === undefined ? (config.check ?? []) : given;
  // With no check, a hook that runs in a trial may still need the copies.
  const warn = checks.length > 0 ? ctx.warn : () => {};
  const copied = fs.existsSync(checkout)
    ? await findCopiesAndHooks({ ...target, cwd: checkout }, config.copy, warn)
    : [];
  return { checks, trialSettings: { git_dir, checkout, config, copied } };
}

type Run = { agent: Agent; tree: string; onto: string; checks: Check[] };

type Runner = (run: Run, commit: string) => Promise<Checked & { isFresh?: boolean }>;

/** `reusesResults` lets the checker give what an earlier command got, and is only for a command that lands nothing. */
export async function openChecker(
  ctx: Context,
  agent: Agent,
  target: Target,
  options: CheckerOptions = {},
): Promise<Checker> {
  const { checks, trialSettings } = await readChecks(ctx, agent, target, options);
  const wholeChecks = checks.map((check) => withFiles(check));
  const stored = openStoredResults(ctx, trialSettings);
  /** The results from fresh trials, which may let work land, and those from shared trials, which may not. */
  const known = {
    fresh: new Map<string, Promise<CheckResult[]>>(),
    shared: new Map<string, Promise<CheckResult[]>>(),
  };
  const keyOf = (run: Run) => JSON.stringify([run.agent.host, run.agent.sandbox, run.tree, run.checks]);
  const inFreshTrial: Runner = (run, commit) => runChecks(ctx, run.agent, trialSettings, run.checks, commit);

  async function execute(run: Run, runner: Runner) {
    const earlier = options.reusesResults ? stored.recall(run) : undefined;
    if (earlier) return earlier;
    const message = `Trial on ${target.branch}`;
    const commit = await writeInternalCommit(target, { tree: run.tree, parents: [run.onto], message });
    const { results, isFinal, isFresh } = await runner(run, commit);
    if (isFinal) stored.keep(run, results);
    else stored.forget(run);
    if (isFresh) known.fresh.set(keyOf(run), Promise.resolve(results));
    return results;
  }

  function once(run: Run, trust: keyof typeof known, runner: Runner): Promise<CheckResult[]> {
    const key = keyOf(run);
    const results = known.fresh.get(key) ?? known[trust].get(key) ?? execute(run, runner);
    known[trust].set(key, results);
    return results;
  }

  function forget(run: Run): void {
    known.fresh.delete(keyOf(run));
    known.shared.delete(keyOf(run));
    stored.forget(run);
  }

  /** Work can break its own setup. It has not, if the same happens on the target without it. */
  async function check(run: Run, trust: keyof typeof known, runner: Runner): Promise<CheckResult[]> {
    if (run.checks.length === 0) return [];
    const results = await once(run, trust, runner);
    const failures = results.filter(({ passed }) => !passed);
    if (failures.length === 0 || !failures.every((each) => !each.inconclusive && neverRan(each, checks)))
      return results;
    const without = await once({ ...run, tree: await treeOf(target, run.onto) }, trust, runner);
    const inconclusive = `the same happens on ${target.branch} without this work`;
    const failsToo = ({ command, exitCode, passed }: CheckResult) =>
      !passed && without.some((other) => other.command === command && other.exitCode === exitCode);
    return results.map((result) => (failsToo(result) ? { ...result, inconclusive } : result));
  }

  async function withProbe<T>(
    agents: readonly Agent[],
    jobs: number | undefined,
    action: (probe: Probe) => Promise<T>,
  ): Promise<T> {
    const perMachine = Math.min(MOST_JOBS, parallelism());
    const limit = agentLimit(perMachine, jobs);
    // Runs that are still queued when the action fails must not open more trials.
    const ending = new AbortController();
    const inScope = { ...ctx, signal: AbortSignal.any([ctx.signal, ending.signal]) };
    // A probed tree may mix one agent's tests with another's code, so one sandboxed agent puts them all inside.
    const sandbox = agents.find((each) => each.sandbox)?.sandbox;
    const trials = openSharedTrials(inScope, { ...trialSettings, sandbox }, jobs ?? perMachine);
    const running: Promise<unknown>[] = [];
    const runner: Runner = (run, commit) => {
      const checked = limit(run.agent, async () => {
        inScope.signal.throwIfAborted();
        if (!run.agent.host) return trials.run(run.checks, commit);
        return { ...(await inFreshTrial(run, commit)), isFresh: true };
      });
      running.push(checked);
      return checked;
    };
    try {
      return await action((agent, tree, onto, selection = { checks }) => {
        const selected = selection.checks.map((each) => withFiles(each, selection.files));
        const run = { agent, tree, onto, checks: selected };
        if (selection.isRepeat) forget(run);
        return check(run, 'shared', runner);
      });
    } finally {
      ending.abort();
      await Promise.allSettled(running);
      await trials.closeAll();
    }
  }

  return {
    checks,
    version: stored.versionOf(checks),
    trialSettings,
    withProbe,
    run: (agent, tree, onto) => check({ agent, tree, onto, checks: wholeChecks }, 'fresh', inFreshTrial),
    recall: (agent, tree) => stored.recall({ agent, tree, checks: wholeChecks }),
    startOver() {
      known.fresh.clear();
      known.shared.clear();
    },
  };
}
