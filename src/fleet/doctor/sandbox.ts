import { toProblem } from '../../base/error.ts';
import { requireSandbox } from '../../sandbox/available.ts';
import { readAgents } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { readSafeConfig } from '../project.ts';
import type { Finding } from './finding.ts';

/** A machine that can't make a sandbox has a problem only if config asks for one, or an agent has one. */
export async function checkSandbox(ctx: Context, checkout: string | undefined): Promise<Finding[]> {
  const problem = await requireSandbox(ctx.env).catch(toProblem);
  if (!problem) return [{ level: 'ok', subject: 'sandbox', message: 'bubblewrap works' }];
  const config = await readSafeConfig({ ...ctx, warn() {} }, checkout).catch(() => undefined);
  const isNeeded = config?.sandbox?.enabled || readAgents(ctx.paths).some(({ sandbox }) => sandbox);
  const message = [problem.message, problem.output?.trim()].filter(Boolean).join(' ');
  return [{ level: isNeeded ? 'problem' : 'note', subject: 'sandbox', message, hint: problem.hint }];
}
