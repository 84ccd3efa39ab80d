import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mayBeWorking } from '../../../src/agents/outcome.ts';
import { findKnown, mergePlan } from '../../../src/fleet/tasks/add-tasks.ts';
import { decide } from '../../../src/fleet/tasks/decide.ts';
import { SEED } from '../../support/sampling.ts';

const COMMIT = 'a'.repeat(40);
const LANDED = { branch: 'main', commit: COMMIT, before: COMMIT, witness: COMMIT, agent: 'ava', entry: 1 };
const NOW = 1000;

const AGENTS = {
  running: { status: 'running', outcome: 'working' },
  asking: { status: 'waiting', outcome: 'needs-you', question: 'rm -rf build' },
  finished: { status: 'ready', outcome: 'finished' },
  failed: { status: 'exited', outcome: 'failed', exitCode: 3 },
  limited: { status: 'ready', outcome: 'failed', detail: 'usage limit reached' },
  stopped: { status: 'stopped', outcome: 'interrupted' },
  cutOff: { status: 'stopped', outcome: 'interrupted', wasCutOff: true },
};

/** Each task lists its `agents` by their kinds. */
function world(tasks, run = {}) {
  const everyone = [];
  const records = tasks.map(({ agents = [], cost, ...task }, n) => {
    const attempts = agents.map((kind, k) => {
      const id = `a${n + 1}${k || ''}`;
      everyone.push({ id, name: id, wasCutOff: false, wasPrompted: true, ...AGENTS[kind] });
      return { id, name: id, cost };
    });
    const size = agents.length || 1;
    return { id: n + 1, run: 1, after: [], into: 'main', size, attempts, retries: 0, revivals: 0, ...task };
  });
  const backlog = { runs: [{ id: 1, land: { retry: 1 }, ...run }], tasks: records };
  return { everyone, standings: decide(backlog, everyone, NOW) };
}

const outline = (tasks, run) =>
  world(tasks, run).standings.map(({ state, step, starts }) =>
    [state, step, starts && `+${starts}`].filter(Boolean).join(' '),
  );

const delay = (fields) => ({ reason: 'why', tries: 1, until: NOW + 1, needs_user: false, ...fields });

test.for([
  ['a task that is landing keeps its place', [{ agents: ['finished'] }, {}], ['working land', 'queued']],
  [
    'one that waits for the user gives it up, and holds up only its dependents',
    [{ agents: ['finished'], hold: { kind: 'unlandable' } }, { after: [1] }, {}],
    ['needs-you', 'blocked', 'queued +1'],
  ],
  ['an agent that asks keeps it', [{ agents: ['asking'] }, {}], ['needs-you', 'queued']],
  ['a failed task is not landed', [{ agents: ['failed'] }, {}], ['failed', 'queued +1']],
  ['one that a usage limit stopped keeps its place', [{ agents: ['limited'] }, {}], ['failed', 'queued']],
  ['one finished attempt is enough', [{ agents: ['failed', 'finished'] }], ['working land']],
  ['no verdict comes before the last attempt', [{ agents: ['finished'], size: 3 }], ['working +1']],
  [
    'nor while that one is being started',
    [{ agents: ['finished'], size: 2, attempts: [{ id: 'a1', name: 'a1' }, { id: 'to come' }] }],
    ['working'],
  ],
  ['an agent that was cut off goes on first', [{ agents: ['cutOff'] }, {}], ['working revive', 'queued']],
  ['but not for ever', [{ agents: ['cutOff'], revivals: 3 }], ['needs-you']],
  ['nor if the user stopped it', [{ agents: ['stopped'] }], ['needs-you']],
  [
    'an undone landing blocks what comes after it, started or not',
    [{ landed: { ...LANDED, missing_from: COMMIT } }, { after: [1] }, { after: [1], agents: ['finished'] }],
    ['needs-you', 'blocked', 'blocked'],
  ],
  [
    'so does a landing on another branch',
    [{ landed: { ...LANDED, branch: 'other' } }, { after: [1] }],
    ['landed', 'blocked'],
  ],
  ['a failed start waits, in its place', [{ delay: delay() }, {}], ['queued', 'queued']],
  ['and is tried again', [{ delay: delay({ until: NOW }) }], ['queued +1']],
  [
    "a landing that waits for the user's files lets others start",
    [{ agents: ['finished'], delay: delay({ needs_user: true }) }, {}],
    ['needs-you', 'queued +1'],
  ],
])('%s', ([, tasks, expected]) => {
  expect(outline(tasks, { max_running: 1 })).toEqual(expected);
});

