import path from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/base/processes.ts';
import { run } from '../../src/base/run.ts';
import { sandbox } from '../support/sandbox.ts';

const placeIn = (box) => ({ cwd: box.root, env: box.env });

test('output and exit code come back as they are', async () => {
  const ran = await run(placeIn(sandbox()), 'sh', ['-c', 'cat; echo no >&2; exit 3'], { input: 'yes\n\n' });
  expect(ran).toEqual({ code: 3, stdout: 'yes\n\n', stderr: 'no\n', timedOut: false, overflowed: false });
});

test('a missing program is told from a missing folder', async () => {
  const box = sandbox();
  await expect(run(placeIn(box), 'no-such-program', [])).rejects.toThrow('no-such-program is not installed');
  const gone = path.join(box.root, 'gone');
  await expect(run({ cwd: gone, env: box.env }, 'sh', [])).rejects.toThrow(`Can't run sh in ${gone}`);
});

test('a background child that keeps the output open is not waited for', async () => {
  const { stdout } = await run(placeIn(sandbox()), 'sh', ['-c', 'sleep 600 & echo $!']);
  expect(isAlive(Number(stdout))).toBe(true);
});

test('a program that overruns is ended', async () => {
  expect(await run(placeIn(sandbox()), 'sleep', ['600'], { timeoutMs: 50 })).toMatchObject({
    code: 1,
    timedOut: true,
  });
});

test('a program that prints too much is ended, and the start of its output is kept', async () => {
  const ran = await run(placeIn(sandbox()), 'yes', [], { maxBytes: 1000 });
  expect(ran).toMatchObject({ overflowed: true, timedOut: false });
  expect(ran.stdout.length).toBeGreaterThan(1000);
  expect(ran.stdout.length).toBeLessThan(1_000_000);
});

test('a program that something else killed is not taken for one that exited 1', async () => {
  expect(await run(placeIn(sandbox()), 'sh', ['-c', 'kill -KILL $$'])).toMatchObject({ code: 137 });
});
