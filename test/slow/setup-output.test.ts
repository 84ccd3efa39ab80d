/** What `setup` wrote is no work, through the whole life of an agent. */
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { compare } from '../../src/fleet/compare/compare.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { warm } from '../../src/fleet/pool/warm.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { sandbox } from '../support/sandbox.ts';
import { gate, written } from '../support/stubs.ts';

/** It makes a file that differs on each run, edits a tracked one and deletes another. */
const SETUP = 'echo "lock $$" > lock.json; echo patched >> patched.txt; rm -f gone.txt';

function setUp(setup = SETUP) {
  const files = { 'app.js': 'one\n', 'patched.txt': 'plain\n', 'gone.txt': 'gone\n' };
  const box = sandbox({ files, config: JSON.stringify({ setup }) });
  return {
    box,
    repo: box.repo,
    work: async (name) => (await diffAgent(box.context(), { name })).files.map((file) => file.path),
    land: (name, input = {}) => checkpoint(box.context(), { name, ...input }),
    async resume({ id }) {
      await resumeAgents(box.context(), {});
      await written(path.join(box.paths.agent(id), 'agent.started'));
    },
  };
}

test('an agent that did nothing has no work, and one that did lands only its own', async () => {
  const { box, repo, work, land } = setUp();
  const sarah = await box.start('sarah');
  expect(sarah.git('status', '--porcelain')).toBe(' D gone.txt\n M patched.txt\n?? lock.json');
  expect(await listAgents(box.context(), {})).toMatchObject([{ added: 0, removed: 0 }]);
  expect(await work('sarah')).toEqual([]);
  expect(await compare(box.context(), {})).toMatchObject([{ outcome: 'empty' }]);

  sarah.write({ 'app.js': 'two\n' });
  repo.commit({ 'later.txt': 'later\n' });
  expect(await land('sarah')).toMatchObject({ outcome: 'landed', files: ['app.js'] });
  expect(box.warnings.join('\n')).toContain('because setup wrote it: gone.txt, lock.json and patched.txt');
  expect(sarah.git('rev-parse', 'HEAD')).toBe(repo.git('rev-parse', 'main'));
  expect(sarah.read('patched.txt')).toBe('plain\npatched\n');

  sarah.write({ 'lock.json': 'a new dependency\n' });
  expect((await land('sarah')).files).toEqual(['lock.json']);
  expect((await land('sarah', { include: ['patched.txt'] })).files).toEqual(['patched.txt']);
});

test('it lands in no commit, even if the agent commits everything', async () => {
  const { box, repo, work, land } = setUp();
  const sarah = await box.start('sarah');
  for (const word of ['two', 'three']) {
    sarah.write({ 'app.js': `${word}\n` });
    sarah.git('add', '--all');
    sarah.git('commit', '--message', word);
  }
  expect(await listAgents(box.context(), {})).toMatchObject([{ added: 1, removed: 1 }]);
  expect(await work('sarah')).toEqual(['app.js']);
  await land('sarah');
  expect(repo.git('log', '-2', '--format=%s', '--name-only')).toBe('three\n\napp.js\ntwo\n\napp.js');
  expect(sarah.has('lock.json')).toBe(true);
  expect(await work('sarah')).toEqual([]);
  expect(await killAgents(box.context(), { names: ['sarah'] })).toMatchObject([
    { killed: true, snapshot: null },
  ]);
});

test("after kill and undo setup runs again, and what the agent changed stays the agent's", async () => {
  const { box, work, resume } = setUp();
  const sarah = await box.start('sarah');
  sarah.commit({ 'patched.txt': 'mine\n' });
  await killAgents(box.context(), { names: ['sarah'] });
  await undo(box.context(), {});
  expect(await work('sarah')).toEqual(['patched.txt']);
  await resume(sarah);
  expect(sarah.read('patched.txt')).toBe('mine\npatched\n');
  expect(await work('sarah')).toEqual(['patched.txt']);
});

test('a setup that was cut short wrote no work, and hides none that is done after it', async () => {
  const { box, repo, work, resume } = setUp(`echo half > lock.json; ${gate('setup')}`);
  const sarah = await box.start('sarah');
  await written(path.join(sarah.dir, 'lock.json'));
  expect(await work('sarah')).toEqual([]);
  box.tmux('kill-server');
  await expect.poll(box.sessions).toEqual([]);
  repo.write({ 'muster.yaml': '{}' });
  await resume(sarah);
  sarah.write({ 'new.js': 'new\n' });
  expect(await work('sarah')).toEqual(['new.js']);
});

test.for(['with', 'without'])("a spare's setup wrote no work, %s a record of its own", async (kind) => {
  const { box, repo, work } = setUp();
  await warm(box.context(), { size: 1 });
  const [spare] = fs.readdirSync(path.join(repo.dir, '.git/worktrees'));
  if (kind === 'without') fs.rmSync(path.join(repo.dir, '.git/worktrees', spare, 'muster/setup-runs'));
  const sarah = await box.start('sarah', {}, { self: ['true'] });
  expect(sarah.read('patched.txt')).toBe('plain\npatched\n');
  sarah.write({ 'new.js': 'new\n' });
  expect(await work('sarah')).toEqual(['new.js']);
});

test('an agent that has no record keeps all its changes as work', async () => {
  const { box, work } = setUp();
  const sarah = await box.start('sarah');
  fs.rmSync(path.join(box.paths.agent(sarah.id), 'setup-runs'));
  expect(await work('sarah')).toEqual(['gone.txt', 'lock.json', 'patched.txt']);
});

test('it does not stand in the way of a merge that the agent is to resolve', async () => {
  const { box, repo, land } = setUp();
  box.program('fixer', '[ -z "$MUSTER_RESUMED" ] || { echo both > app.js; git add app.js; }');
  const sarah = await box.start('sarah', { agents: 'fixer' });
  await written(path.join(box.paths.agent(sarah.id), 'agent.exit'));
  sarah.write({ 'app.js': 'hers\n' });
  // The same lock file as setup made, which the merge must not take for setup's and drop.
  repo.commit({ 'app.js': 'mine\n', 'lock.json': sarah.read('lock.json'), 'patched.txt': 'my text\n' });
  expect((await land('sarah', { resolve: true })).files).toEqual(['app.js']);
});
