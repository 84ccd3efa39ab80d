import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { warm } from '../../../src/fleet/pool/warm.ts';
import { publish } from '../../../src/fleet/pr/publish.ts';
import { findIgnoredHooks } from '../../../src/worktree/hooks.ts';
import { sandbox } from '../../support/sandbox.ts';

const SCRIPTS = {
  '.husky/pre-commit': '! git diff --cached | grep ^+BAD\n',
  '.husky/commit-msg': 'grep -q ^feat "$1" || { echo "no type"; exit 1; }\n',
  '.husky/pre-push': '! grep UNREADY x.txt\n',
};

/** As husky 9 lays them out: stubs in a folder that ignores itself call the tracked scripts above it. */
function installHooks({ repo }) {
  repo.write({
    '.husky/_/.gitignore': '*',
    '.husky/_/h':
      'script="$(dirname "$0")/../$(basename "$0")"\n[ ! -f "$script" ] || sh -e "$script" "$@"\n',
  });
  for (const hook of ['pre-commit', 'commit-msg', 'pre-push'])
    fs.writeFileSync(path.join(repo.dir, '.husky/_', hook), '#!/bin/sh\n. "$(dirname "$0")/h"\n', {
      mode: 0o755,
    });
  repo.git('config', 'core.hooksPath', '.husky/_');
}

const lander = (box) => (message, input) => checkpoint(box.context(), { name: 'ann', message, ...input });

test("hooks in an ignored folder run on an agent's commits and on muster's, and don't land", async () => {
  const box = sandbox({ files: SCRIPTS });
  installHooks(box);
  const ann = await box.start('ann');
  const land = lander(box);
  expect(() => ann.commit({ 'x.txt': 'BAD\n' }, 'feat: x')).toThrow();
  await expect(land('feat: x')).rejects.toThrow('refused');
  ann.write({ '.husky/pre-commit': null });
  await expect(land('feat: x')).rejects.toThrow('refused');
  ann.write({ 'x.txt': 'good\n' });
  expect((await land('feat: x')).files).toEqual(['.husky/pre-commit', 'x.txt']);
});

test('commits made while the hooks were missing go through them before they land', async () => {
  const box = sandbox({ files: SCRIPTS });
  const ann = await box.start('ann');
  const land = lander(box);
  installHooks(box);
  ann.commit({ 'x.txt': 'BAD\n' }, 'stuff');
  await expect(land()).rejects.toThrow('pre-commit refuses its work');
  ann.commit({ 'x.txt': 'good\n' }, 'feat: x');
  await expect(land()).rejects.toThrow('commit-msg refuses the message');
  await expect(land('stuff', { squash: true })).rejects.toThrow('commit-msg hook refused');
  expect(await land('feat: x', { squash: true })).toMatchObject({ outcome: 'landed' });
});

test("pre-push judges the agent's files, not the checkout's", async () => {
  const box = sandbox({ files: SCRIPTS });
  box.repo.git('init', '--quiet', '--bare', '../remote.git');
  box.repo.git('remote', 'add', 'origin', '../remote.git');
  const ann = await box.start('ann');
  installHooks(box);
  const pr = () => publish(box.context(), { name: 'ann', message: 'feat: x' });
  ann.write({ 'x.txt': 'UNREADY\n' });
  await expect(pr()).rejects.toMatchObject({ details: { output: expect.stringContaining('UNREADY') } });
  ann.write({ 'x.txt': 'ready\n' });
  const { commit } = await pr();
  expect(box.repo.git('ls-remote', 'origin', ann.branch)).toContain(commit);
});

test('only the ignored parts of a hooks folder in the checkout are copied', async () => {
  const box = sandbox({ files: { ...SCRIPTS, '.gitignore': 'node_modules/\ntools/\n' } });
  installHooks(box);
  box.repo.write({ 'node_modules/x/hooks/pre-commit': '', 'tools/hooks/pre-commit': '', 'tools/big': '' });
  const expected = {
    '.husky/_': ['.husky/_'],
    '.husky/': ['.husky/_'],
    './tools/hooks': ['tools/hooks'],
    'node_modules/x/hooks': [],
    '.git/hooks': [],
    '../hooks': [],
    '.': [],
    '/dev/null': [],
  };
  for (const [setting, copies] of Object.entries(expected)) {
    box.repo.git('config', 'core.hooksPath', setting);
    expect(await findIgnoredHooks(box.context()), setting).toEqual(copies);
  }
});

test('an agent that takes a spare has the hooks, and copies that lead to its own worktree', async () => {
  const box = sandbox({ files: { ...SCRIPTS, '.gitignore': '.venv/\n' }, config: 'copy: [.venv/]\n' });
  installHooks(box);
  box.repo.write({ '.venv/shop.pth': `${box.repo.dir}/src\n` });
  await warm(box.context(), { size: 1 });
  const ann = await box.start('ann', {}, { self: ['true'] });
  expect([path.basename(ann.dir), ann.read('.venv/shop.pth'), ann.has('.husky/_/h')]).toEqual([
    expect.stringMatching(/^spare-/),
    `${ann.dir}/src\n`,
    true,
  ]);
});
