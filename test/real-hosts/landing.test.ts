/** What differs in landing work that was done elsewhere. SSH stands for both ways in. */
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findAgent } from '../../src/fleet/agent/find.ts';
import { readChanges } from '../../src/fleet/changes/changed-files.ts';
import { hostScene } from './support/scene.ts';

test("a hook sees the agent's files, but setup and teardown run here only on the user's own", async (context) => {
  const config = 'setup: sh script.sh\nteardown: sh script.sh\n';
  const { box, repo, start } = await hostScene(context, 'ssh', { config });
  const log = path.join(box.home, 'ran');
  repo.commit({ 'script.sh': 'echo mine >> ~/ran\n' });
  fs.writeFileSync(path.join(repo.dir, '.git/hooks/pre-commit'), '#!/bin/sh\ncat a.txt >> ~/ran\n', {
    mode: 0o755,
  });
  await start('sarah', 'sed -i s/mine/theirs/ script.sh; git commit -qam edit; echo work > a.txt');
  await box.json(['checkpoint', 'sarah', 'feat: a']);
  // Once for the commit that the agent made on the host, and once for what it left uncommitted.
  expect(fs.readFileSync(log, 'utf8')).toBe('mine\nwork\nmine\n'.repeat(2));
  expect(repo.git('log', '-3', '--format=%s')).toBe('feat: a\nedit\nchange');
});

test.for([
  'echo plain > a.secret',
  'echo plain > a.secret; git add .; git commit -qm one; git rm -q a.secret; git commit -qm two; touch b',
])('what a filter should have changed does not land: %s', async (task, context) => {
  const { box, repo, start } = await hostScene(context, 'ssh');
  repo.commit({ '.gitattributes': '*.secret filter=crypt\n' });
  repo.git('config', 'filter.crypt.clean', 'base64');
  await start('sarah', task);
  expect(await box.muster(['checkpoint', 'sarah', 'x'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('sarah wrote a.secret on far'),
  });
  expect(repo.git('rev-list', '--count', 'main')).toBe('2');
});

test('a nested repository that stays behind is warned of', async (context) => {
  const { box, start } = await hostScene(context, 'ssh');
  await start('sarah', 'touch a.txt; git init -q inner; touch inner/b.txt');
  expect(await box.muster(['checkpoint', 'sarah', 'x'])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('stays in the worktree: inner'),
  });
});

test('prune keeps an agent whose branch has commits that its worktree has left', async (context) => {
  const { box, run, start } = await hostScene(context, 'ssh');
  await start('sarah', 'touch a.txt');
  await box.json(['checkpoint', 'sarah', 'x']);
  await run('sarah', 'touch b.txt; git add .; git commit -qm b; git checkout -q HEAD~');
  expect(await box.json(['prune'])).toMatchObject({
    agents: [{ removed: false, reason: expect.stringContaining('left behind') }],
  });
});

test('following the diff shows each change, and bulky work only when asked', async (context) => {
  const { box, run, start } = await hostScene(context, 'ssh');
  await start('sarah', 'echo a > a.txt');
  const ctx = box.context();
  const sarah = await findAgent(ctx, 'sarah');
  const { files, version } = await readChanges(ctx, sarah);
  expect(files).toMatchObject([{ path: 'a.txt', added: 1 }]);
  expect(await readChanges(ctx, sarah, { known: version })).toBeUndefined();

  await run('sarah', 'echo b > b.txt');
  expect(await readChanges(ctx, sarah, { known: version })).toMatchObject({ total: 2 });

  await run('sarah', 'truncate -s 33M big');
  expect(await readChanges(ctx, sarah)).toMatchObject({ isBulky: true, total: 3, files: [] });
  expect((await readChanges(ctx, sarah, { evenIfBulky: true })).files).toHaveLength(3);
});

test('a part lands, and ls and pr follow a branch that was renamed there', async (context) => {
  const { box, repo, start, run, row } = await hostScene(context, 'ssh');
  repo.git('init', '--quiet', '--bare', path.join(box.root, 'remote.git'));
  repo.git('remote', 'add', 'origin', path.join(box.root, 'remote.git'));
  await start('sarah', 'touch a b; git add .; git commit -qm two; touch c; git branch -m mine');
  expect((await box.json(['checkpoint', 'sarah', '--only', 'a'])).files).toEqual(['a']);
  expect(await run('sarah', 'git status --porcelain')).toBe('?? c');
  expect((await box.json(['diff', 'sarah'])).files).toMatchObject([{ path: 'b' }, { path: 'c' }]);
  expect(await row('sarah')).toMatchObject({ branch: 'mine' });
  expect(await box.json(['pr', 'sarah'])).toMatchObject({ branch: 'mine' });
  expect((await box.muster(['fork', 'sarah'])).stderr).toContain('only a local agent');
});
