import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../../../src/base/processes.ts';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { compare } from '../../../src/fleet/compare/compare.ts';
import { pick } from '../../../src/fleet/compare/pick.ts';
import { waitForAgents } from '../../../src/fleet/feed/wait.ts';
import { undo } from '../../../src/fleet/undo/undo.ts';
import { sandbox } from '../../support/sandbox.ts';
import { SETSID } from '../../support/stubs.ts';

const FILES = {
  '.gitignore': '.env\nbuilt\n',
  'run-tests.sh':
    'echo run >> "$SANDBOX/runs"\nfor t in test/*.sh; do sh "$t" || { echo "FAILED $t"; exit 1; }; done\n',
  'test/answer.sh': 'grep -q 42 answer.txt\n',
  'test/other.sh': 'true\n',
  'answer.txt': '41\n',
};

/** One batch: try, try-2 and so on, each with its files written. */
async function attempts(edits, config = 'check: sh run-tests.sh\n', program = 'true') {
  const box = sandbox({ files: FILES, config });
  box.program('fixer', 'case $1 in *"FAILED test/answer.sh"*) echo 42 > answer.txt ;; esac');
  await box.start('try', { agents: `${program}:${edits.length}` });
  const agents = Object.values(box.state().agents).map((record) => box.at(record.worktree_path));
  await waitForAgents(box.context(), {});
  for (const [n, files] of edits.entries()) agents[n].write(files);
  const runs = () => fs.readFileSync(path.join(box.root, 'runs'), 'utf8').split('\n').length - 1;
  const names = () => Object.values(box.state().agents).map(({ name }) => name);
  return { box, repo: box.repo, agents, runs, names };
}

describe('compare', () => {
  test('ranks, flags and groups, checks nothing again, and disturbs nothing', async () => {
    const { box, repo, agents, runs } = await attempts([
      {},
      { 'answer.txt': '43\n' },
      { 'test/answer.sh': null },
      { 'answer.txt': '42\n', 'notes.txt': 'a\nb\n' },
      { 'answer.txt': '42\n', 'test/more.sh': 'true\n'.repeat(50) },
      { 'answer.txt': '42\n', 'test/more.sh': 'true\n'.repeat(50) },
      { 'run-tests.sh': 'true\n', 'muster.yaml': 'check: "true"\n' },
      { 'answer.txt': '42\n', 'both.txt': 'theirs\n' },
    ]);
    repo.commit({ 'both.txt': 'mine\n' });
    const untouched = agents.map((agent) => agent.git('status', '--porcelain', '--ignored'));

    expect(await box.json(['compare'])).toMatchObject([
      {
        rank: 1,
        name: 'try-5',
        passed: true,
        size: 2,
        reason: expect.stringContaining('try-4, and it changes 2 lines against 4'),
      },
      { rank: 2, name: 'try-6', passed: true, sameAs: 'try-5' },
      { rank: 3, name: 'try-4', passed: true, flags: [] },
      {
        rank: 4,
        name: 'try-7',
        passed: true,
        flags: ['edits muster.yaml', 'removes a test from run-tests.sh'],
      },
      { rank: 5, name: 'try-3', passed: true, flags: ['deletes test/answer.sh'] },
      { rank: 6, name: 'try-2', passed: false },
      { rank: 7, name: 'try-8', passed: false, conflicts: ['both.txt'] },
      { rank: 8, name: 'try', passed: false, outcome: 'empty' },
    ]);
    const firstRuns = runs();
    expect((await box.muster(['compare'])).stdout).toMatch(
      /1 +try-5 = try-6 +true +pass.*flagged: deletes test\/answer.sh.*try-5 is first/s,
    );
    expect((await box.muster(['compare', '--logs', 'try-2'])).stdout).toContain('FAILED test/answer.sh');
    expect(runs()).toBe(firstRuns);
    expect(agents.map((agent) => agent.git('status', '--porcelain', '--ignored'))).toEqual(untouched);
    expect(repo.git('worktree', 'list').split('\n')).toHaveLength(9);
    expect((await diffAgent(box.context(), { name: 'try-2', other: 'try-4' })).patch).toContain('-43\n+42');
  });

  test("checks on top of the branch as it is now, with copies and setup, and not the agent's leftovers", async () => {
    const config =
      'copy: .env\nsetup: cat .env >> built\ncheck:\n  ready: test "$(cat built)" = secret\n  tests: sh run-tests.sh\n';
    const { box, repo } = await attempts([{ 'answer.txt': '42\n', built: 'stale' }], config);
    repo.write({ '.env': 'secret' });
    expect(await compare(box.context(), {})).toMatchObject([{ passed: true }]);
    repo.commit({ 'test/strict.sh': 'test -e extra.txt\n' });
    expect((await compare(box.context(), {}))[0].checks).toMatchObject([
      { name: 'ready', passed: true },
      { name: 'tests', passed: false },
    ]);
  });

  test('a check that hangs is ended with all that it started, and not remembered', async () => {
    const hang = `${SETSID} sleep 600 & echo $! >> "$SANDBOX/runs"; sleep 600`;
    const { box, runs } = await attempts([{ 'x.txt': 'x\n' }], `check: {command: '${hang}', timeout: 1s}\n`);
    for (const _ of [1, 2])
      expect(await compare(box.context(), {})).toMatchObject([
        { passed: false, checks: [{ timedOut: true }] },
      ]);
    // Each time, the check runs on the attempt and on the target.
    expect(runs()).toBe(4);
    expect(
      fs.readFileSync(path.join(box.root, 'runs'), 'utf8').trim().split('\n').map(Number).filter(isAlive),
    ).toEqual([]);
  });
});

