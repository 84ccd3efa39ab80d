/** Finds the batch that `compare` or `pick` means when it is given no name. */
import * as z from 'zod';
import { mayBeWorking } from '../../agents/outcome.ts';
import { MusterError } from '../../base/error.ts';
import { groupBy } from '../../base/group.ts';
import { listed } from '../../base/text/words.ts';
import { treeOf } from '../../git/refs.ts';
import type { Agent } from '../../state/record.ts';
import type { Context } from '../context.ts';
import { readAgentStatuses } from '../status/read-status.ts';
import { readWork } from '../work/read-work.ts';
import { resolveTarget, type Target, tipAt, tipOf } from '../work/target-branch.ts';
import { findWinner } from './batch-winner.ts';

export type Batch = [Agent, ...Agent[]];

/** A batch's id as `ls` shows it, such as b3. The number alone will do. */
export const batchInput = z.string().trim().min(1).optional();

const TASK_LENGTH = 40;

/** Returns the agents as a list that is known not to be empty, and throws if it is. */
export function someOf(agents: readonly Agent[]): Batch {
  const [first, ...rest] = agents;
  if (!first)
    throw new MusterError('failed', 'There are no agents here.', {
      hint: 'start some with: muster prompt --agents=claude:2 TEXT',
    });
  return [first, ...rest];
}

export function describeBatch([{ batch, prompt }]: Batch): string {
  const task = prompt
    .slice(0, 10 * TASK_LENGTH)
    .replace(/\s+/g, ' ')
    .trim();
  return `${batch} ("${task.length > TASK_LENGTH ? `${task.slice(0, TASK_LENGTH)}...` : task}")`;
}

/** Work that can't be read may be there, so it counts. */
async function hasWork(ctx: Context, agent: Agent, target: Target): Promise<boolean> {
  try {
    const { base, tree } = await readWork(ctx, agent, tipAt(target, await tipOf(target)));
    return tree !== (await treeOf(target, base));
  } catch {
    ctx.signal.throwIfAborted();
    return true;
  }
}

async function isOpen(ctx: Context, batch: Batch, target: Target, waits: boolean): Promise<boolean> {
  if (await findWinner(ctx, target, batch[0], batch)) return false;
  for (const agent of batch) if (await hasWork(ctx, agent, target)) return true;
  return waits && (await readAgentStatuses(ctx, batch)).some(mayBeWorking);
}

/** With `wait`, a batch that is still at work counts as having some. */
type Choice = { batch?: string | undefined; into?: string | undefined; wait?: boolean | undefined };

/**
 * Gives the batches that could be meant, latest first: the one that is named, or else those with work that has not
 * landed, or else the latest.
 */
export async function findBatches(
  ctx: Context,
  agents: Agent[],
  choice: Choice,
): Promise<[Batch, ...Batch[]]> {
  const numberOf = ([{ batch }]: Batch) => Number(batch.slice(1));
  const batches = groupBy(agents, ({ batch }) => batch).sort((a, b) => numberOf(b) - numberOf(a));
  const latest = someOf(batches[0] ?? []);
  if (choice.batch !== undefined) {
    const id = choice.batch.toLowerCase().replace(/^b?/, 'b');
    const named = batches.find(([{ batch }]) => batch === id);
    if (named) return [named];
    throw new MusterError('usage', `There is no batch ${choice.batch} here.`, {
      hint: `the batches are ${listed(batches.map(describeBatch), 8)}`,
    });
  }
  if (batches.length === 1) return [latest];

  const target = await resolveTarget(ctx, latest[0], choice.into);
  const open: Batch[] = [];
  for (const batch of batches) if (await isOpen(ctx, batch, target, choice.wait === true)) open.push(batch);
  return [open[0] ?? latest, ...open.slice(1)];
}
