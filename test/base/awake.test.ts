import { expect, onTestFinished, test, vi } from 'vitest';
import { poll } from '../../src/base/poll.ts';
import { run } from '../../src/base/run.ts';
import { runUserCommand } from '../../src/fleet/workspace/user-command.ts';
import { sandbox } from '../support/sandbox.ts';

/** Stops this thread, timers and all, as a suspension would. */
const suspend = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test('a program that ended while muster was suspended has not timed out', async () => {
  const box = sandbox();
  const place = { cwd: box.root, env: box.env };
  await runUserCommand(place, 'true', { timeoutMs: 60_000 });
  const outcomes = Promise.all([
    runUserCommand(place, 'sleep 0.3', { timeoutMs: 1000 }),
    run(place, 'sleep', ['0.3'], { timeoutMs: 1000 }),
  ]);
  // After an immediate, Node runs the timers that are due before it hears of an exit, as it does after SIGCONT.
  setTimeout(() => setImmediate(suspend, 1500), 50);
  expect(await outcomes).toMatchObject([
    { exitCode: 0, timedOut: false },
    { code: 0, timedOut: false },
  ]);
});

test('an hour asleep is not taken from a wait', async () => {
  const now = performance.now.bind(performance);
  let probes = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + (probes > 0 ? 3_600_000 : 0));
  onTestFinished(() => clock.mockRestore());
  expect(await poll(() => ++probes === 3, { timeoutMs: 60_000 })).toBe(true);
});
