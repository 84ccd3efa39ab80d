/** Crash scenarios for the commands that act on several agents at once. */
import { expect } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { prune } from '../../src/fleet/kill/prune.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { startAgents } from '../../src/fleet/start/start.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { readAgents } from '../../src/state/store.ts';
import { NO_TRACES, traces } from './stubs.ts';

const CHECK = 'test -f ann-committed.txt';

const namesIn = (box) => readAgents(box.paths).map(({ name }) => name);
const tipOf = (box) => box.repo.git('rev-parse', 'main');
const workOf = ({ name }) => [`${name}-committed.txt`, `${name}-untracked.txt`];

/** Starts agents whose program has finished. Each has a commit, an untracked file and a changed, ignored copy. */
async function startFinished(box, input) {
  box.program('finisher', 'exit 0');
  const started = await startAgents(box.context(), { agents: 'finisher', ...input });
  await waitForAgents(box.context(), {});
  const agents = started.agents.map((agent) => ({ ...agent, ...box.at(agent.worktree) }));
  for (const agent of agents) {
    const [committed, untracked] = workOf(agent);
    agent.commit({ [committed]: 'work\n' });
    agent.write({ [untracked]: 'work\n', '.env': `key of ${agent.name}` });
  }
  return { agents, before: box.repo.commit({ 'later.txt': 'later\n' }) };
}

const startTwoTasks = (box) =>
  startFinished(box, { tasks: ['ann', 'bob'].map((name) => ({ name, prompt: `the task of ${name}` })) });

/** The agents whose work is on main. Each has landed whole or not at all, and the history must name just those. */
async function landedAmong(box, agents) {
  const landed = agents.filter((agent) => workOf(agent).some(box.repo.has));
  for (const agent of landed) expect(workOf(agent).map(box.repo.has)).toEqual([true, true]);
  const recorded = (await listHistory(box.context())).flatMap((entry) => entry.landed);
  expect(recorded.map(({ name }) => name).sort()).toEqual(landed.map(({ name }) => name));
  return landed;
}

/** The history must name as removed just the agents that are gone. */
async function expectRemovalsRecorded(box, agents, action) {
  const entries = (await listHistory(box.context())).filter((entry) => entry.action === action);
  const recorded = entries.flatMap((entry) =>
    entry.agents.filter((name) => !entry.landed.some((landing) => landing.name === name)),
  );
  const gone = agents.map(({ name }) => name).filter((name) => !namesIn(box).includes(name));
  expect(recorded.sort()).toEqual(gone);
}

/** Undoes all that can be undone. Then main must be as it was, and every agent must have all of its work. */
async function expectAllUndone(box, { agents, before }) {
  box.repo.git('reflog', 'expire', '--expire=now', '--all');
  box.repo.git('prune');
  while ((await listHistory(box.context())).some(({ undoable }) => undoable))
    expect((await undo(box.context(), {})).problems).toEqual([]);
  expect(tipOf(box)).toBe(before);
  for (const agent of agents)
    expect([...workOf(agent), '.env'].map(agent.read)).toEqual(['work\n', 'work\n', `key of ${agent.name}`]);
  expect((await listAgents(box.context(), {})).map(({ added }) => added)).toEqual([2, 2]);
}

export const FLEET_SCENARIOS = {
  pick: {
    args: ['pick', `--check=${CHECK}`],
    steps: 100,
    prepare: (box) => startFinished(box, { prompt: 'a task', agents: 'finisher:2', name: 'ann' }),
    async check(box, made) {
      const [winner, loser] = made.agents;
      const landed = await landedAmong(box, made.agents);
      await expectRemovalsRecorded(box, made.agents, 'pick');
      if (landed.length === 0) {
        expect(namesIn(box)).toEqual([winner.name, loser.name]);
        await pick(box.context(), { check: CHECK });
      } else if (namesIn(box).includes(loser.name)) await killAgents(box.context(), { names: [loser.name] });
      expect([await landedAmong(box, made.agents), namesIn(box)]).toEqual([[winner], [winner.name]]);
      await expectAllUndone(box, made);
    },
  },

  'checkpoint --all': {
    args: ['checkpoint', '--all'],
    steps: 80,
    prepare: startTwoTasks,
    async check(box, made) {
      await landedAmong(box, made.agents);
      await checkpointAll(box.context(), {});
      expect(await landedAmong(box, made.agents)).toEqual(made.agents);
      // Each agent has one commit of its own and one for its untracked file, so nothing landed twice.
      expect(box.repo.git('rev-parse', 'main~4')).toBe(made.before);
      await expectAllUndone(box, made);
    },
  },

  prune: {
    args: ['prune'],
    steps: 60,
    async prepare(box) {
      const made = await startTwoTasks(box);
      for (const { name } of made.agents) await checkpoint(box.context(), { name });
      return made;
    },
    async check(box, made) {
      await expectRemovalsRecorded(box, made.agents, 'prune');
      await prune(box.context(), {});
      expect(traces(box)).toEqual(NO_TRACES);
      await expectAllUndone(box, made);
    },
  },
};
