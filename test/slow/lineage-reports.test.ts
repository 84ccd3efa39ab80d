/** What the commands around `checkpoint` say and do once the target has changed under an agent. */
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { toProblem } from '../../src/base/error.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { compare } from '../../src/fleet/compare/compare.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { publish } from '../../src/fleet/pr/publish.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { readLog } from '../../src/git/log.ts';
import { addToLedger, readLedger } from '../../src/state/ledger.ts';
import { rebuildState } from '../../src/state/store.ts';
import { forgetReflogs, scene } from '../support/lineage.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const FINISHED = { agents: 'true' };

function addRemote({ box, repo }) {
  const remote = box.at(path.join(box.root, 'remote.git'));
  repo.git('init', '--quiet', '--bare', remote.dir);
  repo.git('remote', 'add', 'origin', remote.dir);
  repo.git('push', '--quiet', 'origin', 'main');
  return remote;
}

test('pr pushes neither the files nor the commits that the base has lost, and can push again', async () => {
  const { box, repo, start } = scene();
  const remote = addRemote({ box, repo });
  repo.commit({ 'settings.txt': 'port\n', 'token.txt': 'hunter2\n' }, 'settings');
  const sarah = await start('sarah');
  repo.git('rm', 'token.txt');
  repo.git('commit', '--amend', '--no-edit');
  sarah.work();
  const first = await publish(box.context(), { name: 'sarah' });
  sarah.write({ 'more.txt': 'm\n' });
  await publish(box.context(), { name: 'sarah', message: 'more' });
  expect(remote.git('log', '--format=%s', sarah.branch).split('\n')).toEqual(['more', 'by sarah', 'first']);
  expect(remote.git('rev-parse', `${sarah.branch}~`)).toBe(first.commit);
  expect(remote.git('log', '--all', '--patch')).not.toContain('hunter2');
});

test('no command takes stashed work for none', async () => {
  const { box, repo, start, land } = scene();
  addRemote({ box, repo });
  const sarah = await start('sarah', FINISHED);
  await waitForAgents(box.context(), {});
  sarah.write({ 'README.md': 'hers\n' });
  sarah.git('stash');
  const problem = { message: expect.stringContaining('stash@{0}') };
  await expect(publish(box.context(), { name: 'sarah' })).rejects.toMatchObject(problem);
  expect(await compare(box.context(), {})).toMatchObject([{ outcome: 'error', problem }]);
  expect(await checkpointAll(box.context(), {})).toMatchObject([{ problem }]);
  sarah.work();
  await land('sarah');
  expect(box.warnings).toContainEqual(problem.message);
  expect((await prune(box.context(), {})).agents).toMatchObject([
    { removed: false, reason: problem.message },
  ]);
});

test('a landing that was reset away, or went elsewhere, leaves the task open', async () => {
  const { box, repo, land } = scene({ config: 'check: "true"\n' });
  await box.start('try', { agents: 'true:2' });
  await waitForAgents(box.context(), {});
  const [one, other] = Object.values(box.state().agents).map((agent) => box.at(agent.worktree_path));
  one.write({ 'one.txt': '1\n' });
  repo.git('branch', 'release');
  await land('try', { into: 'release' });
  expect(await checkpointAll(box.context(), {})).toContainEqual(
    expect.objectContaining({ files: ['one.txt'] }),
  );
  await expect(pick(box.context(), {})).rejects.toThrow('already landed');

  repo.git('reset', '--hard', 'HEAD~');
  repo.git('branch', '--delete', '--force', 'release');
  expect((await prune(box.context(), {})).agents).toMatchObject([{ removed: false }, { removed: false }]);
  expect(await compare(box.context(), { names: ['try'] })).toMatchObject([{ outcome: 'passed' }]);
  expect(await killAgents(box.context(), { names: ['try'] })).toMatchObject([
    { snapshot: expect.any(String) },
  ]);
  other.write({ 'other.txt': '2\n' });
  expect(await pick(box.context(), {})).toMatchObject({ name: 'try-2' });
});

test('kill saves the work of an agent whose landing git has collected', async () => {
  const { box, repo, start, land } = scene();
  // An agent with such a base stays where it is, so the commit that lands is on main alone.
  repo.write({ 'draft.txt': 'd\n' });
  const sarah = await start('sarah', { dirty: true });
  sarah.work();
  await land('sarah');
  repo.git('reset', '--hard', 'HEAD~');
  forgetReflogs(repo);
  expect(await land('sarah', { dryRun: true })).toMatchObject({ files: ['sarah.txt'] });
  expect(await killAgents(box.context(), { names: ['sarah'] })).toMatchObject([
    { snapshot: expect.any(String) },
  ]);
});

