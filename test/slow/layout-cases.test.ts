import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { addSubmodule, useGitCrypt } from '../support/layouts.ts';
import { CLI, sandbox } from '../support/sandbox.ts';
import { installRecorder } from '../support/stubs.ts';

test("called from a git hook, it passes on nothing about the hook's repository or commit", async () => {
  const box = sandbox();
  const recorded = installRecorder(box);
  const mine = box.at(path.join(box.root, 'mine'));
  box.repo.git('worktree', 'add', mine.dir);
  const hook = `#!/bin/sh\nexec node '${CLI}' prompt --agents=recorder --name=sarah review\n`;
  fs.writeFileSync(path.join(box.repo.dir, '.git/hooks/post-commit'), hook, { mode: 0o755 });
  const commit = mine.commit({ 'x.txt': 'x\n' });

  const { cwd, env } = await recorded('sarah');
  expect(Object.keys(env).filter((name) => /^GIT_(DIR|INDEX_FILE|AUTHOR_.*)$/.test(name))).toEqual([]);
  expect(box.at(cwd).git('rev-parse', 'HEAD')).toBe(commit);
  expect([mine.git('status', '--porcelain'), box.at(cwd).git('status', '--porcelain')]).toEqual(['', '']);
});

test('a place with no files checked out is refused with the cause, in any language', async () => {
  const box = sandbox({ env: { LANGUAGE: 'de' } });
  const list = (folder) => listAgents(box.context({ cwd: path.join(box.root, folder) }), {});
  await expect(list('shop/.git')).rejects.toThrow('is a .git folder');
  await expect(list('home')).rejects.toThrow('is not in a git repository');
});

test('a bare repository with no worktree works from its default branch, unless that has settings', async () => {
  const box = sandbox();
  box.repo.git('clone', '--bare', '.', '../bare.git');
  const bare = box.at(path.join(box.root, 'bare.git'));
  const ctx = box.context({ cwd: bare.dir });
  const sarah = await box.start('sarah', {}, ctx);
  sarah.write({ 'muster.yaml': 'check: exit 1\n' });
  expect(await listAgents(ctx, {})).toMatchObject([{ name: 'sarah', added: 1 }]);
  await checkpoint(ctx, { name: 'sarah' });
  expect(bare.git('show', 'main:muster.yaml')).toBe('check: exit 1');
  await expect(box.start('john', {}, ctx)).rejects.toThrow('its muster.yaml is read from one');
});

test("locking git-crypt in a worktree keeps the user's key, and then no plain text lands", async (context) => {
  const box = sandbox();
  useGitCrypt(box, context);
  const [sarah, john] = [await box.start('sarah'), await box.start('john')];
  john.git('crypt', 'lock');
  expect(box.repo.has('.git/git-crypt/keys/default')).toBe(true);
  // This gives the user's checkout the encrypted file, as locking it there would.
  box.repo.write({ 'old.bin': null });
  box.repo.git('restore', 'old.bin');
  sarah.write({ 'old.bin': 'edited\n' });
  await expect(checkpoint(box.context(), { name: 'sarah' })).rejects.toThrow('old.bin (not encrypted');
});

test('core.ignoreStat, which would hide all edits, is refused by name', async () => {
  const box = sandbox();
  box.repo.git('config', 'core.ignoreStat', 'yes');
  await expect(box.start('sarah')).rejects.toThrow('core.ignoreStat is on');
});

test.for(['--sparse-index', '--no-sparse-index'])(
  'undo brings back work beyond the patterns, with %s',
  async (flag) => {
    const box = sandbox({ files: { 'src/a.txt': 'a\n', 'far/b.txt': 'b\n', 'far/c.txt': 'c\n' } });
    box.repo.git('sparse-checkout', 'set', flag, 'src');
    const sarah = await box.start('sarah');
    sarah.write({ 'far/b.txt': 'edited\n', 'docs/new.txt': 'new\n' });
    await killAgents(box.context(), { names: ['sarah'] });
    await undo(box.context(), {});
    expect(sarah.git('status', '--porcelain')).toBe(' M far/b.txt\n?? docs/');
    expect(['far/b.txt', 'docs/new.txt'].map(sarah.read)).toEqual(['edited\n', 'new\n']);
  },
);

test.for(['--cone', '--no-cone'])('a check sees work beyond the patterns, with %s', async (flag) => {
  const box = sandbox({ files: { 'src/a.txt': 'a\n', 'far/b.txt': 'b\n' } });
  box.repo.git('sparse-checkout', 'set', flag, 'src');
  (await box.start('sarah')).write({ 'far/b.txt': 'broken\n' });
  const landing = checkpoint(box.context(), { name: 'sarah', check: '! grep -rs broken far' });
  await expect(landing).rejects.toMatchObject({ kind: 'check' });
  expect(box.repo.has('far')).toBe(false);
});

test('checkpoint warns of a submodule commit that only the agent has', async () => {
  const box = sandbox();
  addSubmodule(box);
  const sarah = await box.start('sarah');
  sarah.git('submodule', 'update', '--init');
  box.at(path.join(sarah.dir, 'lib')).commit({ 'x.txt': 'x\n' });
  expect((await checkpoint(box.context(), { name: 'sarah' })).files).toEqual(['lib']);
  expect(box.warnings).toEqual([expect.stringContaining('The submodule lib is set to a commit that only')]);
});

test('an agent outlives the checkout that it was started from, under safe.bareRepository', async () => {
  const box = sandbox();
  box.repo.git('config', '--global', 'safe.bareRepository', 'explicit');
  box.repo.git('worktree', 'add', '../first');
  const sarah = await box.start('sarah', {}, { cwd: path.join(box.root, 'first') });
  sarah.write({ 'x.txt': 'x\n' });
  box.repo.git('worktree', 'remove', '../first');
  expect(await killAgents(box.context(), { names: ['sarah'] })).toMatchObject([{ killed: true }]);
});
