import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { diffAgent } from '../../src/fleet/changes/diff.ts';
import { syncAgents } from '../../src/fleet/sync/sync.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { forgetReflogs } from '../support/lineage.ts';
import { FILES, lines, stateOf, syncScene } from '../support/sync.ts';

const push = (agent) => agent.git('update-ref', `refs/remotes/origin/${agent.branch}`, 'HEAD');

describe('how the base is brought in', () => {
  test('a pushed branch, and a branch of the user, are merged', async () => {
    const { repo, start, sync, expectWork } = syncScene();
    repo.git('branch', 'mine');
    const agents = [await start('sarah'), await start('emily', { branch: 'mine' })];
    const heads = agents.map((agent) => agent.work());
    push(agents[0]);
    const tip = repo.commit({ 'main.txt': 'm\n' });
    for (const [n, agent] of agents.entries()) {
      expect(await sync(agent.name)).toMatchObject({ method: 'merge', gained: 1 });
      expect(agent.git('log', '-1', '--format=%P')).toBe(`${heads[n]} ${tip}`);
    }
    await expectWork('sarah', ['sarah.txt']);
  });

  test('a commit that was taken off the base is dropped, and never lands', async () => {
    const { repo, start, sync, undo, expectWork, history } = syncScene();
    repo.commit({ 'token.txt': 'hunter2\n' });
    const [sarah, emily] = [await start('sarah'), await start('emily')];
    for (const agent of [sarah, emily]) agent.work();
    push(emily);
    repo.git('reset', '--hard', 'HEAD^');
    expect((await sync('emily')).problem.message).toMatch(/holds 1 commit that main no longer has/);
    expect(await sync('sarah')).toMatchObject({ method: 'rebase', gained: 0, dropped: 1 });
    expect([sarah.has('token.txt'), sarah.git('log', '--format=%s')]).toEqual([false, 'by sarah\nfirst']);
    await undo();

    repo.commit({ 'second.txt': 'hunter2\n' });
    await sync('sarah');
    repo.git('reset', '--hard', 'HEAD^');
    forgetReflogs(repo);
    await expectWork('sarah', ['sarah.txt']);
    expect(history()).not.toContain('hunter2');
  });

  test('work that has landed is marked, and is work again if it is taken off after a sync', async () => {
    const { repo, start, sync, row, land } = syncScene();
    const [sarah, emily, john] = [await start('sarah'), await start('emily'), await start('john')];
    const first = repo.git('rev-parse', 'HEAD');
    for (const agent of [sarah, emily, john]) agent.work();
    await land('sarah');
    repo.git('merge', '--no-edit', emily.branch);
    repo.git('merge', '--squash', john.branch);
    repo.git('commit', '--message=squashed');
    for (const name of ['sarah', 'emily', 'john']) expect(await row(name)).toMatchObject({ landed: true });
    for (const name of ['sarah', 'emily']) {
      expect(await sync(name)).toMatchObject({ method: 'fast-forward' });
      expect(await row(name)).toMatchObject({ landed: true, behind: 0 });
    }
    repo.git('reset', '--hard', first);
    for (const name of ['sarah', 'emily', 'john'])
      expect(await row(name)).toMatchObject({ landed: false, added: 1 });
  });

  test('work that was squashed by hand stays marked after a sync, pushed or not, while the base has it', async () => {
    const { repo, start, sync, row } = syncScene();
    const [sarah, emily] = [await start('sarah'), await start('emily')];
    const first = repo.git('rev-parse', 'HEAD');
    for (const agent of [sarah, emily]) {
      agent.work();
      repo.git('merge', '--squash', agent.branch);
      repo.git('commit', '--message=squashed');
    }
    repo.git('update-ref', `refs/remotes/origin/${emily.branch}`, emily.branch);
    expect([(await sync('sarah')).method, (await sync('emily')).method]).toEqual(['rebase', 'merge']);
    for (const name of ['sarah', 'emily']) expect(await row(name)).toMatchObject({ landed: true, behind: 0 });
    repo.git('reset', '--hard', first);
    for (const name of ['sarah', 'emily']) expect(await row(name)).toMatchObject({ landed: false });
  });

  test('an agent that did nothing, or threw its work away, has not landed', async () => {
    const { repo, start, sync, row } = syncScene();
    const [, emily] = [await start('sarah'), await start('emily')];
    emily.work();
    await row('emily');
    repo.commit({ 'main.txt': 'm\n' });
    emily.git('reset', '--hard', 'main');
    await sync('sarah');
    for (const name of ['sarah', 'emily']) expect(await row(name)).toMatchObject({ landed: false, added: 0 });
  });

  test("the user's uncommitted changes that an agent started from stay in it, and are not its work", async () => {
    const { repo, start, sync, row, expectWork } = syncScene();
    repo.write({ 'draft.txt': 'draft\n' });
    const sarah = await start('sarah', { dirty: true });
    sarah.work();
    expect(await sync('sarah')).toMatchObject({ outcome: 'current' });
    repo.commit({ 'main.txt': 'm\n' });
    expect(await sync('sarah')).toMatchObject({ outcome: 'synced', dropped: 0 });
    expect([sarah.read('draft.txt'), (await row('sarah')).added]).toEqual(['draft\n', 1]);
    repo.commit({ 'draft.txt': 'final\n' });
    await sync('sarah');
    expect(sarah.read('draft.txt')).toBe('final\n');
    await expectWork('sarah', ['sarah.txt']);
  });

  test('what setup wrote gives way to the base', async () => {
    const config = 'setup: echo installed > gone.txt\n';
    const { repo, start, sync, row } = syncScene({ config });
    const sarah = await start('sarah');
    repo.commit({ 'gone.txt': 'main\n' });
    expect(await sync('sarah')).toMatchObject({ outcome: 'synced' });
    expect([sarah.read('gone.txt'), (await row('sarah')).added]).toEqual(['main\n', 0]);
  });

  test('a sparse worktree stays sparse, and a submodule follows', async () => {
    const { box, repo, start, sync } = syncScene({ files: { ...FILES, 'in/a': 'a\n', 'out/b': 'b\n' } });
    const library = box.newRepository('library');
    const submodule = (checkout, ...args) =>
      checkout.git('-c', 'protocol.file.allow=always', 'submodule', ...args);
    submodule(repo, 'add', library.dir, 'lib');
    repo.git('commit', '--message=library');
    const sarah = await start('sarah');
    submodule(sarah, 'update', '--init');
    sarah.git('sparse-checkout', 'set', 'in');
    library.commit({ 'new.txt': 'n\n' });
    submodule(repo, 'update', '--remote');
    repo.git('add', 'lib');
    repo.commit({ 'in/a': null });
    repo.commit({ 'in/a/folder': 'f\n', 'out/b': 'B\n', 'out/c': 'c\n' });
    expect(await sync('sarah')).toMatchObject({ outcome: 'synced' });
    expect([sarah.git('status', '-s'), ...['out', 'in/a/folder', 'lib/new.txt'].map(sarah.has)]).toEqual([
      '',
      false,
      true,
      true,
    ]);
  });
});

