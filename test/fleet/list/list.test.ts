import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive } from '../../../src/base/processes.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sandbox } from '../../support/sandbox.ts';
import { gate, open, screenOf } from '../../support/stubs.ts';

const list = (box, input = {}, context = {}) => listAgents(box.context(context), input);
const size = async (box) => (await list(box)).map(({ added, removed }) => `+${added}/-${removed}`).join();

test('DIFF counts committed, staged, unstaged and untracked work, and touches nothing', async () => {
  const box = sandbox({ files: { 'a.txt': '1\n2\n3\n', 'gone.txt': 'x\ny\n', '.gitignore': '*.log\n' } });
  box.repo.git('config', 'status.showUntrackedFiles', 'no');
  const ann = await box.start('ann');
  expect(await size(box)).toBe('+0/-0');
  ann.commit({ 'committed.txt': 'c\n' });
  expect(await size(box)).toBe('+1/-0');
  ann.write({ 'staged.txt': 's\ns\n' });
  ann.git('add', 'staged.txt');
  expect(await size(box)).toBe('+3/-0');
  ann.write({ 'a.txt': '1\ntwo\n3\n', 'gone.txt': null });
  expect(await size(box)).toBe('+4/-3');
  ann.write({ 'new/deep/ü *.txt': 'u\nu\nu\n', 'noise.log': 'ignored\n', 'image.bin': '\0\n\n' });

  const index = ann.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  const before = fs.readFileSync(index);
  expect(await size(box)).toBe('+7/-3');
  expect(fs.readFileSync(index)).toEqual(before);
  expect(() => ann.git('cat-file', '-e', ann.git('hash-object', 'image.bin'))).toThrow();
});

test('DIFF follows an edit that keeps the size of the file', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  ann.write({ 'a.txt': 'abc\n' });
  expect(await size(box)).toBe('+1/-0');
  ann.write({ 'a.txt': 'a\nc\n' });
  expect(await size(box)).toBe('+2/-0');
});

test("DIFF leaves out the base branch's later commits, also once the agent has merged them", async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  ann.commit({ 'mine.txt': '1\n' });
  box.repo.commit({ 'later.txt': '1\n2\n3\n' });
  expect(await size(box)).toBe('+1/-0');
  ann.git('merge', '--no-edit', 'main');
  expect(await size(box)).toBe('+1/-0');
});

test('a missing worktree hides no other agent', async () => {
  const box = sandbox();
  fs.rmSync((await box.start('ann')).worktree, { recursive: true });
  await box.start('bob');
  expect(await list(box)).toMatchObject([
    { added: null, detail: 'its worktree is missing' },
    { added: 0, detail: null },
  ]);
});

test('the list is of this repository, or with `all` of every one and from anywhere', async () => {
  const box = sandbox();
  await box.start('ann');
  await box.start('bob', {}, { cwd: box.newRepository('blog').dir });
  expect(await list(box)).toMatchObject([{ name: 'ann' }]);
  expect(await list(box, { all: true }, { cwd: box.home })).toMatchObject([{ name: 'ann' }, { name: 'bob' }]);
  await expect(list(box, {}, { cwd: box.home })).rejects.toMatchObject({
    kind: 'usage',
    details: { hint: expect.stringContaining('ls -a') },
  });
});

test('an unfamiliar program is running, then unknown, then exited, whichever pane has the focus', async () => {
  const box = sandbox();
  box.program(
    'spinner',
    `until [ -e "$SANDBOX/rest.open" ]; do printf '\\r◐'; sleep 0.1; done; ${gate('exit')}; exit 1`,
  );
  const ann = await box.start('ann', { agents: 'spinner' });
  await expect.poll(() => screenOf(box, ann)).toContain('◐');
  box.tmux('split-window', '-t', `=${ann.session}:`, 'idle', 'pane');
  await expect.poll(() => list(box)).toMatchObject([{ status: 'running', exitCode: null }]);
  open(box, 'rest');
  await expect.poll(() => list(box), { interval: 300 }).toMatchObject([{ status: 'unknown' }]);
  open(box, 'exit');
  await expect.poll(() => list(box)).toMatchObject([{ status: 'exited', exitCode: 1 }]);
});

test('a program ended by Ctrl+C has exited, with its code', async () => {
  const box = sandbox();
  box.program('waiter', 'echo waiting; exec sleep 600');
  const ann = await box.start('ann', { agents: 'waiter' });
  await expect.poll(() => screenOf(box, ann)).toContain('waiting');
  box.tmux('send-keys', '-t', `=${ann.session}:`, 'C-c');
  await expect.poll(() => list(box)).toMatchObject([{ status: 'exited', exitCode: 130 }]);
});

test('a renamed session is still found; after tmux ends, a pane with the old id and name is not', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  ann.write({ 'a.txt': '1\n' });
  box.tmux('rename-session', '-t', `=${ann.session}`, 'mine');
  expect(await list(box)).toMatchObject([{ session: 'mine' }]);

  const server = Number(box.tmux('display-message', '-p', '#{pid}'));
  box.tmux('kill-server');
  await expect.poll(() => isAlive(server)).toBe(false);
  expect(await list(box)).toMatchObject([{ status: 'stopped', added: 1 }]);
  expect(box.tmux('new-session', '-dP', '-F', '#{pane_id}', '-s', ann.session, '-n', 'agent', 'idle')).toBe(
    '%0',
  );
  expect(await list(box)).toMatchObject([{ status: 'stopped' }]);
});
