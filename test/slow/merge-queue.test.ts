import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { findConflicts } from '../../src/fleet/conflicts/conflicts.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { sandbox } from '../support/sandbox.ts';

const LINES = '1\n2\n3\n4\n5\n6\n7\n';

function setUp(config) {
  const box = sandbox({ files: { 'a.txt': LINES, 'b.txt': 'b\n' }, config });
  const agent = async (name, files, agents = 'true') => {
    const started = await box.start(name, { agents });
    started.write(files);
    return started;
  };
  const worktreeOf = (name) =>
    box.at(Object.values(box.state().agents).find((record) => record.name === name).worktree_path);
  return { box, repo: box.repo, agent, worktreeOf };
}

test('conflicts are foreseen with the branch and between tasks, by merging only what overlaps', async () => {
  const { box, repo, agent, worktreeOf } = setUp();
  await agent('top', { 'a.txt': LINES.replace('1', 'top') }, 'true:2');
  worktreeOf('top-2').write({ 'a.txt': LINES.replace('1', 'top again') });
  await agent('stale', { 'b.txt': 'theirs\n' });
  await agent('folder', { 'thing/x': 'x\n' });
  repo.commit({ 'b.txt': 'mine\n' });
  const bottom = await agent('bottom', { 'a.txt': LINES.replace('7', 'bottom') });
  await agent('file', { thing: 'x\n' });
  await agent('apart', { 'apart.txt': 'x\n' });

  const first = await findConflicts(box.context(), {});
  expect(first.conflicts).toMatchObject([
    { a: 'stale', b: 'main', files: ['b.txt'] },
    { a: 'folder', b: 'file', files: ['thing'] },
  ]);
  expect([first.merges, first.order]).toEqual([
    4,
    [['top', 'top-2'], ['bottom'], ['apart'], ['folder'], ['file'], ['stale']],
  ]);
  expect((await findConflicts(box.context(), {})).merges).toBe(0);

  bottom.write({ 'a.txt': LINES.replace('1', 'bottom') });
  expect((await findConflicts(box.context(), {})).merges).toBe(2);
  const marks = Object.fromEntries(
    (await listAgents(box.context(), {})).map(({ name, conflicts }) => [name, conflicts]),
  );
  expect(marks).toMatchObject({ top: ['bottom'], bottom: ['top', 'top-2'], stale: ['main'], apart: [] });
  expect(await box.json(['conflicts'])).toContainEqual({
    a: 'top',
    b: 'bottom',
    files: ['a.txt'],
    target: false,
  });
});

describe('checkpoint --all', () => {
  test('of two that pass alone and fail together, the second does not land', async () => {
    const { box, repo, agent } = setUp('check: "! test -e one -a -e two"\n');
    await agent('one', { one: '1\n' });
    await agent('two', { two: '2\n' });
    await agent('three', { three: '3\n' });
    await waitForAgents(box.context(), {});
    const before = repo.git('rev-parse', 'main');
    expect(await box.json(['compare', 'one', 'two'])).toMatchObject([{ passed: true }, { passed: true }]);

    expect(await box.muster(['checkpoint', '--all'])).toMatchObject({
      exitCode: 4,
      stdout: expect.stringContaining('Skipped two'),
    });
    expect(['one', 'two', 'three'].map(repo.has)).toEqual([true, false, true]);
    await undo(box.context(), {});
    expect(repo.git('rev-parse', 'main')).toBe(before);
  });

  test('lands one attempt of a task, ever, and passes over the unfinished and the conflicting', async () => {
    const { box, repo, agent, worktreeOf } = setUp();
    await agent('try', { long: '1\n2\n' }, 'true:2');
    worktreeOf('try-2').write({ short: '1\n' });
    await agent('crashed', { crashed: 'x\n' }, 'false');
    await agent('stale', { 'b.txt': 'theirs\n' });
    await waitForAgents(box.context(), {});
    await agent('busy', { busy: 'x\n' }, 'idle');
    repo.commit({ 'b.txt': 'mine\n' });

    const outcomes = async (input) =>
      Object.fromEntries(
        (await checkpointAll(box.context(), { kill: true, ...input })).map((each) => [
          each.name,
          each.problem?.kind ?? each.outcome,
        ]),
      );
    const rest = { 'try-2': 'skipped', crashed: 'skipped', busy: 'skipped', stale: 'conflict' };
    // Nothing tells the two attempts apart, so one lands only as a guess.
    expect(await outcomes()).toEqual({ ...rest, try: 'check' });
    expect(await outcomes({ bestGuess: true })).toEqual({ ...rest, try: 'landed' });
    expect(await outcomes({ bestGuess: true })).toEqual(rest);
    expect(['long', 'short', 'crashed', 'busy'].map(repo.has)).toEqual([true, false, false, false]);
  });
});

