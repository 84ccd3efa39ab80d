/** Commands to crash, and what must hold afterwards. */
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { killAgents } from '../../src/fleet/kill/kill.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { resumeAgents } from '../../src/fleet/session/resume.ts';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { syncAgents } from '../../src/fleet/sync/sync.ts';
import { listHistory } from '../../src/fleet/undo/list-history.ts';
import { undo } from '../../src/fleet/undo/undo.ts';
import { readAgents } from '../../src/state/store.ts';
import { crash, stepsTaken } from './crash.ts';
import { FLEET_SCENARIOS } from './crash-fleet-scenarios.ts';
import { IS_SOAK, spreadSample } from './sampling.ts';
import { sandbox } from './sandbox.ts';
import { NO_TRACES, traces } from './stubs.ts';

const FILES = {
  'README.md': 'shop\n',
  'edited.txt': 'old\n',
  'gone.txt': 'old\n',
  '.gitignore': '.env\ndata/\n',
};
const WORK = { 'committed.txt': 'c\n', 'edited.txt': 'unstaged\n', 'deep/new.txt': 'n\n', 'gone.txt': null };
const IGNORED_WORK = { '.env': 'another key', 'data/rows.csv': '1,2\n' };
const USER_STATUS = ' M README.md\n?? mine.txt';

const filesIn = (checkout) =>
  Object.fromEntries(
    Object.keys(WORK).map((file) => [file, checkout.has(file) ? checkout.read(file) : null]),
  );
const look = (agent) => [
  filesIn(agent),
  agent.git('status', '--porcelain=v2', '--branch', '-uall'),
  fs.readFileSync(agent.promptFile, 'utf8'),
  Object.keys(IGNORED_WORK).map(agent.read),
];
const actions = async (box) => (await listHistory(box.context())).map(({ action }) => action).reverse();
const isHere = (box) => readAgents(box.paths).length > 0;
const kill = (box) => killAgents(box.context(), { names: ['sarah'] });

/** An agent with every kind of work, and a commit of the user's that it lacks. */
async function atWork(box) {
  const sarah = await box.start('sarah');
  sarah.promptFile = path.join(box.paths.agent(readAgents(box.paths)[0].id), 'prompt');
  sarah.commit({ 'committed.txt': WORK['committed.txt'] });
  sarah.write({ 'edited.txt': 'staged\n' });
  sarah.git('add', 'edited.txt');
  sarah.write({ ...WORK, ...IGNORED_WORK });
  const before = box.repo.commit({ 'later.txt': 'later\n' });
  return { sarah, before, seen: look(sarah) };
}

/** Whether the work is on main: wholly or not at all, and `ls` must agree. */
async function hasLanded(box, { sarah, before }) {
  const isLanded = box.repo.git('rev-parse', 'main') !== before;
  if (isLanded) {
    expect(filesIn(box.repo)).toEqual(WORK);
    expect(box.repo.git('rev-parse', 'main~2')).toBe(before);
  }
  for (const { added } of await listAgents(box.context(), {})) {
    expect(filesIn(sarah)).toEqual(WORK);
    expect(added).toBe(isLanded ? 0 : 3);
  }
  return isLanded;
}

async function landsAgain(box, made) {
  await checkpoint(box.context(), { name: 'sarah' });
  expect(await hasLanded(box, made)).toBe(true);
}

/** History must say what is so. Then the undo is finished, if it has to be. */
async function finishUndo(box, isInEffect) {
  expect((await actions(box)).slice(2)).toEqual(isInEffect ? ['undo'] : []);
  if (!isInEffect) expect((await undo(box.context(), {})).problems).toEqual([]);
  expect(await listHistory(box.context())).toMatchObject([{ undoes: 2 }, { id: 2, undoable: false }, {}]);
}

const undoOfCheckpoint = (input) => ({
  args: ['undo'],
  steps: 30,
  async prepare(box) {
    const made = await atWork(box);
    await checkpoint(box.context(), { name: 'sarah', ...input });
    return made;
  },
  async check(box, made) {
    await finishUndo(box, !(await hasLanded(box, made)));
    expect([isHere(box), await hasLanded(box, made)]).toEqual([true, false]);
    await landsAgain(box, made);
  },
});

/** Just before and just after the start of the process that moves a worktree, with the intent on record. */
const AROUND_THE_SHIFT = [/start \/bin\/sh .*read-tree/, /started \/bin\/sh .*read-tree/];

/** The same agent, but stopped, so that it may be synced. */
async function atRest(box) {
  const made = await atWork(box);
  await stopAgents(box.context(), { names: ['sarah'] });
  return made;
}

/** Whether the agent has main's commit: wholly or not at all, with its work as it was, and `ls` must agree. */
async function isSynced(box, { sarah, before, seen }) {
  const hasCommit = sarah.git('merge-base', 'HEAD', 'main') === before;
  const withoutHead = (found) => JSON.stringify(found).replace(/branch\.oid \w+/, '');
  expect([withoutHead(look(sarah)), sarah.has('later.txt')]).toEqual([withoutHead(seen), hasCommit]);
  expect(await listAgents(box.context(), {})).toMatchObject([{ added: 3, behind: hasCommit ? 0 : 1 }]);
  return hasCommit;
}

