import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { toProblem } from '../../src/base/error.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { forgetReflogs, scene } from '../support/lineage.ts';

describe('what the agent took in is never its work', () => {
  test('after the user amends it, however it was taken in', async () => {
    const { box, repo, start, expectWork, history } = scene();
    const [merged, rebased, forwarded] = [
      await start('merged'),
      await start('rebased'),
      await start('forwarded'),
    ];
    for (const agent of [merged, rebased]) agent.work();
    repo.commit({ 'settings.txt': 'port\n', 'token.txt': 'hunter2\n' }, 'settings');
    const [started, caughtUp] = [await start('started'), await start('caught-up')];
    merged.git('merge', '--no-edit', 'main');
    rebased.git('rebase', 'main');
    forwarded.git('merge', 'main');
    for (const agent of [forwarded, started, caughtUp]) agent.work();
    repo.git('rm', 'token.txt');
    repo.git('commit', '--amend', '--no-edit');
    // git replays the old commit on top of its amended self, which leaves just the token.
    caughtUp.git('rebase', 'main');
    expect(caughtUp.has('token.txt')).toBe(true);

    for (const { name } of [merged, rebased, forwarded, started, caughtUp])
      await expectWork(name, [`${name}.txt`]);
    expect(history()).not.toContain('hunter2');
    expect(box.warnings.filter((warning) => warning.includes('as one'))).toEqual([]);
  });

  test('after two of its checkpoints are undone, with no reflog', async () => {
    const { box, repo, start, land, expectWork } = scene();
    const [a, b, c] = [await start('a'), await start('b'), await start('c')];
    a.commit({ 'a1.txt': '1\n' }, 'a1');
    await land('a');
    b.work();
    await land('b');
    c.git('merge', 'main');
    c.work();
    a.commit({ 'a2.txt': '2\n' }, 'a2');
    await land('a');
    for (const _ of [1, 2, 3]) await undo(box.context(), {});
    forgetReflogs(repo);

    await expectWork('c', ['c.txt']);
    await expectWork('a', ['a1.txt', 'a2.txt']);
    expect(repo.git('log', '--format=%s').split('\n')).toEqual(['a2', 'a1', 'by c', 'first']);
    await expectWork('b', ['b.txt']);
  });

  test('with reflogs off, where its own commit that the user merged and reset away still is', async () => {
    const { box, repo, start, expectWork } = scene();
    repo.git('config', 'core.logAllRefUpdates', 'false');
    fs.rmSync(path.join(repo.dir, '.git/logs'), { recursive: true });
    const sarah = await start('sarah');
    repo.commit({ 'token.txt': 'hunter2\n' });
    sarah.git('merge', 'main');
    repo.git('merge', sarah.work());
    await listAgents(box.context(), {});
    repo.git('reset', '--hard', 'HEAD~2');
    await expectWork('sarah', ['sarah.txt']);
  });

  test('after a kill and its undo, which lose its reflog', async () => {
    const { box, repo, start, expectWork } = scene();
    const sarah = await start('sarah');
    repo.commit({ 'token.txt': 'hunter2\n' });
    sarah.git('merge', 'main');
    repo.git('merge', sarah.work());
    await killAgents(box.context(), { names: ['sarah'] });
    await undo(box.context(), {});
    repo.git('reset', '--hard', 'HEAD~2');
    await expectWork('sarah', ['sarah.txt']);
  });

  test('when it amends that commit itself, or merges both versions of it', async () => {
    const { repo, start, expectWork, history } = scene();
    repo.commit({ 'settings.txt': 'port\nhunter2\n', 'token.txt': 'hunter2\n' });
    const [sarah, john] = [await start('sarah'), await start('john')];
    sarah.write({ 'sarah.txt': 's\n' });
    sarah.git('add', '.');
    sarah.git('commit', '--amend', '--no-edit');
    repo.write({ 'settings.txt': 'port\n', 'token.txt': null });
    repo.git('commit', '--all', '--amend', '--no-edit');
    john.work();
    john.git('merge', '--no-edit', '--strategy-option=theirs', 'main');
    await expectWork('sarah', ['sarah.txt']);
    await expectWork('john', ['john.txt']);
    expect(history()).not.toContain('hunter2');
  });

  test('when it squashes that commit into its own, unless it had dropped it', async () => {
    const { box, repo, start, expectWork, history } = scene();
    repo.commit({ 'settings.txt': 'port\n', 'token.txt': 'hunter2\n' });
    const [soft, folded, hard] = [await start('soft'), await start('folded'), await start('hard')];
    repo.git('rm', 'token.txt');
    repo.git('commit', '--amend', '--no-edit');
    soft.work();
    soft.git('reset', '--soft', 'HEAD~2');
    soft.git('commit', '--message=all');
    folded.work();
    const editor = box.program(
      'fold',
      'awk \'NR == 2 { $1 = "fixup" } 1\' "$1" > "$1.new" && mv "$1.new" "$1"',
    );
    folded.git('-c', `sequence.editor=${editor}`, 'rebase', '--interactive', 'HEAD~2');
    hard.git('reset', '--hard', 'HEAD~');
    hard.work();
    for (const { name } of [soft, folded, hard]) await expectWork(name, [`${name}.txt`]);
    expect(history()).not.toContain('hunter2');
  });

  test("work that can't be parted from a removed commit is refused", async () => {
    const { repo, start, land } = scene();
    const sarah = await start('sarah');
    sarah.commit({ 'x.txt': 'hers\n' });
    await land('sarah');
    repo.commit({ 'x.txt': 'hunter2\n' });
    sarah.git('merge', 'main');
    repo.git('reset', '--hard', 'HEAD~2');
    await expect(land('sarah')).rejects.toMatchObject({ kind: 'conflict', details: { files: ['x.txt'] } });
  });
});

