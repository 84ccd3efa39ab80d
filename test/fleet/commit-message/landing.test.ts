import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { pick } from '../../../src/fleet/compare/pick.ts';
import { publish } from '../../../src/fleet/pr/publish.ts';
import { startModel } from '../../support/model-server.ts';
import { sandbox } from '../../support/sandbox.ts';

const TASK = 'Please add a cart.\n\n# Why\nPeople ask.\n\nCloses #17';
const DEFAULT = 'Add a cart\n\n# Why\nPeople ask.\n\nCloses #17';

async function withWork(options) {
  const box = sandbox(options);
  const ann = await box.start('ann', { prompt: TASK });
  ann.write({ 'cart.txt': 'cart\n' });
  const land = (input, edit) => checkpoint(box.context(), { name: 'ann', ...input }, edit);
  const last = (revision = 'HEAD') => box.repo.git('log', '-1', '--format=%B', revision);
  return { box, ann, land, last };
}

test('only a refusal of the message names -m, and the default keeps the task', async () => {
  const { box, land, last } = await withWork();
  const hook = (name, body) =>
    fs.writeFileSync(path.join(box.repo.dir, '.git/hooks', name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  hook('commit-msg', 'grep -q ^feat "$1"');
  await expect(land()).rejects.toMatchObject({ details: { hint: expect.stringContaining(' -m ') } });
  hook('pre-commit', 'exit 1');
  await expect(land()).rejects.toMatchObject({ details: { hint: expect.not.stringContaining(' -m ') } });
  box.repo.git('config', 'core.hooksPath', 'none');
  await land();
  expect(last()).toBe(DEFAULT);
});

test('commit.verbose cuts nothing from a message that quotes its scissors line', async () => {
  const { box, land, last } = await withWork();
  box.repo.git('config', 'commit.verbose', 'true');
  const message = `Add a cart\n\n# ${'-'.repeat(24)} >8 ${'-'.repeat(24)}\nCloses #17`;
  await land({ message });
  expect(last()).toBe(message);
});

test('a command writes the message once it is trusted, and if it fails the default is used', async () => {
  const { box, ann, land, last } = await withWork();
  box.repo.commit({ 'muster.yaml': 'commitMessage: {command: writer}\nsquash: true' }, 'chore: config');
  box.program('writer', 'cat >> "$SANDBOX/request"; echo "feat: a cart"');
  await checkpoint(box.context({ env: { ...box.env, MUSTER_TRUST: '' } }), { name: 'ann' });
  expect(last()).toBe(DEFAULT);
  expect(box.warnings.splice(0)).toEqual([expect.stringContaining('not trusted: commitMessage')]);

  ann.commit({ 'own.txt': 'own\n' }, 'wip');
  ann.write({ 'more.txt': 'more\n' });
  await land({ dryRun: true });
  expect((await land()).commits).toHaveLength(1);
  expect(last()).toBe('feat: a cart\n\nCloses #17');
  const request = box.at(box.root).read('request');
  expect(request).toMatch(/chore: config[\s\S]*People ask[\s\S]*\+more[\s\S]*\+own/);
  expect(request.match(/^# Diff/gm)).toHaveLength(1);

  box.program('writer', 'echo "no credit" >&2; exit 3');
  ann.commit({ 'own.txt': 'again\n' }, 'wip');
  ann.write({ 'more.txt': 'again\n' });
  expect((await land({ squash: false })).commits.map(({ subject }) => subject)).toEqual([
    'wip',
    'Add a cart',
  ]);
  expect(box.warnings).toEqual([expect.stringMatching(/default message.*code 3.*no credit/)]);
});

test("a model writes pr's commit", async () => {
  const model = await startModel([{ text: 'feat: a cart' }]);
  const { box, ann, last } = await withWork({
    config: 'commitMessage: {model: openai/gpt-5}',
    env: model.env,
  });
  box.repo.git('init', '--quiet', '--bare', '../origin.git');
  box.repo.git('remote', 'add', 'origin', '../origin.git');
  await publish(box.context(), { name: 'ann' });
  expect(last(ann.branch)).toBe('feat: a cart\n\nCloses #17');
});

test('--edit starts from the default, an empty message lands nothing, and lines with # are kept', async () => {
  const { box, last } = await withWork();
  const emptied = pick(box.context(), { name: 'ann' }, undefined, (_name, _draft, use) => use(''));
  await expect(emptied).rejects.toThrow('message is empty');
  const editor = box.program('editor', '{ printf "feat: "; cat "$1"; } > "$1.new"; mv "$1.new" "$1"');
  await box.json(['checkpoint', 'ann', '--edit'], { env: { GIT_EDITOR: editor } });
  expect(last()).toBe(`feat: ${DEFAULT}`);
});

test("a task's message comes before the writer's, and it is said when no commit got it", async () => {
  const box = sandbox({ config: 'commitMessage: {command: exit 1}' });
  const tasks = [{ prompt: TASK, name: 'ann', message: 'feat: as planned' }];
  const ann = await box.start(undefined, { prompt: '', tasks });
  ann.write({ 'cart.txt': 'cart\n' });
  const { commits } = await checkpoint(box.context(), { name: 'ann' });
  expect([commits[0].subject, box.warnings]).toEqual(['feat: as planned', []]);
  ann.commit({ 'cart.txt': 'more\n' }, 'wip');
  await checkpoint(box.context(), { name: 'ann' });
  expect(box.warnings).toEqual([expect.stringContaining("not its task's")]);
});
