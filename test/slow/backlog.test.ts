import { expect, test } from 'vitest';
import { withSchedulingLock } from '../../src/fleet/agent/task-queue.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { noteFailedStart } from '../../src/fleet/service/presence.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { cancelTasks, retryTasks } from '../../src/fleet/tasks/manage.ts';
import { submit } from '../../src/fleet/tasks/submit.ts';
import { waitForWork } from '../../src/fleet/tasks/wait.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { updateTask } from '../../src/state/tasks.ts';
import { backlogSandbox } from '../support/backlog.ts';
import { gate, open } from '../support/stubs.ts';

test('a plan lands in order, holds up only what depends on a failure, and ends with one summary', async () => {
  const { box, subjects, notices, task, turns, planOf, agents } = backlogSandbox();
  planOf({
    a: {},
    b: 'cp a b',
    mends: 'echo > mends; if [ $turn = first ]; then touch broken; else rm broken; fi',
    idle: 'true',
    later: {},
  });
  box.repo.write({
    'plan.yaml': `- {prompt: job a, name: a}
- {prompt: job idle, name: idle}
- {prompt: job later, name: later, after: idle}
- {prompt: job b, name: b, after: a}
- {prompt: job mends, name: mends}
`,
  });
  const args = ['prompt', '--tasks', 'plan.yaml', '--max-running', '1', '--land', '--retry', '1'];
  expect((await box.muster(args)).stdout).toContain('4 tasks will start later: 2 queued and 2 blocked.');
  expect(await box.muster(['wait'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('t2 (idle finished without changing anything)'),
  });

  expect(subjects()).toEqual(['job a', 'job b', 'job mends']);
  expect(turns()).toEqual(['a first', 'idle first', 'b first', 'mends first', 'mends check']);
  expect(await task('mends')).toMatchObject({ commit: box.repo.git('rev-parse', 'main'), retries: 1 });
  expect(agents().map(({ name }) => name)).toEqual(['idle']);
  await expect
    .poll(notices)
    .toEqual([
      expect.stringMatching(/^1 task needs you \| shop \| t2 /),
      expect.stringMatching(/^The backlog has stopped: 3 landed, 1 needs you and 1 blocked \| shop \| t2 /),
    ]);
  const again = await box.muster(args);
  expect(again.stdout).toContain('Skipped 3 tasks from an earlier run (landed)');
  expect(again.stdout).toContain('No task is new');
  expect((await box.muster(['ls'])).stderr).toContain('1 task has not started and 1 task needs you');
  expect((await box.muster(['tasks'])).stdout).toMatch(/t3 +blocked +later .* waits for t2 to land/);
  expect(await box.json(['tasks', 'cancel', 'idle'])).toMatchObject([{ task: { state: 'cancelled' } }]);
});

test("a landing waits for the user's files, an undo holds it, and a retry lands it again", async () => {
  const { box, run, reaches, states, task, subjects, agents, storedEnvironments } = backlogSandbox();
  await run({ a: `${gate('a')}; echo theirs > README.md` });
  box.repo.write({ 'README.md': 'mine\n' });
  open(box, 'a');
  await reaches({ a: 'needs-you' });
  expect((await task('a')).reason).toContain('would overwrite your uncommitted README.md');
  expect(box.repo.read('README.md')).toBe('mine\n');

  box.repo.git('checkout', 'README.md');
  await expect.poll(storedEnvironments).toEqual([]);
  expect(await listHistory(box.context())).toMatchObject([{ action: 'land', undoable: true }, {}]);
  await undo(box.context(), {});
  expect(await task('a')).toMatchObject({ state: 'needs-you', commit: null, attempts: [{ present: true }] });
  const { tasks } = await run({ a: {}, b: { after: ['a'] } }, { land: false });
  expect(tasks).toMatchObject([{ label: 'b', state: 'blocked' }]);

  await retryTasks(box.context(), { names: ['a'] });
  await reaches({ a: 'landed', b: 'needs-you' });
  expect(subjects()).toEqual(['job a']);
  await checkpoint(box.context(), { name: agents().at(-1).name, kill: true });
  expect(await task('b')).toMatchObject({ state: 'landed', commit: box.repo.git('rev-parse', 'main') });

  box.repo.git('reset', '--quiet', '--soft', 'HEAD~2');
  expect(await states()).toEqual({ a: 'needs-you', b: 'needs-you' });
  box.repo.git('commit', '--quiet', '--message', 'Both in one');
  expect(await states()).toEqual({ a: 'landed', b: 'landed' });
});

test('the verdict picks among attempts that start as there is room, and an undecided one waits', async () => {
  const { box, run, reaches, task, agents } = backlogSandbox();
  const { agents: first } = await run(
    {
      won: { script: '[ $MUSTER_AGENT = won ] && touch broken; echo $MUSTER_AGENT > won.js', name: 'won' },
      tied: { script: 'echo "$MUSTER_AGENT()" > $MUSTER_AGENT.js', name: 'tied' },
    },
    { agents: 'builder:2', maxRunning: 1, into: 'nightly' },
  );
  expect(first).toHaveLength(1);
  await reaches({ won: 'landed', tied: 'needs-you' });
  expect(box.repo.git('show', 'nightly:won.js')).toBe('won-2');
  expect(box.repo.git('rev-list', '--count', 'main')).toBe('1');
  expect((await task('tied')).reason).toContain('The verdict is undecided');
  expect(new Set(agents().map(({ batch, base_commit }) => batch + base_commit)).size).toBe(1);
});

test('after a reboot an agent that was cut off goes on, and one that the user stopped does not', async () => {
  const { box, run, reaches, turns, killService } = backlogSandbox();
  const script = `[ $turn = first ] && sleep 600; echo > $job`;
  await run({ cut: script, stopped: { script, name: 'stopped' } });
  await expect.poll(() => turns().length).toBe(2);
  await stopAgents(box.context(), { names: ['stopped'] });
  await expect.poll(killService).toBe(true);
  box.tmux('kill-server');
  await box.json(['ls']);
  await reaches({ cut: 'landed', stopped: 'needs-you' });
  expect(turns().toSorted()).toEqual(['cut first', 'cut restart', 'stopped first']);
});

test('a cancel ends a landing that is being checked, and kill all empties the queue', async () => {
  const { box, run, reaches, states, subjects, turns } = backlogSandbox();
  await run(
    { a: {}, b: { after: ['a'] }, c: 'sleep 600', d: {} },
    { maxRunning: 1, check: `echo check >> "$SANDBOX/turns"; ${gate('check')}` },
  );
  await expect.poll(turns).toContain('check');
  await cancelTasks(box.context(), { names: ['a'] });
  await reaches({ a: 'cancelled', b: 'blocked', c: 'working', d: 'queued' });
  await expect.poll(turns).toContain('c first');
  await killAgents(box.context(), { names: ['all'] });
  expect(Object.values(await states())).toEqual(Array(4).fill('cancelled'));
  expect(subjects()).toEqual([]);
});

test('without --land, wait covers the queue, and a queued task starts from its branch as it is then', async () => {
  const { box, run, agents, storedEnvironments } = backlogSandbox();
  await run({ a: gate('a'), b: {} }, { land: false, maxRunning: 1 });
  expect(agents()).toHaveLength(1);
  const tip = box.repo.commit({ newer: '' });
  open(box, 'a');
  expect(await waitForWork(box.context(), {})).toMatchObject({
    agents: [{ reached: true }, { reached: true }],
  });
  expect(agents()[1]).toMatchObject({ base_commit: tip, branch_from: 'main' });
  await expect.poll(storedEnvironments).toEqual([]);
});

test('wait covers a task whose start is under way, and whose agent does not exist yet', async () => {
  const { box, run, agents } = backlogSandbox();
  const ctx = box.context();
  await run({ a: {} }, { land: false });
  const [{ git_dir }] = agents();
  await withSchedulingLock(ctx, git_dir, async () => {
    await updateTask(box.paths, git_dir, 1, (task) =>
      Object.assign(task, { attempts: [{ id: '0'.repeat(12) }] }),
    );
    const { problem } = await waitForWork(ctx, { timeoutMs: 200 });
    expect(problem?.message).toBe('Timed out waiting for t1 (is starting).');
  });
});

test("flagged work waits, and wait lands the rest itself if the service can't start", async () => {
  const { box, planOf, task, subjects } = backlogSandbox({ files: { 'a.test.js': 'assert(1)\n' } });
  const ctx = box.context({ self: ['false'] });
  await submit(ctx, { land: true }, planOf({ flagged: 'rm a.test.js', plain: {} }));
  noteFailedStart(box.paths);
  const { problem } = await waitForWork(ctx, {});
  expect(problem.message).toContain('so its work lands only by name');
  expect(await task('flagged')).toMatchObject({ state: 'needs-you' });
  expect(subjects()).toEqual(['job plain']);
});