describe('when it changes nothing', () => {
  test('an agent that may be mid-turn is skipped, or refused if it is named', async () => {
    const { box, repo, sync } = syncScene();
    const sarah = await box.start('sarah');
    repo.commit({ 'main.txt': 'm\n' });
    expect(await syncAgents(box.context(), {})).toMatchObject([{ outcome: 'skipped' }]);
    expect(await sync('sarah')).toMatchObject({ outcome: 'failed', problem: { outcome: 'nothing-changed' } });
    expect(sarah.has('main.txt')).toBe(false);
  });

  test('files that were written are put back if git is killed before the branch moves', async () => {
    const { box, repo, start } = syncScene();
    const sarah = await start('sarah');
    sarah.write({ 'shared.txt': lines({ 1: 'mine' }) });
    repo.commit({ 'shared.txt': lines({ 20: 'main' }), 'gone.txt': null, 'deep/new.txt': 'n\n' });
    // As in a power cut, both the command and the process group that moves the worktree die, and git's locks go.
    const hook = `#!/bin/sh
[ "$1" = prepared ] && grep -q refs/heads/ || exit 0
rm "$0" $(find "$(git rev-parse --git-common-dir)" -name '*.lock')
kill -9 "$(cat "$SANDBOX/pid")" 0
`;
    fs.writeFileSync(path.join(repo.dir, '.git/hooks/reference-transaction'), hook, { mode: 0o755 });
    const before = stateOf(sarah);
    const running = box.muster(['sync']);
    fs.writeFileSync(path.join(box.root, 'pid'), String(running.pid));
    expect([(await running).signal, sarah.has('deep/new.txt')]).toEqual(['SIGKILL', true]);
    sarah.write({ 'since.txt': 's\n' });
    expect(await listHistory(box.context())).toMatchObject([{ action: 'prompt' }]);
    expect(sarah.read('since.txt')).toBe('s\n');
    sarah.write({ 'since.txt': null });
    expect(stateOf(sarah)).toEqual(before);
  });
});

