import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { TESTED_VERSIONS } from '../../../src/agents/versions.ts';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
import { diagnose } from '../../../src/fleet/doctor/doctor.ts';
import { prune } from '../../../src/fleet/kill/prune.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { listHistory } from '../../../src/fleet/undo/list-history.ts';
import { sandbox } from '../../support/sandbox.ts';

const FILES = { 'README.md': 'shop\n', 'src/app.txt': 'one\n', 'far/away.txt': 'far\n' };

const remove = (target) => fs.rmSync(target, { recursive: true });

/** All but the tools, the programs and the service. */
const findings = async (ctx, fix = false) =>
  (await diagnose(ctx, { fix })).filter(
    ({ subject }) =>
      !['git', 'tmux', 'builtin', 'sandbox', 'service', ...TESTED_VERSIONS.keys()].includes(subject),
  );

const workOf = async (ctx) => (await diffAgent(ctx, { name: 'sarah' })).files.map((file) => file.path);

async function repair(ctx) {
  expect(await findings(ctx)).toMatchObject([{ level: 'problem', fixable: true }]);
  expect(await findings(ctx, true)).toMatchObject([{ level: 'fixed' }]);
  expect(await findings(ctx)).toEqual([]);
}

async function workingAgent(box) {
  const sarah = await box.start('sarah');
  sarah.commit({ 'committed.txt': 'c\n' });
  sarah.write({ 'staged.txt': 's\n', 'untracked.txt': 'u\n' });
  sarah.git('add', 'staged.txt');
  return sarah;
}

const ALL_WORK = ['committed.txt', 'staged.txt', 'untracked.txt'];

test.for([
  ['has junk after it', (text) => `${text}junk`],
  ['is cut in half', (text) => text.slice(0, text.length / 2)],
  ['is missing', () => undefined],
])('a state file that %s stops other commands, and is rebuilt', async ([, damage]) => {
  const box = sandbox();
  const sarah = await box.start('sarah');
  sarah.write({ 'x.txt': 'x\n' });
  const [state, damaged] = [box.state(), damage(fs.readFileSync(box.paths.state, 'utf8'))];
  if (damaged) fs.writeFileSync(box.paths.state, damaged);
  else remove(box.paths.state);

  const ctx = box.context();
  for (const command of [() => listAgents(ctx, {}), () => box.start('emily'), () => prune(ctx, {})]) {
    await expect(command()).rejects.toMatchObject({
      message: expect.stringContaining(box.paths.state),
      details: { hint: expect.stringContaining('muster doctor --fix') },
    });
  }
  await repair(ctx);
  expect(box.state()).toEqual(state);
  const kept = fs.readdirSync(box.paths.data).filter((name) => name.includes('damaged'));
  expect(kept.map(box.at(box.paths.data).read)).toEqual(damaged ? [damaged] : []);
  expect(sarah.read('x.txt')).toBe('x\n');
});

test.for([
  ['a deleted worktree', (sarah) => remove(sarah.dir), ALL_WORK.slice(0, 2)],
  ['a deleted .git file', (sarah) => remove(path.join(sarah.dir, '.git')), ALL_WORK],
  ['a lost registration', (sarah) => remove(sarah.git('rev-parse', '--git-dir')), ALL_WORK],
  ['a deleted branch', (sarah, repo) => repo.git('update-ref', '-d', `refs/heads/${sarah.branch}`), ALL_WORK],
])('repairs %s in a sparse checkout, with the work that is left', async ([, damage, left]) => {
  const box = sandbox({ files: FILES });
  box.repo.git('sparse-checkout', 'set', 'src');
  damage(await workingAgent(box), box.repo);
  await repair(box.context());
  expect(await workOf(box.context())).toEqual(left);
});

test.for([
  ['alone', '', () => {}],
  ['with its worktrees inside', 'worktreeRoot: .trees', () => {}],
  ['and left a link', '', (box) => fs.symlinkSync('moved', box.repo.dir)],
  ['and gave way to another', '', (box) => box.newRepository('shop')],
])('follows a repository that moved %s', async ([, config, afterwards]) => {
  const box = sandbox({ config });
  await workingAgent(box);
  const ctx = box.context({ cwd: path.join(box.root, 'moved') });
  fs.renameSync(box.repo.dir, ctx.cwd);
  afterwards(box);
  await repair(ctx);
  expect(await workOf(ctx)).toEqual(ALL_WORK);
  expect(await listHistory(ctx)).toMatchObject([{ action: 'prompt' }]);
});

test('records an agent again that was dropped from the state', async () => {
  const box = sandbox();
  const { id } = await box.start('sarah');
  fs.writeFileSync(box.paths.state, '{"version": 1, "agents": {}}');
  expect(await findings(box.context(), true)).toMatchObject([{ level: 'fixed', subject: 'sarah' }]);
  expect(await listAgents(box.context(), {})).toMatchObject([{ id, name: 'sarah' }]);
});

test("one unreadable worktree doesn't hide the faults of the next", async () => {
  const box = sandbox();
  const [sarah, emily] = [await box.start('sarah'), await box.start('emily')];
  fs.writeFileSync(path.join(sarah.git('rev-parse', '--git-dir'), 'HEAD'), 'junk');
  remove(emily.dir);
  expect(await findings(box.context())).toMatchObject([
    { subject: 'sarah', level: 'problem', fixable: false },
    { subject: 'emily', level: 'problem', fixable: true },
  ]);
});

test("touches nothing that muster didn't make, however much it looks like muster's", async () => {
  const box = sandbox();
  const sarah = await box.start('sarah');
  remove(sarah.dir);
  const [stray, unmounted] = [path.join(box.paths.worktrees, 'mine'), path.join(box.root, 'unmounted')];
  box.repo.git('worktree', 'add', '-b', 'amy-shop-a1b2c3d-1798199801', stray);
  box.repo.git('worktree', 'add', unmounted);
  remove(unmounted);
  box.tmux('new-session', '-d', '-s', 'agent-shop-a1b2c3d-amy', 'cat');
  const world = () => [box.repo.git('worktree', 'list').replace(/.*sarah.*/, ''), box.sessions()];
  const before = world();
  expect(await findings(box.context(), true)).toMatchObject([
    { level: 'fixed', subject: 'sarah' },
    { level: 'note', subject: 'worktree' },
    { level: 'note', subject: 'branch' },
  ]);
  expect(world()).toEqual(before);
  expect(box.at(stray).read('README.md')).toBe('shop\n');
});

test('exits 0 with only notes, and 1 for a tool that is too old or a bad config', async () => {
  const box = sandbox({ config: 'defaultAgents: idle,absent\n' });
  const healthy = await box.muster(['doctor']);
  expect(healthy.exitCode).toBe(0);
  expect(healthy.stdout).toMatch(/^ok +git: .*\nok +tmux: .*\nok +idle: .*\nnote +absent: Can't find/);
  box.repo.write({ 'muster.yaml': 'portRange: many\n' });
  expect(await findings(box.context())).toMatchObject([{ level: 'problem', subject: 'config' }]);
  box.program('git', 'echo git version 2.30.1');
  const old = await box.muster(['doctor']);
  expect([old.exitCode, old.stdout]).toEqual([1, expect.stringContaining('2.30.1 is too old')]);
});
