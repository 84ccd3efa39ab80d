/**
 * Measures the time during which this process could run. A time limit must not be used up while muster is suspended
 * or the machine sleeps. No system clock leaves out both, so a timer ticks, and long gaps between ticks are not
 * counted.
 */

const TICK_MS = 200;
/** A deadline needs no reading in between, so it ticks more slowly, which spares a long watch most of its wake-ups. */
const DEADLINE_TICK_MS = 1200;
/** A tick that comes this late is taken for the end of a suspension. */
const LATE_MS = 1000;

type Stopwatch = {
  /** Returns the milliseconds since the start, without the gaps. */
  read(): number;
  stop(): void;
};

export function startStopwatch(tickMs = TICK_MS): Stopwatch {
  let last = performance.now();
  let elapsed = 0;
  function read(): number {
    const now = performance.now();
    if (now - last < tickMs + LATE_MS) elapsed += now - last;
    last = now;
    return elapsed;
  }
  const ticker = setInterval(read, tickMs).unref();
  return { read, stop: () => clearInterval(ticker) };
}

/** Like `setTimeout`, but only time awake counts. Returns a function that cancels it. */
export function afterAwake(ms: number, expire: () => void): () => void {
  const tickMs = Math.min(Math.max(ms / 2, TICK_MS), DEADLINE_TICK_MS);
  const stopwatch = startStopwatch(tickMs);
  let timer = setTimeout(check, Math.min(ms, tickMs));
  function cancel(): void {
    stopwatch.stop();
    clearTimeout(timer);
  }
  function check(): void {
    const left = ms - stopwatch.read();
    if (left > 0) {
      timer = setTimeout(check, Math.min(left, tickMs));
      return;
    }
    cancel();
    expire();
  }
  return cancel;
}
