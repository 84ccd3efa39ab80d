import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../../src/base/processes.ts';
import { untilTrashIsEmpty } from '../../support/removal.ts';
import { sandbox } from '../../support/sandbox.ts';
import { gate, open } from '../../support/stubs.ts';

function setUp() {
  const box = sandbox();
  box.program('worker', `echo "$MUSTER_AGENT $SECRET" >> "$SANDBOX/started"; ${gate('$MUSTER_AGENT')}`);
  const file = path.join(box.root, 'started');
  const started = () => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\n') : []);
  const service = () => Number.parseInt(fs.readdirSync(`${box.paths.lock('service')}.lock`)[0], 10);
  const prompt = (count) =>
    box.json(['prompt', 'a task', '--name=w', `--agents=worker:${count}`, '--max-running=1'], {
      env: { SECRET: 's' },
    });
  return { box, started, service, prompt };
}

test('queued agents start in turn with no command running, each with the environment of its prompt', async () => {
  const { box, started, service, prompt } = setUp();
  expect((await prompt(4)).slice(1).map(({ status }) => status)).toEqual(['queued', 'queued', 'queued']);
  await expect.poll(service).toBeGreaterThan(0);
  const pid = service();
  await box.json(['stop', 'w-2']);
  open(box, 'w');
  await expect.poll(started).toEqual(['w s', 'w-3 s']);
  expect(box.sessions()).toHaveLength(2);
  await box.json(['kill', 'w-3']);
  await expect.poll(started).toEqual(['w s', 'w-3 s', 'w-4 s']);
  await box.json(['kill', 'all']);
  await expect.poll(() => isAlive(pid)).toBe(false);
  await untilTrashIsEmpty(box);
  expect(
    fs.readdirSync(box.paths.data, { recursive: true }).filter((file) => file.endsWith('queue.job')),
  ).toEqual([]);
});

test('the queue goes on after its service and tmux have died', async () => {
  const { box, started, service, prompt } = setUp();
  await prompt(2);
  await expect.poll(service).toBeGreaterThan(0);
  await expect.poll(started).toEqual(['w s']);
  process.kill(service(), 'SIGKILL');
  box.tmux('kill-server');
  await expect.poll(async () => (await box.json(['ls'])) && started()).toEqual(['w s', 'w-2 s']);
});

test("an agent that can't be started says why, and wait doesn't hang on it", async () => {
  const { box, prompt } = setUp();
  await prompt(2);
  box.repo.write({ 'muster.yaml': 'portRange: none' });
  open(box, 'w');
  expect(await box.muster(['wait'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/w-2 \(can't start: .*portRange/),
  });
});
