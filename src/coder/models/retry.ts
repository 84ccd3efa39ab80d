import { setTimeout as sleep } from 'node:timers/promises';
import type { BaseRuntime } from '../base/runtime.ts';
import type { Answer, Dialect, Target } from './dialect.ts';
import { classify, type Failure, MAX_WAIT_MS, toModelError } from './failures.ts';
import type { ModelRequest } from './model.ts';

const MAX_TRIES = 5;
/** An unreachable server usually means a wrong address, which the user should be told about quickly. */
const MAX_TRIES_UNREACHABLE = 2;
const FIRST_WAIT_MS = 500;

/** Returns how many ms to wait after attempt number `tries`, or undefined to give up. */
export function waitAfter(failure: Failure, tries: number): number | undefined {
  if (!failure.isTransient || tries >= (failure.isUnreachable ? MAX_TRIES_UNREACHABLE : MAX_TRIES))
    return undefined;
  // The random part keeps agents that were refused at the same moment from all retrying at the same moment.
  const wait = failure.retryAfterMs ?? FIRST_WAIT_MS * 2 ** (tries - 1) * (1 + Math.random() / 2);
  return wait > MAX_WAIT_MS ? undefined : wait;
}

/**
 * Sends a request until it succeeds or fails for good. The SDKs' own retries are turned off, because they are silent
 * and don't cover a stream that breaks.
 */
export async function sendWithRetries(
  runtime: BaseRuntime,
  target: Target,
  dialect: Dialect,
  request: ModelRequest,
): Promise<Answer & { reasoning: string }> {
  const { signal } = request;
  for (let tries = 1; ; tries++) {
    signal.throwIfAborted();
    // Each attempt gets its own signal. The SDKs leave listeners on a signal, and the caller's lasts for a whole turn.
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    signal.addEventListener('abort', abort);
    let reasoning = '';
    let failure: Failure;
    try {
      const answer = await dialect.send({
        ...request,
        signal: attempt.signal,
        onText: (delta) => delta && request.onText(delta),
        onReasoning(delta) {
          reasoning += delta;
          if (delta) request.onReasoning(delta);
        },
      });
      signal.throwIfAborted();
      return { ...answer, reasoning };
    } catch (error) {
      abort();
      signal.throwIfAborted();
      failure = classify(error, runtime.redact);
    } finally {
      signal.removeEventListener('abort', abort);
    }
    runtime.debug('model failure', { model: target.id, tries, ...failure });
    if (tries < MAX_TRIES && dialect.adapt?.(failure.text, request)) continue;
    const error = toModelError(failure, target);
    const wait = waitAfter(failure, tries);
    if (wait === undefined) throw error;
    request.onRetry(`${error.message} (trying again in ${Math.ceil(wait / 1000)} s)`);
    await sleep(wait, undefined, { signal });
  }
}