describe('work that has landed', () => {
  test.each([false, true])('lands again where it is missing (squash: %s)', async (squash) => {
    const { repo, start, land, expectWork } = scene();
    const sarah = await start('sarah');
    repo.git('switch', '-c', 'release');
    repo.commit({ 'release.txt': 'r\n' });
    repo.git('switch', 'main');
    sarah.work();
    await land('sarah', { into: 'release', squash });
    expect(await land('sarah', { squash })).toMatchObject({ files: ['sarah.txt'] });
    for (const into of ['main', 'release'])
      expect(await land('sarah', { into })).toMatchObject({ outcome: 'nothing', note: undefined });

    sarah.commit({ 'sarah.txt': 'again\n' });
    await land('sarah', { squash });
    repo.git('reset', '--hard', 'HEAD~2');
    repo.commit({ 'later.txt': 'l\n' });
    forgetReflogs(repo);
    await expectWork('sarah', ['sarah.txt']);
    expect(repo.read('sarah.txt')).toBe('again\n');
  });

  test.each([
    ['amends', ['commit', '--all', '--amend', '--no-edit']],
    [
      'commits anew',
      ['reset', '--soft', 'HEAD~1'],
      ['commit', '--all', '--date=2001-01-01T00:00:00Z', '-m', 'mine'],
    ],
    ['reverts', ['commit', '--all', '-m', 'no token']],
  ])("doesn't bring back what the user %s without", async (_, ...commands) => {
    const { repo, start, land, expectWork } = scene();
    const sarah = await start('sarah');
    sarah.commit({ 'feature.txt': 'f\n', 'token.txt': 'hunter2\n' });
    await land('sarah');
    repo.write({ 'token.txt': null });
    for (const command of commands) repo.git(...command);
    expect(await land('sarah')).toMatchObject({
      outcome: 'nothing',
      note: expect.stringContaining('has since been'),
    });
    sarah.commit({ 'feature.txt': 'g\n' });
    await expectWork('sarah', ['feature.txt']);
    expect(repo.has('token.txt')).toBe(false);
  });

  test('stays landed when the user squashes or rebases it', async () => {
    const { repo, start, land, expectWork } = scene();
    const sarah = await start('sarah');
    for (const text of ['one\n', 'two\n']) {
      sarah.commit({ 'x.txt': text });
      await land('sarah');
    }
    repo.git('reset', '--soft', 'HEAD~2');
    repo.git('commit', '-m', 'squashed');
    expect(await land('sarah')).toMatchObject({ outcome: 'nothing', note: undefined });
    sarah.commit({ 'x.txt': 'three\n' });
    await expectWork('sarah', ['x.txt']);
  });
});

describe('work that is out of sight', () => {
  test('is named with the next step, and lands after it', async () => {
    const { box, start, land } = scene();
    const sarah = await start('sarah');
    const refusal = async () => {
      const { message, hint } = await land('sarah').then(() => ({}), toProblem);
      return `${message} ${hint}`;
    };

    sarah.write({ 'stashed.txt': 's\n' });
    sarah.git('stash', '--include-untracked');
    expect(await refusal()).toMatch(/stash@\{0\} \(stashed.txt\).*git stash pop/);
    sarah.git('stash', 'apply');
    expect(await land('sarah')).toMatchObject({ files: ['stashed.txt'] });

    sarah.git('switch', '-c', 'idea');
    sarah.commit({ 'idea.txt': 'i\n' });
    sarah.git('switch', '-');
    expect(await refusal()).toMatch(/on the branch idea.*git merge idea/);
    sarah.git('merge', 'idea');
    expect(await land('sarah')).toMatchObject({ files: ['idea.txt'] });

    sarah.write({ 'app/index.js': 'x\n' });
    sarah.git('init', 'app');
    expect(await refusal()).toMatch(/in app, which is a git repository.*move app\/.git away/);
    box.at(path.join(sarah.dir, 'app')).commit({ 'index.js': 'y\n' });
    sarah.git('add', '--all');
    expect(await refusal()).toContain('git rm --cached app');
    sarah.git('rm', '--cached', '--force', 'app');
    sarah.write({ 'app/.git': null });
    expect(await land('sarah')).toMatchObject({ files: ['app/index.js'] });
    expect(await land('sarah')).toMatchObject({ outcome: 'nothing' });

    sarah.commit({ 'half.txt': 'h\n' });
    sarah.write({ '.git': null, 'rest.txt': 'r\n' });
    sarah.git('init');
    expect(await refusal()).toMatch(/git init has made a repository.*doctor --fix/);
  });

  test("the user's stash and a clone that is only read are none", async () => {
    const { repo, start, land } = scene();
    const sarah = await start('sarah');
    repo.write({ 'README.md': 'mine\n' });
    repo.git('stash');
    sarah.git('clone', repo.dir, 'reference');
    expect(await land('sarah')).toMatchObject({ outcome: 'nothing' });
  });
});