describe('with help from the agent', () => {
  /** A program with turns, which runs the script `reply` for each message, after the line that ends it. */
  async function helpful(files) {
    const scene = setUp("agents: {helper: {status: {running: ^working, ready: '^ready$'}}}\n");
    const script = path.join(scene.box.root, 'reply');
    scene.box.program(
      'helper',
      `echo ready; while read -r line; do echo "$line" >> "$SANDBOX/heard"; case $line in *"not commit."|*"the output.") echo working; sh '${script}'; echo ready ;; esac; done`,
    );
    const sarah = await scene.agent('sarah', files, 'helper');
    return {
      ...scene,
      sarah,
      reply: (text) => fs.writeFileSync(script, text),
      land: (input) => checkpoint(scene.box.context(), { name: 'sarah', ...input }),
    };
  }

  test('--resolve lands only once no marker is left, even a committed one', async () => {
    const { box, repo, reply, land } = await helpful({ 'b.txt': 'hers\n', 'new.txt': 'n\n' });
    const mine = repo.commit({ 'b.txt': 'mine\n' });
    expect((await box.muster(['checkpoint', 'sarah'])).stderr).toContain('muster checkpoint sarah --resolve');

    reply('git commit -qam lazy');
    await expect(land({ resolve: true })).rejects.toMatchObject({
      kind: 'conflict',
      details: { files: ['b.txt'] },
    });
    await expect(land()).rejects.toThrow('conflict markers');
    expect(repo.git('rev-parse', 'main')).toBe(mine);

    reply('echo both > b.txt');
    await land({ resolve: true });
    expect([repo.read('b.txt'), repo.read('new.txt'), repo.git('rev-list', '--merges', 'main')]).toEqual([
      'both\n',
      'n\n',
      '',
    ]);
  });

  test('--resolve does not take silence for an answer to a conflict with no markers', async () => {
    const { repo, reply, land } = await helpful({ 'b.txt': 'hers\n', 'new.txt': 'n\n' });
    repo.commit({ 'b.txt': null });
    reply('true');
    await expect(land({ resolve: true })).rejects.toThrow('has not resolved b.txt');
    reply('git rm -q b.txt');
    await land({ resolve: true });
    expect([repo.has('b.txt'), repo.has('new.txt')]).toEqual([false, true]);
  });

  test('--retry waits until a program with no readable status has stopped editing', async () => {
    const { box, repo, agent } = setUp();
    const edits = 'for n in 1 2 3; do echo $n >> tries; sleep 0.2; done';
    box.program('mute', `while read -r line; do case $line in *"the output.") ${edits} ;; esac; done`);
    await agent('sarah', { tries: '' }, 'mute');
    await checkpoint(box.context(), { name: 'sarah', check: 'test -s tries', retry: 1 });
    expect(repo.read('tries')).toBe('1\n2\n3\n');
  });

  test('--retry sends the output as text, as many times as asked', async () => {
    const { box, repo, reply, land } = await helpful({ tries: '' });
    const check = 'printf "\\033[31mtoo few\\033[0m\\003\\n"; test "$(wc -l < tries)" -ge 2';
    reply('echo x >> tries');
    await expect(land({ check, retry: 1 })).rejects.toMatchObject({ kind: 'check' });
    await land({ check, retry: 1 });
    expect(repo.read('tries')).toBe('x\nx\n');
    expect(fs.readFileSync(path.join(box.root, 'heard'), 'utf8')).toContain('\n| too few\n');
  });
});
