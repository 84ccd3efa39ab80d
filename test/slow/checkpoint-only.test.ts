import fs from 'node:fs';
import { expect, test } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { findWinner } from '../../src/fleet/compare/batch-winner.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { publish } from '../../src/fleet/pr/publish.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { syncAgents } from '../../src/fleet/sync/sync.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { sandbox } from '../support/sandbox.ts';

async function withSarah(config = undefined) {
  const box = sandbox({ files: { 'a.txt': 'a\n', 'old.txt': 'o\n', '.gitignore': '*.gen\n' }, config });
  const ctx = box.context();
  return {
    box,
    ctx,
    sarah: await box.start('sarah', { prompt: 'Tidy up. Closes #17' }),
    land: (only = [], more = {}) => checkpoint(ctx, { name: 'sarah', only, ...more }),
    work: async () => (await diffAgent(ctx, { name: 'sarah' })).files.map(({ path }) => path),
  };
}

test('a part of uncommitted work is checked and lands by itself, and finishes no task', async () => {
  const { box, ctx, sarah, land, work } = await withSarah('check: test ! -e broken.txt\n');
  sarah.write({ 'a.txt': 'edited\n', 'old.txt': null, 'broken.txt': 'x\n', 'forced.gen': 'f\n' });
  sarah.git('add', '--force', 'forced.gen');
  await expect(land(['a.txt', 'typo.txt'])).rejects.toThrow('no change in typo.txt');

  expect(await land(['*.txt', ':!broken.txt'])).toMatchObject({ files: ['a.txt', 'old.txt'], partial: true });
  expect(box.repo.git('log', '-1', '--format=%B')).toContain('Refs #17');
  expect(sarah.git('status', '--porcelain')).toBe('A  forced.gen\n?? broken.txt');
  expect(await work()).toEqual(['broken.txt', 'forced.gen']);
  const { agents } = box.state();
  const records = Object.values(agents);
  const target = { cwd: box.repo.dir, env: box.env, branch: 'main' };
  expect(await findWinner(ctx, target, records[0], records)).toBeUndefined();

  await undo(ctx, {});
  expect(box.repo.read('a.txt')).toBe('a\n');
  expect(await work()).toEqual(['a.txt', 'broken.txt', 'forced.gen', 'old.txt']);
  sarah.write({ 'broken.txt': null });
  expect((await land()).files).toEqual(['a.txt', 'forced.gen', 'old.txt']);
  expect(box.repo.git('log', '-1', '--format=%B')).toContain('Closes #17');
});

test("parts of committed work land on a branch that moves, and the agent's commits stay", async () => {
  const { box, ctx, sarah, land, work } = await withSarah();
  const first = sarah.commit({ 'a.txt': 'one\n', 'b.txt': 'b\n', 'docs/c.md': 'c\n' });
  sarah.write({ 'a.txt': 'two\n', 'd.txt': 'd\n' });
  box.repo.commit({ 'mine.txt': '1\n' });
  expect((await land(['a.txt'])).commits).toHaveLength(1);
  expect([box.repo.read('a.txt'), box.repo.has('b.txt')]).toEqual(['two\n', false]);
  expect(sarah.git('rev-parse', 'HEAD^1')).toBe(first);
  expect(await work()).toEqual(['b.txt', 'd.txt', 'docs/c.md']);

  await undo(ctx, {});
  expect(await work()).toEqual(['a.txt', 'b.txt', 'd.txt', 'docs/c.md']);
  await land(['a.txt']);
  // What the user makes of a part that has landed is no conflict with the rest.
  box.repo.commit({ 'a.txt': 'three\n' });
  await stopAgents(ctx, { names: ['sarah'] });
  expect((await prune(ctx, {})).agents).toMatchObject([{ removed: false }]);
  expect((await land(['docs'])).files).toEqual(['docs/c.md']);
  expect(await syncAgents(ctx, { names: ['sarah'] })).toMatchObject([{ outcome: 'synced' }]);
  expect(await work()).toEqual(['b.txt', 'd.txt']);
  expect(await land(['b.txt', 'd.txt'])).toMatchObject({ files: ['b.txt', 'd.txt'], partial: undefined });
  expect(box.repo.read('a.txt')).toBe('three\n');
  expect(await work()).toEqual([]);
});

test('a part lands after the agent has merged its base, and leaves a history that can be pushed', async () => {
  const { box, ctx, sarah, land, work } = await withSarah();
  box.repo.git('init', '--quiet', '--bare', `${box.root}/remote.git`);
  box.repo.git('remote', 'add', 'origin', `${box.root}/remote.git`);
  sarah.commit({ 'b.txt': 'b\n', 'c.txt': 'c\n', 'd.txt': 'd\n' });
  box.repo.commit({ 'mine.txt': '1\n' });
  await land(['b.txt']);
  sarah.git('merge', '--no-edit', 'main');
  expect((await land(['c.txt'], { squash: true })).files).toEqual(['c.txt']);
  expect(await work()).toEqual(['d.txt']);
  expect(await publish(ctx, { name: 'sarah' })).toMatchObject({ outcome: 'pushed' });
  box.repo.git('reset', '--hard', 'HEAD^');
  expect((await land()).files).toEqual(['c.txt', 'd.txt']);
});

test("a hook's edits to a part reach the agent, except in files that hold other work", async () => {
  const { box, sarah, land, work } = await withSarah();
  const hook = 'for f in a.txt made.txt old.txt own.gen; do echo hook >> $f; done; git add -f *.txt *.gen';
  fs.writeFileSync(`${box.repo.dir}/.git/hooks/pre-commit`, `#!/bin/sh\n${hook}\n`, { mode: 0o755 });
  sarah.write({ 'a.txt': 'part\n', 'old.txt': 'rest\n', 'own.gen': 'ignored\n' });
  await land(['a.txt']);
  expect(await work()).toEqual(['old.txt', 'own.gen']);
  expect(['a.txt', 'old.txt', 'own.gen'].map(sarah.read)).toEqual(['part\nhook\n', 'rest\n', 'ignored\n']);
  expect(box.warnings).toEqual([expect.stringContaining('edited old.txt and own.gen.')]);
});
