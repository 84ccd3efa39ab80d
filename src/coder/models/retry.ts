import { setTimeout as sleep } from 'node:timers/promises';
import type { BaseRuntime } from '../base/runtime.ts';
import { type Answer, type Dialect, type Route, withoutSealed } from './dialect.ts';
import { classify, type Failure, MAX_WAIT_MS, toModelError } from './failures.ts';
import type { ModelRequest } from './model.ts';

const MAX_TRIES = 5;
/** An unreachable server usually means a wrong address, which the user should be told about quickly. */
const MAX_TRIES_UNREACHABLE = 2;
const FIRST_WAIT_MS = 500;
const LONGEST_BACK_OFF_MS = 40_000;
/** A busy server is waited for this long in all, since nobody may be there to start the turn again. */
const PATIENCE_MS = 10 * 60_000;

function isWorthAnotherTry(failure: Failure, tries: number, waitedMs: number): boolean {
  if (!failure.isTransient) return false;
  if (failure.isUnreachable) return tries < MAX_TRIES_UNREACHABLE;
  // A server that keeps asking for no wait at all can't be waited out.
  const canOutwait = failure.isBusy && failure.retryAfterMs !== 0;
  return canOutwait ? waitedMs < PATIENCE_MS : tries < MAX_TRIES;
}

/** Returns how many ms to wait after attempt number `tries`, or undefined to give up. */
export function waitAfter(failure: Failure, tries: number, waitedMs = 0): number | undefined {
  if (!isWorthAnotherTry(failure, tries, waitedMs)) return undefined;
  // The random part keeps agents that were refused at the same moment from all retrying at the same moment.
  const backOff = Math.min(FIRST_WAIT_MS * 2 ** (tries - 1), LONGEST_BACK_OFF_MS) * (1 + Math.random() / 2);
  const asked = failure.retryAfterMs ?? backOff;
  if (asked > MAX_WAIT_MS) return undefined;
  // Short waits that have not helped by now would only add to the server's load.
  return tries < MAX_TRIES ? asked : Math.max(asked, backOff);
}

/** Notes a new demand that the refusal makes, and returns whether there was one. */
function learnFrom(refusal: string, { demands = {} }: Dialect, { lessons }: Route): boolean {
  const [name] =
    Object.entries(demands).find(([name, words]) => !lessons.has(name) && words.test(refusal)) ?? [];
  if (name) lessons.add(name);
  return name !== undefined;
}

/**
 * Sends a request until it succeeds or fails for good. The SDKs' own retries are turned off, because they are silent
 * and don't cover a stream that breaks.
 */
export async function sendWithRetries(
  runtime: BaseRuntime,
  target: Route,
  dialect: Dialect,
  request: ModelRequest,
): Promise<Answer & { reasoning: string; voidsThinking: boolean }> {
  const { signal } = request;
  let { messages } = request;
  let voidsThinking = false;
  let tries = 0;
  let waitedMs = 0;
  for (;;) {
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
        messages,
        signal: attempt.signal,
        onText: (delta) => delta && request.onText(delta),
        onReasoning(delta) {
          reasoning += delta;
          if (delta) request.onReasoning(delta);
        },
      });
      signal.throwIfAborted();
      return { ...answer, reasoning, voidsThinking };
    } catch (error) {
      abort();
      signal.throwIfAborted();
      failure = classify(error, runtime.redact);
    } finally {
      signal.removeEventListener('abort', abort);
    }
    runtime.debug('model failure', { model: target.id, tries, ...failure });
    if (learnFrom(failure.text, dialect, target)) continue;
    if (!voidsThinking && dialect.staleReasoning?.test(failure.text)) {
      messages = messages.map((message) => withoutSealed(target.id, message));
      voidsThinking = true;
      continue;
    }
    const error = toModelError(failure, target);
    const wait = waitAfter(failure, ++tries, waitedMs);
    if (wait === undefined) throw error;
    waitedMs += wait;
    request.onRetry(`${error.message} (trying again in ${Math.ceil(wait / 1000)} s)`);
    await sleep(wait, undefined, { signal });
  }
}
