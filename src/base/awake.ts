/**
 * Measures the time during which this process could run. A time limit must not be used up while muster is suspended
 * or the machine sleeps. No system clock leaves out both, so a timer ticks, and long gaps between ticks are not
 * counted.
 */

/**
 * Time during which this process could run. A time limit must not be used up while muster is suspended or the
 * machine sleeps, and no clock of the system leaves both out, so the gaps are found by ticking.
 */

const TICK_MS = 200;
/** A tick that comes this late is taken for the end of a suspension. */
const GAP_MS = 1200;

type Stopwatch = {
  /** Returns the milliseconds since the start, without the gaps. */
  read(): number;
  stop(): void;
};

export function startStopwatch(): Stopwatch {
  let last = performance.now();
  let elapsed = 0;
  function read(): number {
    const now = performance.now();
    if (now - last < GAP_MS) elapsed += now - last;
    last = now;
    return elapsed;
  }
  const ticker = setInterval(read, TICK_MS).unref();
  return { read, stop: () => clearInterval(ticker) };
}

/** Like `setTimeout`, but only time awake counts. Returns a function that cancels it. */
export function afterAwake(ms: number, expire: () => void): () => void {
  const stopwatch = startStopwatch();
  let timer = setTimeout(check, Math.min(ms, GAP_MS));
  function cancel(): void {
    stopwatch.stop();
    clearTimeout(timer);
  }
  function check(): void {
    const left = ms - stopwatch.read();
    if (left > 0) {
      timer = setTimeout(check, Math.min(left, GAP_MS));
      return;
    }
    cancel();
    expire();
  }
  return cancel;
}
