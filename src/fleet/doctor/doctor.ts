/**
 * This folder is `muster doctor`. Each file compares one kind of record with what really exists, and returns
 * findings, some of which carry a repair. This file runs them in order.
 */

import * as z from 'zod';
import { toProblem } from '../../base/error.ts';
import { withoutFullStop } from '../../base/text/words.ts';
import { emptyTrash } from '../../worktree/trash.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { findProject, type Project } from '../project.ts';
import { abandonedTrials, sweepTrials } from '../workspace/trial.ts';
import type { Finding } from './finding.ts';
import { checkKept } from './kept.ts';
import { checkMovedHistory } from './moved-history.ts';
import { checkPool } from './pool.ts';
import { checkRecords, checkStateFile } from './records.ts';
import { checkSandbox } from './sandbox.ts';
import { checkService } from './service.ts';
import { checkSessions } from './sessions.ts';
import { checkPrograms, checkTools } from './tools.ts';
import { checkTrust } from './trust.ts';
import { checkWorktrees } from './worktrees.ts';

declare module '../context.ts' {
  interface Hosts {
    diagnoseAgents(ctx: Context, here: Project | undefined): Promise<Finding[]>;
    diagnoseHosts(ctx: Context): Promise<Finding[]>;
  }
}

const doctorInput = z.object({ fix: z.boolean().default(false) });

export type Diagnosis = Omit<Finding, 'level' | 'fix' | 'reason'> & {
  level: Finding['level'] | 'fixed';
  fixable: boolean;
};

async function treat({ fix, reason, ...finding }: Finding, shouldFix: boolean): Promise<Diagnosis> {
  if (!fix) return { ...finding, fixable: false };
  if (!shouldFix) return { ...finding, fixable: true, hint: 'muster doctor --fix' };
  try {
    return {
      ...finding,
      fixable: true,
      level: 'fixed',
      message: `${withoutFullStop(reason ?? finding.message)}: ${await fix()}`,
    };
  } catch (error) {
    const { message, output } = toProblem(error);
    return { ...finding, fixable: true, hint: `the repair failed: ${message} ${output ?? ''}`.trim() };
  }
}

function checkTrials(ctx: Context, gitDir: string): Finding[] {
  const fix = () => sweepTrials(ctx, gitDir).then(() => 'removed');
  return abandonedTrials(ctx, gitDir).map((folder) => ({
    level: 'problem',
    subject: 'check',
    message: `an interrupted check left ${folder}`,
    fix,
  }));
}

/**
 * Checks the tools, and every repository's agents. With `fix`, each check's findings are repaired before the next
 * runs.
 */
export async function diagnose(ctx: Context, input: z.input<typeof doctorInput>): Promise<Diagnosis[]> {
  const { fix } = parseInput(doctorInput, input);
  const diagnoses: Diagnosis[] = [];
  /** Adds findings to the result, repairing them if asked, and says whether no problem remains among them. */
  async function report(findings: Finding[]): Promise<boolean> {
    const start = diagnoses.length;
    for (const finding of findings) diagnoses.push(await treat(finding, fix));
    return diagnoses.slice(start).every(({ level }) => level !== 'problem');
  }

  if (!(await report(await checkTools(ctx))) || !(await report(checkStateFile(ctx)))) return diagnoses;
  const here = await findProject(ctx).catch(async (error) => {
    const { message, output, hint } = toProblem(error);
    await report([{ level: 'note', subject: 'repository', message, hint: hint ?? output?.trim() }]);
    return undefined;
  });
  await report(await checkPrograms(ctx, here?.checkout));
  await report(await checkSandbox(ctx, here?.checkout));
  if (here) await report(await checkTrust(ctx, here));
  await report(checkRecords(ctx));
  await report(await checkWorktrees(ctx, here));
  if (here) await report(checkTrials(ctx, here.gitDir));
  await report(await checkPool(ctx, here));
  if (here) await report(await checkMovedHistory(ctx, here));
  await report(await checkKept(ctx));
  await report(await checkSessions(ctx));
  await report(await checkService(ctx));
  const hosts = await ctx.hosts();
  await report(await hosts.diagnoseAgents(ctx, here));
  await report(await hosts.diagnoseHosts(ctx));
  if (fix) emptyTrash(ctx.env, ctx.paths.trash, []);
  return diagnoses;
}