/** The command has at least `steps` steps. `check` looks at what the repair left, and completes the command. */
const SCENARIOS = {
  prompt: {
    args: ['prompt', '--agents=idle', '--name=sarah', 'a task'],
    steps: 40,
    prepare: async () => ({}),
    async check(box) {
      if (isHere(box)) await resumeAgents(box.context(), { names: ['sarah'] });
      else {
        expect([traces(box), await actions(box)]).toEqual([NO_TRACES, []]);
        await box.start('sarah');
      }
      const [{ worktree, session }] = await listAgents(box.context(), {});
      const sarah = box.at(worktree);
      expect([sarah.git('status', '-s'), sarah.read('.env'), box.sessions()]).toEqual(['', 'key', [session]]);
      expect((await actions(box)).filter((action) => action === 'prompt').length).toBe(1);
    },
  },

  checkpoint: {
    args: ['checkpoint', 'sarah'],
    steps: 40,
    prepare: atWork,
    async check(box, made) {
      expect(isHere(box)).toBe(true);
      const isLanded = await hasLanded(box, made);
      expect(await actions(box)).toEqual(isLanded ? ['prompt', 'checkpoint'] : ['prompt']);
      await landsAgain(box, made);
      expect(made.sarah.git('status', '-s')).toBe('');
      await undo(box.context(), {});
      expect(await hasLanded(box, made)).toBe(false);
    },
  },

  kill: {
    args: ['kill', 'sarah'],
    steps: 40,
    prepare: atWork,
    async check(box, { sarah, seen, before }) {
      expect(await actions(box)).toEqual(isHere(box) ? ['prompt'] : ['prompt', 'kill']);
      if (isHere(box)) {
        expect(look(sarah)).toEqual(seen);
        await kill(box);
      }
      expect(traces(box)).toEqual(NO_TRACES);
      box.repo.git('reflog', 'expire', '--expire=now', '--all');
      box.repo.git('prune');
      await undo(box.context(), {});
      expect([look(sarah), box.repo.git('rev-parse', 'main')]).toEqual([seen, before]);
    },
  },

  'undo of a kill': {
    args: ['undo'],
    steps: 40,
    async prepare(box) {
      const made = await atWork(box);
      await kill(box);
      return made;
    },
    async check(box, { sarah, seen }) {
      await finishUndo(box, isHere(box));
      expect(look(sarah)).toEqual(seen);
    },
  },

  sync: {
    args: ['sync', 'sarah'],
    steps: 30,
    crucial: AROUND_THE_SHIFT,
    prepare: atRest,
    async check(box, made) {
      expect((await actions(box)).includes('sync')).toBe(await isSynced(box, made));
      await syncAgents(box.context(), {});
      expect(await isSynced(box, made)).toBe(true);
      await undo(box.context(), {});
      expect(look(made.sarah)).toEqual(made.seen);
    },
  },

  'undo of a sync': {
    args: ['undo'],
    steps: 30,
    crucial: AROUND_THE_SHIFT,
    async prepare(box) {
      const made = await atRest(box);
      await syncAgents(box.context(), {});
      return made;
    },
    async check(box, made) {
      const isUndone = !(await isSynced(box, made));
      expect((await actions(box)).includes('undo')).toBe(isUndone);
      if (!isUndone) await undo(box.context(), {});
      expect(look(made.sarah)).toEqual(made.seen);
    },
  },

  'undo of a checkpoint': undoOfCheckpoint({}),
  'undo of a checkpoint --kill': undoOfCheckpoint({ kill: true }),
  ...FLEET_SCENARIOS,
};

async function expectHealthy(box, fix) {
  const found = await diagnose(box.context(), { fix });
  expect(
    found.filter(({ level, message }) => level === 'problem' || /no (agent|record)$/.test(message)),
  ).toEqual([]);
}

/** Crashes a scenario at one step, repairs and checks. Gives the number of steps that the command took. */
async function crashAndCheck(name, at) {
  const { args, prepare, check } = SCENARIOS[name];
  const box = sandbox({ files: FILES, config: 'copy: [.env]\n' });
  box.repo.write({ '.env': 'key' });
  const made = await prepare(box);
  box.repo.write({ 'README.md': 'mine\n', 'mine.txt': 'mine\n' });

  const step = await crash(box, args, at);
  try {
    if (at instanceof RegExp) expect(step).toMatch(at);
    await listAgents(box.context(), {});
    await expectHealthy(box, true);
    await expectHealthy(box, false);
    await check(box, made);
    expect([box.repo.git('status', '-s'), box.repo.read('README.md')]).toEqual([USER_STATUS, 'mine\n']);
    expect(box.warnings).toEqual([]);
  } catch (error) {
    error.message = `${name}, killed at step ${at} (${step}): ${error.message}`;
    throw error;
  } finally {
    box.tmux('kill-server');
  }
  return stepsTaken(box).length;
}

/** How many of a command's steps an ordinary run of the slow suite crashes it at. */
const SAMPLED_STEPS = 6;

/** Crashes a scenario at its `crucial` steps or a seeded sample, or in a soak at every one. Says which it tried. */
export async function survivesCrashes(name) {
  const total = await crashAndCheck(name, Number.MAX_SAFE_INTEGER);
  // Far fewer would mean that the preload has stopped seeing them.
  expect(total).toBeGreaterThanOrEqual(SCENARIOS[name].steps);
  const all = Array.from({ length: total }, (_, index) => index + 1);
  const chosen = (!IS_SOAK && SCENARIOS[name].crucial) || spreadSample(all, SAMPLED_STEPS);
  for (const step of chosen) await crashAndCheck(name, step);
  return `${chosen.length} of ${total} steps`;
}
