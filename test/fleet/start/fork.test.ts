import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { forkAgent } from '../../../src/fleet/start/fork.ts';
import { readForkNote } from '../../../src/state/fork-note.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';

test('a fork has the work as it stands, in the same batch, and lands all of it', async () => {
  const box = sandbox({ files: { 'gone.txt': 'x\n', 'a.txt': 'a\n', '.gitignore': '*.gen\n' } });
  const ctx = box.context();
  const sarah = await box.start('sarah');
  sarah.commit({ 'first.txt': '1\n' });
  sarah.write({ 'a.txt': 'staged\n', 'forced.gen': 'f\n' });
  sarah.git('add', '--force', 'a.txt', 'forced.gen');
  sarah.write({ 'a.txt': 'edited\n', 'new.txt': 'n\n', 'gone.txt': null });
  const status = sarah.git('status', '--porcelain');
  box.repo.commit({ 'later.txt': 'l\n' });

  const forked = await forkAgent(ctx, { name: 'sarah', as: 'twin', prompt: 'another way' });
  expect(forked).toMatchObject({
    failures: [],
    continuing: [],
    agents: [
      { name: 'twin', batch: sarah.batch, program: 'idle', prompt: 'a task\n\nanother way', added: 4 },
    ],
  });
  const twin = box.at(forked.agents[0].worktree);
  expect([twin, sarah].map((each) => each.git('status', '--porcelain'))).toEqual([status, status]);
  expect((await diffAgent(ctx, { name: 'sarah', other: 'twin' })).files).toEqual([]);

  // The commit that the fork replaces is still sarah's tip, which is no work that the fork has left behind.
  twin.write({ 'first.txt': '2\n' });
  twin.git('commit', '--all', '--amend', '--no-edit');
  const { files } = await checkpoint(ctx, { name: 'twin' });
  expect(files).toEqual(['a.txt', 'first.txt', 'forced.gen', 'gone.txt', 'new.txt']);
  expect(box.warnings).toEqual([]);

  // The way out of an open merge must not be one that lands the work.
  sarah.git('add', '--all');
  sarah.git('commit', '--message', 'more');
  expect(() => sarah.git('merge', 'main')).toThrow();
  await expect(forkAgent(ctx, { name: 'sarah' })).rejects.toMatchObject({
    details: { hint: expect.stringContaining('muster sync sarah --resolve') },
  });
});

test('a note of version 1 is read', () => {
  const { paths } = sandbox();
  const note = fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/v1/fork.json'));
  writeFiles(paths.agent('0123456789ab'), { 'fork.json': note });
  expect(readForkNote(paths, '0123456789ab')).toMatchObject({ opening: 'Try a queue.', conversation: 'c1' });
});