test('--max-cost stops new tasks once it is reached, and lets those that have begun go on', () => {
  const tasks = [{ agents: ['finished'], size: 2, cost: 1.5 }, {}, { ignores_cost: true }];
  expect(outline(tasks, { max_cost: 2 })).toEqual(['working +1', 'queued +1', 'queued +1']);
  expect(outline(tasks, { max_cost: 2, written_off: 0.5 })).toEqual(['working +1', 'queued', 'queued +1']);
  expect(world(tasks, { max_cost: 1 }).standings[1].reason).toBe('$1.50 is spent, and --max-cost is $1.00');
});

test('without --land nothing lands or is revived, and a blocked task moves only while all before it do', () => {
  const tasks = [
    { agents: ['finished'] },
    { agents: ['cutOff'] },
    { agents: ['running'] },
    { after: [3] },
    { after: [4, 1] },
  ];
  const { standings } = world(tasks, { land: undefined });
  expect(standings.filter(({ step }) => step)).toEqual([]);
  expect(standings.map(({ isMoving = false }) => isMoving)).toEqual([false, false, true, true, false]);
});

test('whatever the records, no start passes the limit, and nothing starts or lands before what it comes after', () => {
  const task = fc.record({
    agents: fc.array(fc.constantFrom(...Object.keys(AGENTS)), { maxLength: 2 }),
    extra: fc.nat(2),
    after: fc.array(fc.integer({ min: 1, max: 8 }), { maxLength: 2 }),
    landed: fc.constantFrom(undefined, undefined, LANDED),
  });
  const property = fc.property(
    fc.array(task, { minLength: 8, maxLength: 8 }),
    fc.integer({ min: 1, max: 6 }),
    (drawn, limit) => {
      const tasks = drawn.map(({ extra, ...rest }) => ({
        ...rest,
        size: Math.max(1, rest.agents.length + extra),
      }));
      const { standings, everyone } = world(tasks, { max_running: limit });
      const starts = standings.reduce((sum, each) => sum + (each.starts ?? 0), 0);
      expect(starts).toBeLessThanOrEqual(Math.max(0, limit - everyone.filter(mayBeWorking).length));
      for (const { task, step, starts } of standings) {
        if (step !== 'land' && !(starts && task.attempts.length === 0)) continue;
        expect(task.landed).toBeUndefined();
        expect(task.after.filter((id) => !tasks[id - 1].landed)).toEqual([]);
      }
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 300 });
});

function planOf(tasks, skipped = []) {
  const planned = tasks.map((task) => ({
    title: '',
    prompt: task.id,
    after: [],
    source: { file: 'plan.md' },
    ...task,
  }));
  return { origin: 'plan.md', tasks: planned, skipped };
}

function add(backlog, plan, again = false) {
  const known = again ? new Map() : findKnown(backlog, plan);
  mergePlan(backlog, plan, new Map(plan.tasks.filter(({ id }) => !known.has(id)).map(({ id }) => [id, {}])));
  return backlog.tasks.map(({ id, prompt, after, hold }) =>
    [`t${id}`, prompt, ...after, hold?.reason ?? []].flat().join(' '),
  );
}

test('a plan that is run again edits or withdraws what has not started, and adds only what is new', () => {
  const backlog = { tasks: [] };
  const [a, b, c] = [
    { id: 'a', group: 'one' },
    { id: 'b', group: 'one' },
    { id: 'c', after: ['one'] },
  ];
  expect(add(backlog, planOf([a, b, c, { id: 'd' }]))).toEqual(['t1 a', 't2 b', 't3 c 1 2', 't4 d']);
  backlog.tasks[0].attempts.push({ id: 'x' });
  const edited = planOf(
    [
      { ...a, prompt: 'A' },
      { id: 'f', group: 'one' },
      { ...c, prompt: 'C' },
    ],
    [{ id: 'b', reason: 'done' }],
  );
  expect(add(backlog, edited)).toEqual([
    't1 a',
    't2 b its plan says: done',
    't3 C 1 5',
    't4 d its plan no longer has it',
    't5 f',
  ]);
  expect(add(backlog, planOf([a, b, c]), true).filter((line) => !line.includes('plan'))).toEqual([
    't1 a',
    't2 b',
    't3 c 6 2',
    't6 a',
  ]);
});
