import path from 'node:path';
import { expect, test } from 'vitest';
import { checks } from '../../src/config/checks.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { compare } from '../../src/fleet/compare/compare.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { sandbox } from '../support/sandbox.ts';
import { written } from '../support/stubs.ts';

/** A finished task for each entry, with its files written. */
async function setUp(check, tasks, config = '') {
  const box = sandbox({
    files: { 'a.txt': 'a\n', 'test/a.sh': 'true\n' },
    config: `check: ${JSON.stringify(check)}\n${config}`,
  });
  const agents = {};
  for (const [name, files] of Object.entries(tasks)) {
    agents[name] = await box.start(name, { agents: 'true' });
    agents[name].write(files);
  }
  await waitForAgents(box.context(), {});
  return { box, repo: box.repo, ...agents };
}

const outcomes = (results) => results.map(({ name, outcome }) => `${name} ${outcome}`);

test.each([
  [
    [
      { name: 'a', command: 'true' },
      { name: 'a', command: 'false' },
    ],
    'two checks named a',
  ],
  [{ test: 'npm test', timeout: '5m' }, 'a timeout beside named checks'],
  [{ comand: 'npm test', timeout: '5m' }, 'did you mean command?'],
])('check: %j is refused', (value, message) => {
  expect(
    checks
      .safeParse(value)
      .error.issues.map((issue) => issue.message)
      .join(),
  ).toContain(message);
});

test('a check sees what setup did and what earlier checks built, but none of their edits', async () => {
  const { box } = await setUp(
    {
      fix: 'echo fixed > b.txt && echo built > out',
      sees: 'grep -q broken b.txt && grep -q set-up a.txt && test -e out',
      tests: 'grep -q fixed b.txt',
    },
    { ann: { 'b.txt': 'broken\n' } },
    'setup: echo set-up >> a.txt\n',
  );
  const [attempt] = await compare(box.context(), {});
  expect(attempt.checks.map(({ passed }) => passed)).toEqual([true, true, false]);
});

test('a failure is short however much was printed, and blames the config for a missing command', async () => {
  const { box } = await setUp('head -c 2000000 /dev/zero | tr "\\0" x; echo; no-such-tool', {
    ann: { b: 'b' },
  });
  const { exitCode, stderr } = await box.muster(['checkpoint', 'ann']);
  expect([exitCode, stderr.length < 1000]).toEqual([4, true]);
  expect(stderr).toMatch(/bytes were not kept.*no-such-tool.*setup: or copy:/s);
});

test('what an agent commits during the check stays with it, and a target that moves is checked again', async () => {
  const { box, repo, ann } = await setUp('true', { ann: { 'b.txt': 'b\n', 'test/a.sh': null } });
  const add = (dir, file) => `(cd '${dir}' && touch ${file} && git add . && git commit -qm ${file})`;
  const check = `git rev-parse HEAD^{tree}; test -e mine || { ${add(ann.dir, 'late')} && ${add(repo.dir, 'mine')}; }`;
  const landed = await checkpoint(box.context(), { name: 'ann', check });
  expect(landed.checks[0].output.trim()).toBe(repo.git('rev-parse', 'main^{tree}'));
  expect([repo.has('b.txt'), repo.has('mine'), repo.has('late'), ann.has('late')]).toEqual([
    true,
    true,
    false,
    true,
  ]);
  expect(box.warnings).toEqual([
    'ann passes, but deletes test/a.sh. Review that.',
    'What ann has done since the check stays in its worktree.',
  ]);
});

test('the queue, and its dry run, judge each on top of the last, and pass over an edit to the checks', async () => {
  const { box, repo } = await setUp('! test -e one -a -e two', {
    lax: { 'muster.yaml': 'check: "true"\n' },
    one: { one: '1\n' },
    two: { two: '2\n' },
  });
  const before = repo.git('rev-parse', 'main');
  expect(outcomes(await checkpointAll(box.context(), { dryRun: true }))).toEqual([
    'lax skipped',
    'one dry-run',
    'two skipped',
  ]);
  expect(repo.git('rev-parse', 'main')).toBe(before);
  expect(outcomes(await checkpointAll(box.context(), {}))).toEqual([
    'lax skipped',
    'one landed',
    'two skipped',
  ]);
});

test('Ctrl+C during a check leaves no trial, and says what had landed', async () => {
  const { box, repo } = await setUp('! test -e two || { touch "$SANDBOX/begun"; sleep 600; }', {
    one: { one: '1\n' },
    two: { two: '2\n' },
  });
  const running = box.muster(['checkpoint', '--all']);
  await written(path.join(box.root, 'begun'));
  running.kill('SIGINT');
  expect(await running).toMatchObject({
    exitCode: 130,
    stderr: expect.stringContaining('one had already landed'),
  });
  expect([repo.has('one'), repo.has('two'), repo.git('worktree', 'list').split('\n').length]).toEqual([
    true,
    false,
    3,
  ]);
});

test('an attempt that crashed halfway is not picked for being smaller', async () => {
  const box = sandbox({ config: 'check: "true"\n' });
  box.program('crasher', 'echo half > work; [ "$MUSTER_AGENT" = try ] && exit 1; echo rest >> work');
  await box.start('try', { agents: 'crasher:2' });
  const { name, attempts } = await pick(box.context(), { wait: true });
  expect([name, attempts[1].unfinished]).toEqual(['try-2', 'exited with 1']);
});