test.each(['rebuilt', 'deleted'])('a %s state uses no batch id that a history names', async (fate) => {
  const { box, start, land } = scene();
  (await start('sarah')).work();
  await land('sarah', { kill: true });
  if (fate === 'deleted') fs.rmSync(box.paths.state);
  else {
    fs.writeFileSync(box.paths.state, '{');
    await rebuildState(box.paths);
  }
  await box.start('john', {}, { cwd: box.newRepository('blog').dir });
  expect(Object.values(box.state().agents)).toMatchObject([{ batch: 'b2' }]);
});

test("undo's git revert leaves a commit that the user made between two landings", async () => {
  const { box, repo, start } = scene();
  for (const name of ['a', 'b']) (await start(name, FINISHED)).work();
  await waitForAgents(box.context(), {});
  const hook = '#!/bin/sh\nrm "$0"; echo mine > mine.txt; git add mine.txt; git commit -qm mine\n';
  fs.writeFileSync(path.join(repo.dir, '.git/hooks/post-merge'), hook, { mode: 0o755 });
  await checkpointAll(box.context(), {});
  const { hint } = await undo(box.context(), {}).catch(toProblem);
  repo.git('revert', '--no-edit', .../git revert ([\w. ]+)/.exec(hint)[1].split(' '));
  expect(['a.txt', 'mine.txt', 'b.txt'].map(repo.has)).toEqual([false, true, false]);
});

test('undo --keep-landed of a plain checkpoint refuses, and uses nothing up', async () => {
  const { box, repo, start, land } = scene();
  (await start('sarah')).work();
  await land('sarah');
  await expect(undo(box.context(), { keepLanded: true })).rejects.toThrow('nothing to undo');
  await undo(box.context(), {});
  expect(repo.has('sarah.txt')).toBe(false);
});

test('simple-git gets the environment that git does', async () => {
  const box = sandbox();
  const tip = box.repo.commit({ 'a.txt': 'a\n' }, 'second');
  writeFiles(box.root, { safe: '[safe]\ndirectory = *\n' });
  const env = {
    ...box.env,
    GIT_TEST_ASSUME_DIFFERENT_OWNER: '1',
    EDITOR: 'vi',
    GIT_SSH_COMMAND: 'ssh',
    GIT_CONFIG_PARAMETERS: "'core.pager=less'",
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'core.hooksPath',
    GIT_CONFIG_VALUE_0: 'hooks',
  };
  const read = (more) => readLog({ cwd: box.repo.dir, env: { ...env, ...more } }, 'HEAD~', tip);
  await expect(read({})).rejects.toThrow('dubious ownership');
  expect(await read({ GIT_CONFIG_GLOBAL: path.join(box.root, 'safe') })).toEqual([
    { id: tip, subject: 'second' },
  ]);
});

test('a failure after the branch has moved leaves the landing a success', async () => {
  const { box, repo, start } = scene();
  const sarah = await start('sarah');
  sarah.work();
  repo.commit({ 'later.txt': 'l\n' });
  const index = sarah.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  fs.writeFileSync(path.join(repo.dir, '.git/hooks/post-merge'), `#!/bin/sh\necho broken > '${index}'\n`, {
    mode: 0o755,
  });
  expect(await checkpoint(box.context(), { name: 'sarah' })).toMatchObject({ outcome: 'landed' });
  expect(box.warnings).toContainEqual(expect.stringContaining('has landed, but'));

  (await start('john')).work();
  fs.writeFileSync(
    path.join(repo.dir, '.git/hooks/post-merge'),
    `#!/bin/sh\necho broken > '${box.paths.state}'\n`,
  );
  expect(await checkpoint(box.context(), { name: 'john', kill: true })).toMatchObject({
    outcome: 'landed',
    kill: { killed: false, problem: { message: expect.stringContaining('damaged') } },
  });
});

test('ledger.json of version 1 opens whole, and a newer one is left as it is', () => {
  const { paths } = sandbox();
  const text = fs.readFileSync(path.join(import.meta.dirname, '../fixtures/v1/ledger.json'), 'utf8');
  writeFiles(paths.agent('a'), { 'ledger.json': text });
  addToLedger(paths, 'a', JSON.parse(text));
  expect(readLedger(paths, 'a')).toEqual(JSON.parse(text));
  writeFiles(paths.agent('a'), { 'ledger.json': '{"version":2}' });
  expect(() => addToLedger(paths, 'a', {})).toThrow('newer muster');
});
