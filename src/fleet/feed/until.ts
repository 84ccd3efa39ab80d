/** Waiting for something about the fleet to come true, with no loop of one's own. */
import { startStopwatch } from '../../base/awake.ts';
import { toError } from '../../base/error.ts';
import { latestOnly } from '../../base/poll.ts';
import type { Context } from '../context.ts';
import { followFleet } from './follow.ts';
import type { FleetUpdate, Wanted } from './update.ts';

/**
 * Gives `isOver` each update until it says yes, and returns false if the time is up first. It is asked at least once,
 * and never while it is still deciding. Rejects if it does, if a reading fails, or if the context's signal aborts.
 */
export async function followUntil(
  ctx: Context,
  wanted: Wanted,
  timeoutMs: number,
  isOver: (update: FleetUpdate) => boolean | Promise<boolean>,
): Promise<boolean> {
  const done = new AbortController();
  const stopwatch = startStopwatch();
  let verdict = Promise.resolve(false);

  async function judge(update: FleetUpdate): Promise<boolean> {
    if (update.problem) throw toError(update.problem);
    return isOver(update);
  }
  const take = latestOnly(async (update: FleetUpdate) => {
    if (done.signal.aborted) return;
    verdict = judge(update);
    if ((await verdict.catch(() => true)) || stopwatch.read() >= timeoutMs) done.abort();
  });

  const signal = AbortSignal.any([ctx.signal, done.signal]);
  await followFleet({ ...ctx, signal }, wanted, take).finally(stopwatch.stop);
  if (!done.signal.aborted) ctx.signal.throwIfAborted();
  return verdict;
}
