import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { acquireLock, confirmLock, isLocked, tryLock, withLock } from '../../src/base/lock.ts';
import { newHolderName } from '../../src/base/lock-holder.ts';
import { system } from '../../src/base/system/index.ts';
import { sandbox } from '../support/sandbox.ts';
import { sourceScript } from '../support/source-script.ts';

const HOLDER = `
import { acquireLock } from './base/lock.ts';
const locks = await Promise.all(process.argv.slice(2).map((file) => acquireLock(file)));
process.on('message', async (order) => {
  if (order === 'release') await locks[0].release();
  process.exit(0);
});
process.send('holding');`;

async function holderOf(box, ...files) {
  const child = sourceScript(box, HOLDER)(...files);
  await child.getOneMessage();
  return { child };
}

const longAgo = new Date(Date.now() - 3_600_000);

test('a lock has one holder, and leaves nothing behind when the action throws', async () => {
  const file = path.join(sandbox().root, 'locks/one');
  const action = async () => {
    expect(isLocked(file)).toBe(true);
    expect(await tryLock(file)).toBeUndefined();
    throw new Error('from the action');
  };
  await expect(withLock(file, action)).rejects.toThrow('from the action');
  expect(fs.readdirSync(path.dirname(file))).toEqual([]);
});

test('waiting for a lock can time out, naming the holder, or be interrupted', async () => {
  const file = path.join(sandbox().root, 'one');
  await withLock(file, async () => {
    await expect(acquireLock(file, { timeoutMs: 20 })).rejects.toMatchObject({
      kind: 'timeout',
      message: expect.stringContaining(`pid ${process.pid}`),
    });
    await expect(acquireLock(file, { signal: AbortSignal.abort() })).rejects.toMatchObject({
      name: 'AbortError',
    });
  });
});

test('a wait is announced only if the lock has a holder, however slow the machine is', async () => {
  const file = path.join(sandbox().root, 'one');
  const onWait = vi.fn();
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const acquiring = acquireLock(file, { onWait });
  vi.advanceTimersByTime(60_000);
  vi.useRealTimers();
  const first = await acquiring;
  expect(onWait).not.toHaveBeenCalled();

  await withLock(file, () => {}, { onWait: onWait.mockImplementation(first.release) });
  expect(onWait).toHaveBeenCalledOnce();
});

test('a holder that is alive keeps its lock fresh', async () => {
  const file = path.join(sandbox().root, 'one');
  await withLock(file, async (lock) => {
    const beat = () => fs.statSync(`${file}.lock`).mtimeMs;
    const first = beat();
    await expect.poll(beat).not.toBe(first);
    expect(lock.isHeld()).toBe(true);
  });
});

test.each([
  ['names no holder', ''],
  ['is from another machine', '999999999-abc@elsewhere'],
  ['is from a container with our host name', `999999999-abc_1_other@${encodeURIComponent(os.hostname())}`],
  ['names a pid that has been reused', newHolderName().replace(/_[^_]*_/, '_1_')],
])('a lock that %s is respected until it is old', async (_, holder) => {
  const file = path.join(sandbox().root, 'one');
  fs.mkdirSync(path.join(`${file}.lock`, holder), { recursive: true });
  expect(await tryLock(file)).toBeUndefined();
  fs.utimesSync(`${file}.lock`, longAgo, longAgo);
  expect(await withLock(file, (lock) => lock.isHeld(), { timeoutMs: 0 })).toBe(true);
});

test("processes that race for a dead process's lock never both get it", async () => {
  const box = sandbox();
  const files = Array.from({ length: 200 }, (_, n) => path.join(box.root, `race/${n}`));
  const { child: dead } = await holderOf(box, ...files);
  dead.kill('SIGKILL');
  await dead;
  // Half as they would be after a crash in mid-release.
  for (const file of files.slice(100)) {
    fs.rmdirSync(path.join(`${file}.lock`, fs.readdirSync(`${file}.lock`)[0]));
    fs.utimesSync(`${file}.lock`, longAgo, longAgo);
  }
  const racer = sourceScript(
    box,
    `import { tryLock } from './base/lock.ts';
process.on('message', async (file) => process.send(Boolean(await tryLock(file, Infinity))));
process.send('ready');`,
  );
  const racers = Array.from({ length: 6 }, () => racer());
  const answers = () => Promise.all(racers.map((child) => child.getOneMessage()));
  await answers();

  const winners = [];
  for (const file of files) {
    const round = answers();
    await Promise.all(racers.map((child) => child.sendMessage(file)));
    winners.push((await round).filter(Boolean).length);
  }
  expect(winners).toEqual(files.map(() => 1));
});

test.each(['release', 'exit'])(
  "a stalled holder that wakes to %s leaves the new holder's lock",
  async (order) => {
    const box = sandbox();
    const file = path.join(box.root, 'one');
    const { child } = await holderOf(box, file);
    child.kill('SIGSTOP');
    const lock = await acquireLock(file, { staleMs: 100 });

    await child.sendMessage(order);
    child.kill('SIGCONT');
    expect(await child).toMatchObject({ exitCode: 0, stderr: '' });
    expect(lock.isHeld()).toBe(true);
    expect(await tryLock(file)).toBeUndefined();
    await lock.release();
  },
);

test('a suspended holder keeps its lock however old, whatever the host is called, until it dies', async () => {
  const box = sandbox();
  const file = path.join(box.root, 'one');
  const { child } = await holderOf(box, file);
  child.kill('SIGSTOP');
  await expect.poll(() => system.inspectProcess(child.pid).isStopped).toBe(true);
  const fence = path.join(`${file}.lock`, fs.readdirSync(`${file}.lock`)[0]);
  fs.renameSync(fence, fence.replace(/@[^@]*$/, '@its-old-name'));
  fs.utimesSync(`${file}.lock`, longAgo, longAgo);

  expect([isLocked(file), await tryLock(file)]).toEqual([true, undefined]);
  await expect(acquireLock(file, { timeoutMs: 0 })).rejects.toMatchObject({
    details: { hint: expect.stringContaining(`kill -CONT ${child.pid}`) },
  });
  expect(() => confirmLock(file)).toThrow('lost its lock');
  const warn = (message) => box.warnings.push(message) && child.kill('SIGKILL');
  await withLock(file, () => confirmLock(file), { warn });
  expect(box.warnings).toEqual([expect.stringContaining(`suspended (pid ${child.pid})`)]);
});

test("a holder keeps its lock when something else sets the lock's time", async () => {
  const file = path.join(sandbox().root, 'one');
  await withLock(file, async (lock) => {
    fs.utimesSync(`${file}.lock`, longAgo, longAgo);
    const beat = () => fs.statSync(`${file}.lock`, { throwIfNoEntry: false })?.mtimeMs;
    const touched = beat();
    await expect.poll(beat).not.toBe(touched);
    expect(lock.isHeld()).toBe(true);
  });
});
