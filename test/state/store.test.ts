import fs from 'node:fs';
import { expect, test } from 'vitest';
import { listAgents } from '../../src/fleet/list/list.ts';
import { readState, updateState } from '../../src/state/store.ts';
import { INTERRUPTED_WRITER } from '../support/interrupted-writer.ts';
import { sandbox } from '../support/sandbox.ts';
import { sourceScript } from '../support/source-script.ts';
import { traces } from '../support/stubs.ts';

test('a writer that stalls and loses the lock does its change again, on the newer state', async () => {
  const box = sandbox();
  const attempts = () => fs.readFileSync(`${box.root}/attempts`, 'utf8');
  const stalled = sourceScript(box, INTERRUPTED_WRITER)('SIGSTOP');
  await expect.poll(attempts).toBe('x');

  const add = (state) => Object.assign(state, { writers: ['prompt'] });
  await updateState(box.paths, add, { staleMs: 100 });
  // Repeated, in case one comes before the writer has stopped.
  const wake = () => {
    stalled.kill('SIGCONT');
    return attempts();
  };
  await expect.poll(wake).toBe('xx');

  expect(await stalled).toMatchObject({ exitCode: 0, stderr: '' });
  expect(box.state().writers).toEqual(['prompt', 'stalled']);
});

test('a change that throws, or that breaks the schema, writes nothing', async () => {
  const box = sandbox();
  await updateState(box.paths, (state) => Object.assign(state, { batches: 1 }));
  const failing = (state) => {
    state.batches = 2;
    throw new Error('halfway');
  };
  await expect(updateState(box.paths, failing)).rejects.toThrow('halfway');
  await expect(updateState(box.paths, (state) => Object.assign(state.agents, { x: {} }))).rejects.toThrow();
  expect(readState(box.paths)).toEqual({ version: 1, agents: {}, batches: 1 });
  expect(fs.readdirSync(box.paths.data)).toEqual(['state.json']);
});

test("the state is private, has Uzi's fields, and keeps those of a later release", async () => {
  const box = sandbox();
  box.repo.git('remote', 'add', 'origin', 'https://me:token@example.com/shop.git');
  const ann = await box.start('ann');
  const state = box.state();
  state.agents[ann.session].later = 'kept';
  fs.writeFileSync(box.paths.state, JSON.stringify(state));
  await box.start('bob');

  expect(box.state().agents[ann.session]).toMatchObject({
    git_repo: 'https://example.com/shop.git',
    branch_from: 'main',
    branch_name: ann.branch,
    prompt: 'a task',
    worktree_path: ann.worktree,
    model: 'idle',
    created_at: ann.createdAt,
    updated_at: expect.stringMatching(/Z$/),
    later: 'kept',
  });
  expect(fs.statSync(box.paths.data).mode & 0o777).toBe(0o700);
  expect(fs.statSync(box.paths.state).mode & 0o777).toBe(0o600);
});

test.each([
  ['has junk appended', (text) => `${text}junk`, 'is damaged', 'doctor'],
  ['is cut in half', (text) => text.slice(0, text.length / 2), 'is damaged', 'doctor'],
  ['is empty', () => '', 'is damaged', 'doctor'],
  ['has a bad record', (text) => text.replace('"live"', '7'), 'phase', 'doctor'],
  ['is from a newer release', (text) => text.replace('"version": 1', '"version": 3'), 'version 3', 'upgrade'],
])('a state file that %s is named and left alone', async (_, damage, says, hint) => {
  const box = sandbox();
  await box.start('ann');
  const [before, whole] = [traces(box), fs.readFileSync(box.paths.state, 'utf8')];
  fs.writeFileSync(box.paths.state, damage(whole));

  for (const use of [
    () => listAgents(box.context(), {}),
    () => box.start('bob'),
    () => updateState(box.paths, () => {}),
  ]) {
    await expect(use()).rejects.toMatchObject({
      kind: 'failed',
      message: expect.stringMatching(`^${box.paths.state} .*${says}`),
      details: { hint: expect.stringContaining(hint) },
    });
  }
  expect(fs.readFileSync(box.paths.state, 'utf8')).toBe(damage(whole));
  fs.writeFileSync(box.paths.state, whole);
  expect(traces(box)).toEqual(before);
});

test('a deleted state file is not taken for having no agents', async () => {
  const box = sandbox();
  await box.start('ann');
  fs.rmSync(box.paths.state);
  await expect(box.start('bob')).rejects.toThrow('is missing');
  expect(fs.existsSync(box.paths.state)).toBe(false);
});
