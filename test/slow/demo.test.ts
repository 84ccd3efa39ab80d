import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { listProcesses } from '../../src/base/processes.ts';
import { sandbox } from '../support/sandbox.ts';

const fromRoot = (file) => path.resolve(import.meta.dirname, '../..', file);

function startDemo() {
  const box = sandbox();
  const tmp = path.join(box.root, 'd');
  fs.mkdirSync(tmp);
  const options = { env: { ...box.env, TMPDIR: tmp }, extendEnv: false, reject: false, detached: true };
  const leftovers = () => [
    ...fs.readdirSync(tmp),
    ...fs.readdirSync(box.env.TMUX_TMPDIR),
    ...fs.readdirSync(box.home).filter((name) => name !== '.gitconfig'),
    ...listProcesses().filter((entry) => entry.variable('HOME')?.startsWith(tmp)),
  ];
  return { demo: execa(process.execPath, [fromRoot('scripts/demo/main.mjs')], options), leftovers };
}

test('the demo runs the cycle, and leaves nothing', async () => {
  const { demo, leftovers } = startDemo();
  const { exitCode, stdout, stderr } = await demo;
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain('The agents are scripted');
  expect(stdout.match(/"shipping":\d+/g)).toEqual(['"shipping":0', '"shipping":500', '"shipping":0']);
  expect(stdout).toContain('flagged: removes a test from test/cart.test.js');
  expect(stdout).toMatch(/^ON THE CODE OF.*\nmain +fail +fail\n\w+ +pass +pass\n\w+ +fail +pass$/m);
  expect(stdout).toMatch(/^(\w+) is first: .*; \w+ fails \1's\.\nVerdict: proven$/m);
  expect(stdout).toMatch(/Landed \w+'s work on main/);
  expect(stdout.match(/saved as the snapshot/g)).toHaveLength(2);
  await expect.poll(leftovers).toEqual([]);
});

test.each(['$ muster prompt', '$ muster ls'])('Ctrl+C during %s leaves nothing', async (moment) => {
  const { demo, leftovers } = startDemo();
  demo.stdout.on('data', (chunk) => {
    if (String(chunk).includes(moment)) process.kill(-demo.pid, 'SIGINT');
  });
  expect(await demo).toMatchObject({ exitCode: 130, stdout: expect.not.stringContaining('Landed') });
  await expect.poll(leftovers).toEqual([]);
});

test("the shop's tests pass as it is, and after each scripted attempt", async () => {
  const box = sandbox();
  async function failuresAfter(attempt) {
    const options = { cwd: path.join(box.root, `attempt-${attempt}`), env: box.env, extendEnv: false };
    fs.cpSync(fromRoot('examples/shop'), options.cwd, { recursive: true });
    const agent = [fromRoot('examples/scripted-agent/agent.mjs'), `${attempt}`, 'a task'];
    if (attempt > 0) await execa('node', agent, { ...options, stdin: 'ignore' });
    const { stdout } = await execa('node', ['--test', '--test-reporter=tap'], { ...options, reject: false });
    return /^# fail (\d+)/m.exec(stdout)?.[1];
  }
  expect(await Promise.all([0, 1, 2, 3].map(failuresAfter))).toEqual(['0', '0', '0', '0']);
});
