import { expect, test } from 'vitest';
import { poll } from '../../src/base/poll.ts';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { findService } from '../../src/fleet/service/presence.ts';
import { cancelTasks } from '../../src/fleet/tasks/manage.ts';
import { backlogSandbox } from '../support/backlog.ts';
import { writeFiles } from '../support/sandbox.ts';
import { gate, open } from '../support/stubs.ts';

const COMMITS = 'echo $job > $job; git add $job; git commit --quiet --message $job';

function scene(options) {
  const made = backlogSandbox(options);
  const branchOf = (name) => made.agents().find((agent) => agent.name === name).branch_name;
  return {
    ...made,
    branchOf,
    repo: made.box.repo,
    kill: (name) => killAgents(made.box.context(), { names: [name] }),
    squash(branch) {
      made.box.repo.git('merge', '--squash', branch);
      made.box.repo.git('commit', '--quiet', '--message=Squashed');
      return made.box.repo.git('rev-parse', 'HEAD');
    },
  };
}

test('a task that the user merges or squashes with git has landed, and one that only pulled has not', async () => {
  const { box, repo, run, reaches, states, task, turns, agents, branchOf, squash } = scene();
  await run(
    {
      merged: { name: 'merged', script: COMMITS },
      squashed: { name: 'squashed', script: COMMITS },
      pulled: { name: 'pulled', script: COMMITS },
      next: { after: ['merged', 'squashed'] },
    },
    { land: false },
  );
  await reaches({ merged: 'needs-you', squashed: 'needs-you', pulled: 'needs-you', next: 'blocked' });
  const start = repo.git('rev-parse', 'HEAD');
  // The service would otherwise be free to start the next task between two of these steps.
  const { pid } = await poll(() => findService(box.paths), { timeoutMs: 60_000 });
  process.kill(pid, 'SIGSTOP');
  repo.git('merge', '--no-ff', '--no-edit', branchOf('merged'));
  const commit = squash(branchOf('squashed'));
  const tip = repo.commit({ squashed: 'edited since\n' });
  repo.git('-C', agents().find(({ name }) => name === 'pulled').worktree_path, 'reset', '--hard', 'main');
  process.kill(pid, 'SIGCONT');

  // No command tells the service of this.
  await expect.poll(turns, { timeout: 60_000 }).toContain('next first');
  expect(agents().at(-1).base_commit).toBe(tip);
  expect(await states()).toMatchObject({ merged: 'landed', squashed: 'landed', pulled: 'needs-you' });
  expect(await task('squashed')).toMatchObject({ commit, entry: null, into: 'main' });

  repo.git('reset', '--hard', start);
  expect(await states()).toMatchObject({ merged: 'needs-you', squashed: 'needs-you' });
});

test('a pull request lands its task when it is pulled, even if the agent has been killed', async () => {
  const { box, repo, run, reaches, states, task, turns, branchOf, squash, kill } = scene();
  repo.git('init', '--quiet', '--bare', '../origin.git');
  repo.git('remote', 'add', 'origin', '../origin.git');
  repo.git('push', '--quiet', '--set-upstream', 'origin', 'main');
  const jobs = {
    a: { name: 'a', script: COMMITS },
    b: { name: 'b', script: COMMITS },
    next: { after: ['a'] },
  };
  await run(jobs, { land: false });
  await reaches({ a: 'needs-you', b: 'needs-you' });
  const branch = branchOf('a');
  repo.git('push', '--quiet', 'origin', branch);
  await kill('a');
  expect(await states()).toMatchObject({ a: 'cancelled', next: 'blocked' });

  repo.git('switch', '--quiet', '--detach');
  squash(`origin/${branch}`);
  const commit = squash(branchOf('b'));
  repo.git('push', '--quiet', 'origin', 'HEAD:main');
  repo.git('switch', '--quiet', 'main');
  expect(await task('b')).toMatchObject({
    state: 'needs-you',
    reason: 'is on origin/main, but not yet on main',
  });

  repo.git('merge', '--ff-only', 'origin/main');
  await expect.poll(turns, { timeout: 60_000 }).toContain('next first');
  expect(await task('b')).toMatchObject({ state: 'landed', commit });
  const [{ problem }] = await cancelTasks(box.context(), { names: ['a'] });
  expect(problem).toMatchObject({
    message: 't1 has already landed on main.',
    hint: expect.stringMatching(/git/),
  });
});

test('with --land, work that was merged by hand is no failure, and work landed elsewhere counts once merged', async () => {
  const { box, repo, run, reaches, states, agents, branchOf } = scene();
  await run({
    early: { name: 'early', script: `${COMMITS}; ${gate('early')}` },
    aside: { name: 'aside', script: 'touch broken' },
    next: { after: ['aside'] },
  });
  await expect.poll(() => repo.git('rev-list', '--count', branchOf('early'))).toBe('2');
  repo.git('merge', branchOf('early'));
  expect(await states()).toMatchObject({ early: 'working' });
  open(box, 'early');
  await reaches({ early: 'landed', aside: 'needs-you' });

  repo.git('branch', 'review');
  const { worktree_path } = agents().find(({ name }) => name === 'aside');
  writeFiles(worktree_path, { mended: '' });
  repo.git('-C', worktree_path, 'clean', '--force', 'broken');
  await checkpoint(box.context(), { name: 'aside', into: 'review', kill: true });
  expect(await states()).toMatchObject({ aside: 'landed', next: 'blocked' });
  repo.git('merge', 'review');
  await reaches({ next: 'landed' });
});

test("checkpoint --only leaves a task open, and the rest lands with the task's message or the writer's", async () => {
  const { box, run, reaches, states, subjects } = scene({
    config: 'commitMessage: {command: echo Written for it}\n',
  });
  await run({
    parts: { name: 'parts', script: `echo > one; echo > two; ${gate('parts')}`, message: 'Add the parts' },
    next: { after: ['parts'] },
  });
  const part = () => checkpoint(box.context(), { name: 'parts', only: ['one'], message: 'Add one' });
  await expect.poll(() => part().then(() => true, String), { timeout: 30_000, interval: 500 }).toBe(true);
  expect(await states()).toEqual({ parts: 'working', next: 'blocked' });
  open(box, 'parts');
  await reaches({ parts: 'landed', next: 'landed' });
  expect(subjects()).toEqual(['Add one', 'Add the parts', 'Written for it']);
});
