import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { leadOf } from '../support/team.ts';

const IDLE = 'agents: {idle: {command: [idle]}}\n';

async function scene(config = '') {
  const box = sandbox({ config: IDLE + config });
  return { box, repo: box.repo, lead: await leadOf(box) };
}

test('a lead chooses nothing that is run', async () => {
  const { box, lead } = await scene();
  const starting = (task, more) =>
    lead.prepare('start_workers', { tasks: [{ prompt: 'go', ...task }], ...more });
  await expect(starting({ program: 'sh -c' })).rejects.toThrow('neither a program that muster knows');
  await expect(starting({ program: 'idle:1,sh' })).rejects.toThrow('the name of one program');
  await expect(starting({ program: 'idle', prompt: '!ls' })).rejects.toThrow('leading ! or /');
  await expect(starting({ model: '--autonomy=full' })).rejects.toThrow('not a plain model name');
  await expect(starting({}, { config: 'other.yaml' })).rejects.toThrow('config');
  await expect(lead.prepare('compare_workers', { check: 'true' })).rejects.toThrow('check');
  expect(await starting({})).toMatchObject({ action: { type: 'tool', name: 'start_workers' } });
  expect(box.sessions()).toEqual([]);
});

test('a request holds the whole of each task and message', async () => {
  const { lead } = await scene();
  const long = `${'word '.repeat(1000)}\nthe end`;
  const tasks = [{ prompt: long, name: 'try', attempts: 2, program: 'idle' }, { prompt: 'short' }];
  expect((await lead.prepare('start_workers', { tasks, dirty: true })).detail.split('\n')).toEqual([
    'start 3 workers with your uncommitted changes',
    'try, idle, 2 attempts:',
    `  ${'word '.repeat(1000)}`,
    '  the end',
    'builtin:',
    '  short',
  ]);
  await lead.start('ann', 'idle');
  const { detail } = await lead.prepare('message_worker', { name: 'ann', message: long });
  expect(detail).toBe(`message ann:\n${long}`);
});

test('a lead has a bounded team of its own, which starts no agents', async () => {
  const { box, lead } = await scene('team: {maxWorkers: 1}');
  const input = { tasks: [{ prompt: 'go', program: 'idle' }] };
  // Both pass the early check, so only the one under the lock can stop the second.
  const calls = [await lead.prepare('start_workers', input), await lead.prepare('start_workers', input)];
  const outcomes = await Promise.allSettled(calls.map((call) => call.run()));
  expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
    expect.stringContaining('over the limit of 1'),
  ]);
  const [{ name, id, lead: owner, worktree_path }] = Object.values(box.state().agents);
  expect(owner).toBe('c1');

  const other = await leadOf(box, 'c2');
  for (const [tool, input] of Object.entries({
    message_worker: { name, message: 'hi' },
    read_worker: { name, what: 'diff' },
    land_worker: { name },
    wait_for_workers: { names: [name] },
    compare_workers: { names: [id] },
    dismiss_workers: { names: ['all'] },
  }))
    await expect(other.prepare(tool, input)).rejects.toThrow('You have no worker named');
  await expect(lead.prepare('message_worker', { name, message: '!ls' })).rejects.toThrow('leading ! or /');

  for (const context of [{ env: { ...box.env, MUSTER_AGENT_ID: id } }, { cwd: worktree_path }])
    await expect(box.start('nested', {}, context)).rejects.toThrow("workers don't start agents");
});

test('what lands is what was shown, as one commit, and later work stays with the worker', async () => {
  const { repo, lead } = await scene();
  const ann = await lead.start('ann', 'idle');
  ann.commit({ 'secret.txt': 'x\n' });
  ann.write({ 'secret.txt': null, 'a.txt': 'shown\n' });
  const call = await lead.prepare('land_worker', { name: 'ann', message: 'Add a' });
  expect(call).toMatchObject({ title: 'land ann on main: Add a', action: { name: 'land_worker' } });
  expect(call.confirm.patch).toContain('+shown');
  expect(repo.has('a.txt')).toBe(false);

  ann.write({ 'a.txt': 'later\n', 'b.txt': 'later\n' });
  expect((await call.run()).text).toContain('Landed a.txt on main');
  expect([repo.read('a.txt'), repo.has('b.txt'), ann.read('a.txt')]).toEqual(['shown\n', false, 'later\n']);
  expect(repo.git('log', '--format=%s')).toBe('Add a\nfirst');
});

test('a failed check, or a hook that adds to the approved work, lands nothing', async () => {
  const { repo, lead } = await scene('check: test ! -e bad');
  const ann = await lead.start('ann', 'idle');
  ann.write({ bad: 'x\n' });
  await expect(lead.run('land_worker', { name: 'ann' })).rejects.toMatchObject({
    kind: 'check',
    details: { hint: 'send ann the failure, then land again' },
  });

  ann.write({ bad: null, good: 'x\n' });
  const hook = '#!/bin/sh\necho hooked > extra; git add extra\n';
  fs.writeFileSync(path.join(repo.dir, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
  await expect(lead.run('land_worker', { name: 'ann' })).rejects.toThrow('changed the approved work');
  expect(repo.git('log', '--format=%s')).toBe('first');
  expect((await lead.prepare('land_worker', { name: 'ann' })).confirm.patch).toContain('+hooked');
});

test('a wait is bounded, a long diff comes in pages, and changed config is asked about once', async () => {
  const { repo, lead } = await scene();
  const ann = await lead.start('ann', 'idle');
  expect(await lead.run('wait_for_workers', { timeout_seconds: 0 })).toContain('Timed out waiting for ann');
  const turn = new AbortController();
  const cancelling = { signal: turn.signal, notice: () => turn.abort() };
  await expect(lead.run('wait_for_workers', {}, cancelling)).rejects.toMatchObject({ name: 'AbortError' });

  const lines = Array.from({ length: 700 }, (_, n) => `${n} ${'x'.repeat(100)}`);
  ann.write({ long: `${lines.join('\n')}\n` });
  const first = await lead.run('read_worker', { name: 'ann', what: 'diff' });
  const offset = Number(/more cut; go on with offset (\d+)\]$/.exec(first)[1]);
  const second = await lead.run('read_worker', { name: 'ann', what: 'diff', offset });
  expect(`${first}\n${second}`.match(/(?<=^\+)\d.*/gm)).toEqual(lines);

  repo.write({ 'muster.yaml': `${IDLE}notify: "true"\n` });
  const asked = await lead.prepare('wait_for_workers', { timeout_seconds: 0 });
  expect(asked).toMatchObject({ action: {}, confirm: { reason: expect.stringContaining('under notify') } });
  await asked.run();
  expect(await lead.prepare('wait_for_workers')).not.toHaveProperty('action');
});