describe('pick', () => {
  test('lands the best and kills the rest, and one undo reverses both', async () => {
    const { box, repo, agents, runs, names } = await attempts([
      { 'test/answer.sh': null },
      { 'answer.txt': '42\n' },
    ]);
    const before = repo.git('rev-parse', 'main');
    const { attempts: ranked } = await box.json(['pick', '-m', 'fix: the answer']);
    // Each attempt runs once, and the target twice, since its failure is the only proof.
    expect([repo.git('log', '-1', '--format=%s %T'), names(), runs()]).toEqual([
      `fix: the answer ${ranked[0].tree}`,
      ['try-2'],
      4,
    ]);
    await expect(pick(box.context(), {})).rejects.toThrow('already landed');
    await undo(box.context(), {});
    expect([repo.git('rev-parse', 'main'), names().sort(), agents[0].has('test/answer.sh')]).toEqual([
      before,
      ['try', 'try-2'],
      false,
    ]);
  });

  test.each([pick, checkpoint])(
    'lands the tree that was checked, though the agent writes on (%#)',
    async (landing) => {
      const { box, repo, agents } = await attempts([{ 'answer.txt': '42\n' }]);
      const check = `sh run-tests.sh && echo broken > '${agents[0].dir}/answer.txt'`;
      await landing(box.context(), { name: 'try', check });
      expect([repo.read('answer.txt'), agents[0].read('answer.txt')]).toEqual(['42\n', 'broken\n']);
      await checkpoint(box.context(), { name: 'try', check: false });
      expect(repo.read('answer.txt')).toBe('broken\n');
    },
  );

  test('with none passing it exits 4, and with no check it asks for a name', async () => {
    const { box, repo, names } = await attempts([{}, { 'answer.txt': '43\n' }]);
    expect(await box.muster(['pick'])).toMatchObject({ exitCode: 4 });
    expect(await box.muster(['pick', 'try', '--check', 'true'])).toMatchObject({ exitCode: 4 });
    expect(await box.muster(['checkpoint', 'try-2'])).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining('FAILED test/answer.sh'),
    });
    expect(await box.muster(['pick', '--no-check'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('try or try-2'),
    });
    expect([repo.read('answer.txt'), names()]).toEqual(['41\n', ['try', 'try-2']]);
    await box.json(['pick', 'try-2', '--no-check', '--keep']);
    expect([repo.read('answer.txt'), names()]).toEqual(['43\n', ['try', 'try-2']]);
  });

  test('--retry starts a program that has exited again, with the failure', async () => {
    const { box, repo } = await attempts([{ 'answer.txt': '43\n' }], undefined, 'fixer');
    expect(await pick(box.context(), { wait: true, retry: 1 })).toMatchObject({ name: 'try' });
    expect(repo.read('answer.txt')).toBe('42\n');
  });
});
