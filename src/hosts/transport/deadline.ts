import { afterAwake } from '../../base/awake.ts';
import type { Context } from '../../fleet/context.ts';
import { AbsentError, type Machine } from '../machines/machine.ts';

/** How long a look waits. */
export const PATIENCE_SECONDS = 8;

/** Gives `work` a signal that also aborts after a time, with `error`. */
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

export const tooSlow = ({ site }: Machine, reason: string) =>
  new AbsentError(site, { isGone: false, reason });

/** For a look, which must not keep its caller waiting. */
export const within = <T>(ctx: Context, machine: Machine, work: (ctx: Context) => Promise<T>) =>
  withDeadline(
    ctx,
    PATIENCE_SECONDS * 1000,
    tooSlow(machine, `nothing came for ${PATIENCE_SECONDS} s`),
    work,
  );
