import { MusterError } from '../../../base/error.ts';
import { untilAborted } from '../../base/abort.ts';

/** Stops waiting for `work` in the page after `ms`, or when the turn is cancelled. The work itself is not stopped. */
export function withDeadline<T>(work: Promise<T>, signal: AbortSignal, ms: number): Promise<T> {
  const hint = 'a script may be stuck; load the page afresh with browser_open';
  const limited = new Promise<T>((resolve, reject) => {
    const expire = () => reject(new MusterError('timeout', 'The page does not answer.', { hint }));
    const timer = setTimeout(expire, ms).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
  return untilAborted(limited, signal);
}
