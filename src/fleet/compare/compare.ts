/**
 * This folder judges several attempts at one task. `compare` ranks them by the evidence that ../evidence/ gathers and
 * gives a verdict, and `pick` goes on to land the first if the verdict allows.
 */
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { findAgents, meansAll } from '../agent/find.ts';
import { checkInput, openChecker } from '../checks/run-checks.ts';
import type { Context } from '../context.ts';
import { names, parseInput } from '../input.ts';
import { includeInput } from '../landing/refuse-content.ts';
import { openProject } from '../project.ts';
import { resolveTarget } from '../work/target-branch.ts';
import { type Batch, batchInput, describeBatch, findBatches, someOf } from './choose-batch.ts';
import { type Attempt, judgeAttempts } from './judge.ts';

export type { Attempt } from './judge.ts';

export const compareInput = z.object({
  names,
  ...checkInput,
  include: includeInput,
  into: z.string().optional(),
  jobs: z.int().min(1).optional(),
  batch: batchInput,
});

async function findAttempts(ctx: Context, options: z.infer<typeof compareInput>): Promise<Batch> {
  if (options.names.length > 0 && options.batch !== undefined)
    throw new MusterError('usage', 'Give either names or a batch, not both.');
  if (!meansAll(options.names)) return someOf(await findAgents(ctx, options.names));
  const { agents } = await openProject(ctx);
  if (options.names.length > 0) return someOf(agents);
  const [latest, ...others] = await findBatches(ctx, agents, options);
  if (others.length > 0) {
    const ids = listed(
      others.map(([{ batch }]) => batch),
      8,
      'or',
    );
    ctx.warn(
      `Several batches have work. This is the latest, ${describeBatch(latest)}; --batch chooses ${ids}.`,
    );
  }
  return latest;
}

export async function compare(ctx: Context, input: z.input<typeof compareInput>): Promise<Attempt[]> {
  const options = parseInput(compareInput, input);
  const agents = await findAttempts(ctx, options);
  const target = await resolveTarget(ctx, agents[0], options.into);
  const checker = await openChecker(ctx, agents[0], target, {
    ...options,
    reusesResults: options.cache,
    ranksRivals: agents.length > 1,
  });
  return (await judgeAttempts(ctx, agents, target, checker, options)).map(({ attempt }) => attempt);
}
