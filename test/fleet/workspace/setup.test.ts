import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../../src/base/processes.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { warm } from '../../../src/fleet/pool/warm.ts';
import { readLogs } from '../../../src/fleet/session/logs.ts';
import { resumeAgents } from '../../../src/fleet/session/resume.ts';
import { stopAgents } from '../../../src/fleet/session/stop.ts';
import { sandbox } from '../../support/sandbox.ts';
import { gate, installRecorder, open, written } from '../../support/stubs.ts';

const list = (box) => listAgents(box.context(), {});

test('setup runs once, before the program and the dev server, without holding up prompt', async () => {
  const note = (word) => `echo ${word} >> "$SANDBOX/order"`;
  const config = {
    setup: [gate('setup'), note('setup')],
    devCommand: note('next'),
    portRange: '22020-22029',
  };
  const box = sandbox({ config: JSON.stringify(config) });
  box.program('noter', `${note('next')}; exec sleep 600`);
  const order = () => written(path.join(box.root, 'order'));
  await box.start('sarah', { agents: 'noter' });
  await expect.poll(() => list(box)).toMatchObject([{ status: 'starting', detail: 'running setup' }]);
  open(box, 'setup');
  await expect.poll(order).toBe('setup\nnext\nnext\n');
  await stopAgents(box.context(), { names: ['sarah'] });
  await resumeAgents(box.context(), {});
  await expect.poll(order).toBe('setup\nnext\nnext\nnext\nnext\n');
});

test('a failed setup shows in ls and logs, and resume tries it again with the prompt', async () => {
  const box = sandbox({
    config: 'setup: echo no network; exit 4\ndevCommand: touch served\nportRange: 22030-22039\n',
  });
  const recorded = installRecorder(box);
  const sarah = await box.start('sarah', { agents: 'recorder' });
  await expect.poll(() => list(box)).toMatchObject([{ status: 'exited', exitCode: 4, dev: 'down' }]);
  expect((await box.muster(['ls'])).stdout).toContain('setup failed');
  expect((await readLogs(box.context(), { name: 'sarah' })).lines).toContain('no network');
  expect(sarah.has('served')).toBe(false);

  box.repo.write({ 'muster.yaml': 'setup: "true"\n' });
  await resumeAgents(box.context(), {});
  expect(await recorded('sarah')).toMatchObject({ args: ['a task'], starts: 1 });
});

test('named ports are all different, and reach the program, the dev server and teardown', async () => {
  const config = {
    ports: ['api', 'my-db'],
    portRange: '22040-22045',
    devCommand: `echo '$PORT $PORT_API' > dev.tmp && mv dev.tmp dev.txt`,
    teardown: 'echo "$PWD $PORT_MY_DB" > "$SANDBOX/down"',
  };
  const box = sandbox({ config: JSON.stringify(config) });
  const recorded = installRecorder(box);
  const [sarah, emily] = [await box.start('sarah', { agents: 'recorder' }), await box.start('emily')];
  const { api, my_db } = sarah.ports;
  expect(new Set([sarah, emily].flatMap(({ port, ports }) => [port, ports.api, ports.my_db])).size).toBe(6);
  expect((await recorded('sarah')).env).toMatchObject({ PORT_API: `${api}`, PORT_MY_DB: `${my_db}` });
  expect(await written(path.join(sarah.dir, 'dev.txt'))).toBe(`${sarah.port} ${api}\n`);
  await expect(box.start('john')).rejects.toThrow('not enough free ports');
  await killAgents(box.context(), { names: ['sarah'] });
  expect(await written(path.join(box.root, 'down'))).toBe(`${sarah.dir} ${my_db}\n`);
});

test("a teardown that fails or can't run is reported, and costs no work", async () => {
  const box = sandbox({ config: 'teardown: rm x.txt; echo no docker; exit 3\n' });
  (await box.start('sarah')).write({ 'x.txt': 'x\n' });
  fs.rmSync((await box.start('emily')).dir, { recursive: true });
  const [sarah, emily] = await killAgents(box.context(), { names: ['all'] });
  expect(sarah).toMatchObject({ killed: true, problem: { output: 'no docker\n' } });
  expect(box.repo.git('show', `${sarah.snapshot}:x.txt`)).toBe('x');
  expect(emily.killed).toBe(true);
  expect(box.warnings).toEqual(['No teardown was run for emily: its worktree is missing.']);
});

test('a teardown that prints 600 MB succeeds, in little memory', async () => {
  const box = sandbox({ config: 'teardown: head -c 600000000 /dev/zero\n' });
  await box.start('sarah');
  const peakBefore = process.resourceUsage().maxRSS;
  const [sarah] = await killAgents(box.context(), { names: ['sarah'] });
  expect(sarah.problem).toBeUndefined();
  const growthInMegabytes = (process.resourceUsage().maxRSS - peakBefore) / 1024;
  expect(growthInMegabytes).toBeLessThan(200);
});

test('cancelling a kill ends its teardown, and the agent is still removed', async () => {
  const box = sandbox({ config: 'teardown: echo $$ > "$SANDBOX/pid"; exec sleep 600\n' });
  await box.start('sarah');
  const cancel = new AbortController();
  const killing = killAgents(box.context({ signal: cancel.signal }), { names: ['sarah'] });
  const pid = Number(await written(path.join(box.root, 'pid')));
  cancel.abort();
  expect(await killing).toMatchObject([{ killed: true, problem: { kind: 'interrupted' } }]);
  expect(isAlive(pid)).toBe(false);
});

test('what the post-checkout hook writes is no work, in a new worktree or in a spare', async () => {
  const box = sandbox();
  const hook = box.program('hook', 'echo generated > version.txt; echo stamped >> README.md');
  fs.copyFileSync(hook, path.join(box.repo.dir, '.git/hooks/post-checkout'));
  const sarah = await box.start('sarah');
  await warm(box.context(), { size: 1 });
  const emily = await box.start('emily');
  sarah.write({ 'sarah.txt': 'work\n' });
  emily.write({ 'emily.txt': 'work\n' });
  for (const name of ['sarah', 'emily']) await box.json(['checkpoint', name, 'land']);
  expect(emily.read('version.txt')).toBe('generated\n');
  expect(box.repo.git('ls-files').split('\n')).toEqual(['README.md', 'emily.txt', 'sarah.txt']);
  expect(box.repo.read('README.md')).toBe('shop\n');
});
