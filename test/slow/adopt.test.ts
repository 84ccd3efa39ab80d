import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkWorktrees } from '../../src/fleet/doctor/worktrees.ts';
import { killAgents, resetAll } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { adoptWorktree } from '../../src/fleet/start/adopt.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { sandbox } from '../support/sandbox.ts';

function withWorktree(...head) {
  const config = 'setup: touch "$HOME/ran"\nteardown: touch "$HOME/ran"\n';
  const box = sandbox({ files: { '.gitignore': '*.db\n' }, config });
  const mine = box.at(path.join(box.root, 'my tree'));
  box.repo.git('worktree', 'add', ...head, mine.dir);
  mine.commit({ 'a.txt': 'a\n' });
  mine.write({ 'b.txt': 'b\n', 'local.db': 'data' });
  const adopt = (cwd, folder) =>
    adoptWorktree(box.context({ cwd }), { path: folder, agents: 'idle', name: 'ann' });
  return { box, ctx: box.context(), mine, adopt };
}

test('an adopted folder and branch outlast kill, undo, prune and reset', async () => {
  const { box, ctx, mine, adopt } = withWorktree('-b', 'login');
  const look = () => [
    mine.git('status', '--porcelain', '--branch', '--ignored'),
    mine.git('rev-parse', 'HEAD'),
  ];
  const before = look();
  expect((await adopt(mine.dir, '.')).agents).toMatchObject([
    { branch: 'login', base: 'main', worktree: mine.dir, repository: box.repo.dir, added: 2 },
  ]);
  await expect(adopt(box.repo.dir, mine.dir)).rejects.toThrow("already ann's worktree");
  await expect(adopt(box.repo.dir, '.')).rejects.toThrow('main checkout');
  // A release that knows no adoption would delete the folder, so it must refuse this state.
  expect(box.state().version).toBe(2);

  expect(await killAgents(ctx, { names: ['ann'] })).toMatchObject([
    { killed: true, kept: null, left: [mine.dir, 'the branch login'] },
  ]);
  expect(look()).toEqual(before);
  mine.write({ 'b.txt': 'since the kill\n' });
  expect((await undo(ctx, {})).restored).toMatchObject([{ worktree: mine.dir }]);
  await resetAll(ctx, {});
  await undo(ctx, {});
  expect(look()).toEqual(before);

  await checkpoint(ctx, { name: 'ann' });
  expect(box.repo.read('b.txt')).toBe('since the kill\n');
  expect((await prune(ctx, {})).agents).toMatchObject([{ removed: true }]);
  expect([mine.read('local.db'), mine.git('branch', '--show-current')]).toEqual(['data', 'login']);
  expect(box.at(box.home).has('ran')).toBe(false);
});

test('a detached worktree gets a branch, and one that its owner removed is not made again by doctor', async () => {
  const { box, ctx, mine, adopt } = withWorktree('--detach');
  const [{ branch }] = (await adopt(box.repo.dir, '../my tree')).agents;
  expect(mine.git('branch', '--show-current')).toBe(branch);
  await stopAgents(ctx, { names: ['ann'] });
  box.repo.git('worktree', 'remove', '--force', mine.dir);
  expect(await checkWorktrees(ctx, undefined)).toMatchObject([{ subject: 'ann', fix: undefined }]);
  await killAgents(ctx, { names: ['ann'] });
  expect(box.repo.git('show', `${branch}:a.txt`)).toBe('a');
  expect(fs.existsSync(mine.dir)).toBe(false);
});

test("a worktree isn't adopted while another agent lands on it, or would take it along in a kill", async () => {
  const { box, mine, adopt } = withWorktree('-b', 'login');
  const bob = await box.start('bob', {}, { cwd: mine.dir });
  await expect(adopt(box.repo.dir, mine.dir)).rejects.toThrow('bob was started from');
  bob.git('worktree', 'add', 'inner');
  await expect(adopt(bob.dir, 'inner')).rejects.toThrow("inside bob's worktree");
});

test('kill names the work on a branch that an agent renamed and then left', async () => {
  const box = sandbox();
  const bob = await box.start('bob');
  bob.commit({ 'a.txt': 'a\n' });
  bob.git('branch', '--move', 'login');
  bob.git('switch', '--create', 'other', 'main');
  expect(await killAgents(box.context(), { names: ['bob'] })).toMatchObject([
    { snapshot: expect.any(String), left: ['the branch login', 'the branch other'] },
  ]);
});
