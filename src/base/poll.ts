import { setTimeout as sleep } from 'node:timers/promises';
import { startStopwatch } from './awake.ts';

type PollOptions = { timeoutMs?: number | undefined; everyMs?: number; signal?: AbortSignal | undefined };

/**
 * Calls `probe` until it gives something truthy, and returns that, or undefined when the time is up. Time that this
 * process spends suspended or asleep doesn't count.
 */
export async function poll<T>(
  probe: () => T | false | undefined | Promise<T | false | undefined>,
  { timeoutMs = Number.POSITIVE_INFINITY, everyMs = 100, signal }: PollOptions = {},
): Promise<T | undefined> {
  const stopwatch = startStopwatch();
  try {
    for (let pause = Math.min(5, everyMs); ; pause = Math.min(pause * 2, everyMs)) {
      const found = await probe();
      if (found) return found;
      const left = timeoutMs - stopwatch.read();
      if (left <= 0) return undefined;
      await sleep(Math.min(pause, left), undefined, { signal });
    }
  } finally {
    stopwatch.stop();
  }
}

/** Runs `action` until `signal` aborts, with a pause after each run, so that runs never overlap. */
export async function repeat(
  action: () => Promise<void>,
  pauseMs: number,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await action();
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}

/**
 * Wraps `action` so that its runs never overlap. Of the values that come during a run, only the latest is taken up
 * afterwards. `action` must not reject.
 */
export function latestOnly<T>(action: (value: T) => Promise<void>): (value: T) => void {
  let next: { value: T } | undefined;
  let isRunning = false;
  async function drain(): Promise<void> {
    isRunning = true;
    while (next) {
      const { value } = next;
      next = undefined;
      await action(value);
    }
    isRunning = false;
  }
  return (value) => {
    next = { value };
    if (!isRunning) void drain();
  };
}
