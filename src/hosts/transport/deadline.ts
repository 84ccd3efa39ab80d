import { afterAwake } from '../../base/awake.ts';
import type { Context } from '../../fleet/context.ts';
import { type Machine, NoAnswerError } from '../machines/machine.ts';

/** How long a read such as `ls` waits for a host. */
export const PATIENCE_SECONDS = 8;

/**
 * Gives `work` a signal that also aborts with `error` after `ms`. Time for which this machine sleeps doesn't
 * count.
 */
export async function withDeadline<T>(
  ctx: Context,
  ms: number,
  error: Error,
  work: (ctx: Context) => Promise<T>,
): Promise<T> {
  const limit = new AbortController();
  const leave = () => limit.abort(ctx.signal.reason);
  const cancel = afterAwake(ms, () => limit.abort(error));
  ctx.signal.addEventListener('abort', leave);
  return work({ ...ctx, signal: limit.signal }).finally(() => {
    cancel();
    ctx.signal.removeEventListener('abort', leave);
  });
}

export const tooSlow = ({ host }: Machine, reason: string) =>
  new NoAnswerError(host, { isGone: false, reason });

/** Gives up on a read from a host after `PATIENCE_SECONDS`. */
export const withReadDeadline = <T>(ctx: Context, machine: Machine, work: (ctx: Context) => Promise<T>) =>
  withDeadline(
    ctx,
    PATIENCE_SECONDS * 1000,
    tooSlow(machine, `nothing came for ${PATIENCE_SECONDS} s`),
    work,
  );
