/** Tries a project's `copy`, `setup` and `check` as a landing would, but on the user's last commit alone. */
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { resolveCommit } from '../../git/refs.ts';
import { findCopiesAndHooks } from '../../worktree/copy.ts';
import { configAdvice, describeFailure, endOfOutput } from '../checks/failure-message.ts';
import { checkInFreshTrial } from '../checks/in-trial.ts';
import type { CheckResult } from '../checks/result.ts';
import { withFiles } from '../checks/test-selection.ts';
import type { Context } from '../context.ts';
import { openProject, readConfig } from '../project.ts';
import { TRIAL_KEYS } from '../trust/uses.ts';

export type Verified = {
  commit: string;
  passed: boolean;
  copied: string[];
  /** The setup commands, if they all succeeded. One that failed is in `checks`, under the name `setup`. */
  setup: string[];
  checks: CheckResult[];
  problem?: Problem;
};

const LINES_OF_OUTPUT = 30;

function describe(failed: CheckResult[]): Problem {
  const what = listed(failed.map((result) => `${describeFailure(result)}: ${result.command}`));
  const advice =
    configAdvice(failed) ??
    'a fresh worktree has only what is committed or under copy:. Mend the cause, or edit muster.yaml';
  return toProblem(
    new MusterError('check', `In a fresh worktree, this failed: ${what}`, {
      output: failed.flatMap((result) => endOfOutput(result, LINES_OF_OUTPUT)).join('\n'),
      hint: `${advice}. Then run muster init --verify again`,
    }),
  );
}

export async function verifyProject(ctx: Context): Promise<Verified> {
  const { checkout, gitDir } = await openProject(ctx);
  const at = { cwd: checkout, env: ctx.env };
  const commit = await resolveCommit(at, 'HEAD');
  if (!commit) {
    throw new MusterError('usage', 'There is no commit here yet to make a fresh worktree of.', {
      hint: 'commit first, then run muster init --verify again',
    });
  }
  const config = await readConfig(ctx, checkout, undefined, ['check', ...TRIAL_KEYS]);
  const copied = await findCopiesAndHooks(at, config.copy, ctx.warn);
  const wanted = (config.check ?? []).map((check) => withFiles(check));
  ctx.progress('Running setup and the checks in a fresh worktree');
  const { results } = await checkInFreshTrial(
    ctx,
    { git_dir: gitDir, checkout, config, copied },
    wanted,
    commit,
  );
  const failed = results.filter(({ passed }) => !passed);
  const isSetUp = results.every(({ name, command }) =>
    wanted.some((check) => check.name === name && check.command === command),
  );
  return {
    commit,
    passed: failed.length === 0,
    copied,
    setup: isSetUp ? (config.setup ?? []) : [],
    checks: results,
    ...(failed.length > 0 && { problem: describe(failed) }),
  };
}
