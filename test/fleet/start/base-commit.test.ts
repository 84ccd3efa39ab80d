import { expect, test } from 'vitest';
import { toProblem } from '../../../src/base/error.ts';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { undo } from '../../../src/fleet/undo/undo.ts';
import { sandbox } from '../../support/sandbox.ts';

function withFeature() {
  const box = sandbox();
  box.repo.git('tag', 'feature');
  box.repo.git('switch', '-c', 'feature');
  box.repo.commit({ 'feature.txt': 'f\n' });
  box.repo.git('switch', 'main');
  return box;
}

test('--branch continues a branch, which checkpoint, kill and undo leave as it is', async () => {
  const box = withFeature();
  box.repo.commit({ 'later.txt': 'l\n' });
  const sarah = await box.start('sarah', { branch: 'feature' });
  expect(sarah.added).toBe(1);
  const tip = sarah.commit({ 'x.txt': 'x\n' });
  expect((await checkpoint(box.context(), { name: 'sarah' })).files).toEqual(['feature.txt', 'x.txt']);
  expect(await killAgents(box.context(), { names: ['sarah'] })).toMatchObject([
    { left: ['the branch feature'] },
  ]);
  expect(box.repo.git('rev-parse', 'refs/heads/feature')).toBe(tip);
  await undo(box.context(), {});
  expect(sarah.git('branch', '--show-current')).toBe('feature');
});

test('--base takes a branch before a tag of the same name', async () => {
  const sarah = await withFeature().start('sarah', { base: 'feature' });
  expect([sarah.base, sarah.has('feature.txt')]).toEqual(['feature', true]);
});

test("a start that can't be made is refused with the way out", async () => {
  const box = withFeature();
  box.repo.git('update-ref', 'refs/remotes/origin/theirs', 'HEAD');
  for (const [input, words] of [
    [{ branch: 'main' }, '--base main'],
    [{ branch: 'featur' }, 'did you mean feature?'],
    [{ branch: 'theirs' }, 'git branch theirs origin/theirs'],
    [{ branch: 'feature', agents: 'idle:2' }, '--base feature'],
    [{ branch: 'feature', dirty: true }, 'neither --base nor --branch'],
  ]) {
    const { kind, message, hint } = await box.start('sarah', input).catch(toProblem);
    expect([kind, `${message} ${hint}`]).toEqual(['usage', expect.stringContaining(words)]);
  }
});

test("--dirty starts from the user's changes, which stay as they are and don't land", async () => {
  const box = sandbox();
  box.repo.write({ 'README.md': 'edited\n', 'staged.txt': 's\n', 'draft.txt': 'd\n' });
  box.repo.git('add', 'staged.txt');
  const before = box.repo.git('status', '--porcelain');
  await box.json(['prompt', '--dirty', '--agents=idle', '--name=sarah', 'a task']);
  const sarah = box.at((await box.json(['path', 'sarah'])).worktree);
  expect(['README.md', 'staged.txt', 'draft.txt'].map(sarah.read)).toEqual(['edited\n', 's\n', 'd\n']);
  sarah.write({ 'x.txt': 'x\n' });
  expect((await checkpoint(box.context(), { name: 'sarah' })).files).toEqual(['x.txt']);
  expect(box.repo.git('status', '--porcelain')).toBe(before);
});

test("work on top of the user's changes lands once those are committed", async () => {
  const box = sandbox();
  box.repo.write({ 'draft.txt': 'mine\n' });
  (await box.start('sarah', { dirty: true })).write({ 'draft.txt': 'mine\nhers\n' });
  await expect(checkpoint(box.context(), { name: 'sarah' })).rejects.toMatchObject({
    kind: 'conflict',
    details: { hint: expect.stringContaining('commit those first') },
  });
  box.repo.commit({ 'draft.txt': 'mine\n' });
  await checkpoint(box.context(), { name: 'sarah' });
  expect(box.repo.read('draft.txt')).toBe('mine\nhers\n');
});
