import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents, resetAll } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { listHistory } from '../../../src/fleet/undo/list-history.ts';
import { undo } from '../../../src/fleet/undo/undo.ts';
import { sandbox } from '../../support/sandbox.ts';

const kill = (box, ...names) => killAgents(box.context(), { names });
const list = (box) => listAgents(box.context(), {});

describe('undoing a kill', () => {
  test('brings the agent back as it was, stopped, even after git gc', async () => {
    const box = sandbox({ files: { 'a.txt': 'a\n', 'gone.txt': 'g\n', '.gitignore': '*.log\n' } });
    const sarah = await box.start('sarah');
    sarah.commit({ 'committed.txt': 'c\n' });
    sarah.write({ 'a.txt': 'staged\n', 'added.txt': 'added\n' });
    sarah.git('add', '.');
    sarah.write({ 'a.txt': 'unstaged\n', 'gone.txt': null, 'deep/new.sh': 'n\n', 'debug.log': 'ignored' });
    fs.chmodSync(path.join(sarah.dir, 'deep/new.sh'), 0o755);
    const look = () => [
      sarah.git('status', '--porcelain=v2', '--branch', '-uall'),
      sarah.git('diff'),
      sarah.read('deep/new.sh'),
    ];
    const [before, [view]] = [look(), await list(box)];

    await kill(box, 'sarah');
    box.repo.git('reflog', 'expire', '--expire=now', '--all');
    box.repo.git('gc', '--prune=now');
    const { stdout } = await box.muster(['undo']);

    expect(stdout).toContain('sarah is back');
    expect(sarah.read('debug.log')).toBe('ignored');
    expect(look()).toEqual(before);
    expect(fs.statSync(path.join(sarah.dir, 'deep/new.sh')).mode & 0o100).toBe(0o100);
    expect(await list(box)).toEqual([
      { ...view, status: 'stopped', outcome: 'interrupted', updatedAt: expect.any(String) },
    ]);
    expect(await listHistory(box.context())).toMatchObject([
      { id: 3, action: 'undo', undoes: 2 },
      { id: 2, action: 'kill', agents: ['sarah'], undoneBy: 3, undoable: false },
      { id: 1, action: 'prompt', undoable: false },
    ]);
    await expect(undo(box.context(), {})).rejects.toThrow('nothing to undo');
    await expect(undo(box.context(), { id: 2 })).rejects.toThrow('already been undone');
  });

  test('restores a detached HEAD and the branch that it left', async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    const onBranch = sarah.commit({ 'x.txt': 'x\n' });
    sarah.git('switch', '--detach', 'HEAD~1');
    const detached = sarah.commit({ 'y.txt': 'y\n' });
    await kill(box, 'sarah');
    await undo(box.context(), {});
    expect([
      sarah.git('rev-parse', 'HEAD'),
      sarah.git('rev-parse', sarah.branch),
      sarah.git('status', '-s'),
    ]).toEqual([detached, onBranch, '']);
  });

  test('gives way to a newer agent that has the name, branch and port', async () => {
    const box = sandbox({ config: 'devCommand: sleep 600\nportRange: 21920-21929\nbranchName: "{name}"\n' });
    (await box.start('sarah')).write({ 'old.txt': 'old\n' });
    await kill(box, 'sarah');
    const newer = await box.start('sarah');
    newer.write({ 'new.txt': 'new\n' });
    const { restored } = await undo(box.context(), {});
    expect(restored).toMatchObject([{ name: 'sarah-2', was: 'sarah' }]);
    expect([box.at(restored[0].worktree).read('old.txt'), newer.read('new.txt')]).toEqual(['old\n', 'new\n']);
    expect(await list(box)).toMatchObject([
      { branch: 'sarah', port: 21920 },
      { branch: 'sarah-2', port: 21921 },
    ]);
  });

  test('a reset is undone one repository at a time', async () => {
    const box = sandbox();
    const blog = box.newRepository('blog');
    await box.start('sarah');
    await box.start('john', {}, { cwd: blog.dir });
    await resetAll(box.context(), {});
    expect((await undo(box.context(), {})).restored).toMatchObject([{ name: 'sarah' }]);
    expect((await undo(box.context({ cwd: blog.dir }), {})).restored).toMatchObject([{ name: 'john' }]);
  });
});

describe('undoing a checkpoint', () => {
  async function landed(input = {}) {
    const box = sandbox();
    const sarah = await box.start('sarah');
    sarah.commit({ 'x.txt': 'x\n' });
    sarah.write({ 'y.txt': 'y\n' });
    const before = box.repo.commit({ 'later.txt': 'later\n' });
    await checkpoint(box.context(), { name: 'sarah', ...input });
    return { box, repo: box.repo, before };
  }

  test.each([{}, { squash: true }, { kill: true }])(
    'takes it back, and the work can land again (%o)',
    async (input) => {
      const { box, repo, before } = await landed(input);
      repo.write({ 'README.md': 'staged\n', 'later.txt': 'unstaged\n' });
      repo.git('add', 'README.md');
      await undo(box.context(), {});
      expect([repo.git('rev-parse', 'main'), repo.git('status', '-s')]).toEqual([
        before,
        'M  README.md\n M later.txt',
      ]);
      expect(await list(box)).toMatchObject([{ name: 'sarah', added: 2, removed: 0 }]);
      expect(await checkpoint(box.context(), { name: 'sarah' })).toMatchObject({ files: ['x.txt', 'y.txt'] });
    },
  );

  test('the work counts as unlanded for an agent that was killed in between', async () => {
    const { box } = await landed();
    await kill(box, 'sarah');
    await undo(box.context(), { id: 2 });
    await undo(box.context(), {});
    expect(await list(box)).toMatchObject([{ name: 'sarah', added: 2 }]);
  });

  test('says how to revert once the branch has moved', async () => {
    const { box, repo } = await landed({ kill: true });
    const tip = repo.commit({ 'mine.txt': 'mine\n' });
    const { exitCode, stderr } = await box.muster(['undo']);
    expect([exitCode, repo.git('rev-parse', 'main'), await list(box)]).toEqual([1, tip, []]);
    repo.git('revert', '--no-edit', /git revert (\w+\.\.\w+)/.exec(stderr)[1]);
    expect([repo.has('x.txt'), repo.has('y.txt'), repo.has('mine.txt')]).toEqual([false, false, true]);
    expect((await undo(box.context(), { keepLanded: true })).restored).toHaveLength(1);
  });

  test("refuses to overwrite the user's edit to a landed file", async () => {
    const { box, repo } = await landed();
    repo.write({ 'x.txt': 'mine\n' });
    await expect(undo(box.context(), {})).rejects.toMatchObject({ kind: 'conflict' });
    expect([repo.read('x.txt'), repo.has('y.txt')]).toEqual(['mine\n', true]);
  });
});