describe('--resolve', () => {
  test('hands a conflict over, takes up a merge that was left open, and can be undone', async () => {
    const { box, repo, start, sync, undo, row } = syncScene();
    repo.git('update-ref', 'refs/remotes/origin/main', 'main');
    const sarah = await start('sarah', { base: 'origin/main' });
    sarah.write({ 'shared.txt': lines({ 1: 'mine' }) });
    repo.commit({ 'shared.txt': lines({ 1: 'main' }), 'main.txt': lines() });
    repo.git('update-ref', 'refs/remotes/origin/main', 'main');
    expect(await box.muster(['sync'])).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('muster sync sarah --resolve'),
    });

    expect((await sync('sarah', { resolve: true })).problem).toMatchObject({ kind: 'conflict' });
    expect(await row('sarah')).toMatchObject({ unfinished: 'merge' });
    expect((await diffAgent(box.context(), { name: 'sarah' })).files).toMatchObject([{ path: 'shared.txt' }]);

    box.program('again', `printf '${lines({ 1: 'both' })}' > shared.txt`);
    expect(await sync('sarah', { resolve: true })).toMatchObject({ method: 'merge', gained: 1 });
    expect(await row('sarah')).toMatchObject({ unfinished: null, behind: 0, added: 1, removed: 1 });
    expect((await undo()).problems).toEqual([]);
    expect([sarah.read('shared.txt'), sarah.has('main.txt')]).toEqual([lines({ 1: 'mine' }), false]);
  });
});

describe('undo', () => {
  test('keeps later commits and edits, and refuses while they build on the base', async () => {
    const { repo, start, sync, undo, expectWork } = syncScene();
    const sarah = await start('sarah');
    const head = sarah.work();
    repo.commit({ 'main.txt': 'm\n' });
    await sync('sarah');
    sarah.commit({ 'later.txt': 'l\n' });
    sarah.write({ 'main.txt': 'edited\n', 'draft.txt': 'd\n' });
    const before = stateOf(sarah);
    expect((await undo()).problems).toMatchObject([{ kind: 'conflict', files: ['main.txt'] }]);
    expect(stateOf(sarah)).toEqual(before);

    sarah.git('checkout', 'main.txt');
    expect((await undo()).problems).toEqual([]);
    expect([sarah.git('rev-parse', 'HEAD^'), sarah.has('main.txt')]).toEqual([head, false]);
    await expectWork('sarah', ['draft.txt', 'later.txt', 'sarah.txt']);
  });

  test("passes over a sync that was muster's own idea, unless it is named", async () => {
    const { box, repo, start, undo } = syncScene();
    await start('sarah');
    repo.commit({ 'main.txt': 'm\n' });
    await syncAgents(box.context(), {}, { isAutomatic: true });
    await expect(undo()).rejects.toThrow('nothing to undo');
    expect(await undo({ id: 2 })).toMatchObject({ unsynced: [{ name: 'sarah' }] });
  });

  test('says once that a sync can no longer be taken back, and then goes on to the entry before', async () => {
    const { repo, start, sync, undo } = syncScene();
    const [sarah] = [await start('sarah'), await start('emily')];
    sarah.work();
    repo.commit({ 'main.txt': 'm\n' });
    await sync('emily');
    await sync('sarah');
    repo.git('update-ref', `refs/remotes/origin/${sarah.branch}`, sarah.branch);
    expect((await undo()).problems).toMatchObject([{ message: expect.stringContaining('pushed since') }]);
    expect(await undo()).toMatchObject({ unsynced: [{ name: 'emily' }], problems: [] });
  });

  test('takes back what it can of a sync of all, and the rest later', async () => {
    const { box, repo, start, undo } = syncScene();
    const agents = [await start('sarah'), await start('emily')];
    repo.commit({ 'main.txt': 'm\n' });
    await syncAgents(box.context(), {});
    agents[1].write({ 'main.txt': 'edited\n' });
    expect(await undo()).toMatchObject({ unsynced: [{ name: 'sarah' }], problems: [{}] });
    agents[1].git('checkout', 'main.txt');
    expect(await undo()).toMatchObject({ unsynced: [{ name: 'emily' }], problems: [] });
    await expect(undo()).rejects.toThrow('nothing to undo');
  });
});
