import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MusterError } from '../../src/base/error.ts';
import { recognise } from '../../src/plans/recognise.ts';
import { graphOf, planOf } from '../support/plans.ts';

test.each([
  '- [ ] Tables (id: db)\n- [ ] Routes (after: db)',
  '- Routes (After: DB)\n- Tables\n  id: db',
  '- [ ] Tables (id: db)\n- [ ] Routes, after: db',
  '- [ ] Tables (id: db)\n- [ ] Routes\n  - **After:** `db`',
  '- [ ] Tables (id: db)\n- [ ] Routes\n  after: [Tables, db]',
  '1. Tables\n2. Routes (after: 1)',
  'Tables\nRoutes (after: tables.)',
  '- prompt: Routes\n  after: db\n- prompt: Tables\n  name: db',
  '- prompt: Tables\n  id: db\n- prompt: Routes\n  after: [db, Tables]',
])('%j puts the routes after the tables', (text) => {
  const { tasks, warnings } = planOf(text, { file: 'plan' });
  expect(tasks).toMatchObject([
    { prompt: 'Tables', after: [] },
    { prompt: 'Routes', after: [tasks[0].id] },
  ]);
  expect(warnings).toEqual([]);
});

test.each([
  'Add a table (id: uuid)',
  'Call find(id: key) and `run (after: x)`',
  'Show a toast (after saving)',
  'Recolour it\nBefore: red\nAfter: blue',
  'Add a model\n- id: key\n- Dependencies: none',
  'Configure it\n```\nafter: build\n```',
])('%j is only text', (text) => {
  expect(planOf(`- ${text.replaceAll('\n', '\n  ')}`)).toMatchObject({
    tasks: [{ prompt: text, after: [], label: undefined }],
    warnings: [],
  });
});

test("other tools' wordings count where they name a task", () => {
  const plan = planOf(
    '- [ ] **DB-1: Tables**\n- [ ] 2. Keys\n- [ ] 3. Routes\n  - **Dependencies:** DB-1 (for ids, keys), Task 2, zod',
  );
  expect(graphOf(plan).at(-1)).toBe('3 < **DB-1: Tables** < 2');
  expect(plan.warnings).toEqual([expect.stringContaining('line 3: no one task is called "zod"')]);
});

test.each([
  [
    '- a (id: schema)\n- b (after: shema)',
    'line 2: this task comes after "shema", but no task is called that',
  ],
  ['- [ ] T001 a (depends on T009)', 'comes after "T009", but no task'],
  ['- a\n- a\n- b (after: a)', 'several tasks are called that: (plan, line 1) and (plan, line 2)'],
  ['- a (after: a)', 'cycle: "a" after "a"'],
  [
    '- z (after: a)\n- a (after: b)\n- b (after: a)',
    'line 2: tasks wait for each other in a cycle: "a" after "b" after "a"',
  ],
  ['- [ ] T001 a (depends on T002)\n- [ ] T002 b', 'cycle: T001 after T002 after T001'],
  ['- prompt: a\n  name: x\n- prompt: b\n  name: x', 'an earlier task is also called x'],
])('%j is refused', (text, message) => {
  expect(() => planOf(text, { file: 'plan' })).toThrow(message);
});

const graphs = fc.array(fc.record({ done: fc.boolean(), after: fc.array(fc.nat(), { maxLength: 2 }) }), {
  minLength: 1,
});

test('a graph is refused if its open tasks have a cycle, and otherwise ordered with just its edges', () => {
  fc.assert(
    fc.property(graphs, fc.boolean(), (graph, inOrder) => {
      const edges = graph.map(({ after }) => after.map((n) => n % graph.length));
      const lines = graph.map(({ done }, n) => {
        const after = edges[n].map((other) => `n${other}`).join(', ');
        return `- [${done ? 'x' : ' '}] Task (id: n${n}${after && `, after: ${after}`})`;
      });
      const met = new Set(graph.flatMap(({ done }, n) => (done ? n : [])));
      for (const _ of graph)
        for (const n of graph.keys()) if (edges[n].every((other) => met.has(other))) met.add(n);
      if (met.size < graph.length) {
        expect(() => planOf(lines.join('\n'), { inOrder })).toThrow('cycle');
        return;
      }

      const { tasks } = planOf(lines.join('\n'), { inOrder });
      const ids = tasks.map(({ id }) => id);
      expect(ids.toSorted()).toEqual(graph.flatMap(({ done }, n) => (done ? [] : `n${n}`)).toSorted());
      for (const [place, { id, after }] of tasks.entries()) {
        const named = edges[Number(id.slice(1))].flatMap((n) => (graph[n].done ? [] : `n${n}`));
        expect(new Set(after)).toEqual(new Set(inOrder && place > 0 ? [...named, ids[place - 1]] : named));
        expect(ids.slice(0, place)).toEqual(expect.arrayContaining(after));
      }
    }),
  );
});

test('a spec-kit task waits for all before it but its [P] neighbours, with one dependency', () => {
  const items = fc.array(
    fc.record({ done: fc.boolean(), parallel: fc.boolean(), opensPhase: fc.boolean() }),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(items, (all) => {
      const text = all.map(
        ({ done, parallel, opensPhase }, n) =>
          `${opensPhase ? '\n## Phase\n\n**Purpose**: x\n\n' : ''}- [${done ? 'X' : ' '}] T${100 + n} ${parallel ? '[P] ' : ''}Do it\n`,
      );
      const { tasks } = planOf(text.join(''));
      const waitsFor = (task) =>
        tasks
          .filter(({ id, group }) => task.after.includes(id) || task.after.includes(group))
          .flatMap((each) => [each.id, ...waitsFor(each)]);
      for (const task of tasks) {
        let first = Number(task.id.slice(1)) - 100;
        while (all[first].parallel && !all[first].opensPhase && all[first - 1]?.parallel) first--;
        const earlier = tasks.map(({ id }) => id).filter((id) => id < `T${100 + first}`);
        expect(new Set(waitsFor(task))).toEqual(new Set(earlier));
        expect(task.after.length).toBeLessThan(2);
      }
    }),
  );
});

test('any mix of labels and fields gives a sound plan or a usage error', () => {
  const pieces = [
    '\n- [ ] ',
    '\n- [x] ',
    '\n- [-] ',
    '\n  ',
    '\n## ',
    'T001 ',
    'T002',
    '[P] ',
    '1. ',
    '1.1 ',
    '(after: ',
    '(id: ',
    'depends on: ',
    'a',
    '-',
    ')',
    ', ',
    '**',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' }), (parts) => {
      try {
        const seen = new Set();
        return planOf(parts.join('')).tasks.every(({ id, group, prompt, after }) => {
          const isSound = prompt !== '' && !seen.has(id) && after.every((name) => seen.has(name));
          seen.add(id).add(group);
          return isSound;
        });
      } catch (error) {
        return error instanceof MusterError && error.kind === 'usage';
      }
    }),
  );
});

test.each([
  ['a list', (title) => `- ${title}`],
  ['Kiro', (title, n) => `- [ ] ${n + 1}. ${title}`],
  ['spec-kit', (title, n) => `- [ ] T${100 + n} ${title}`],
])('in %s, only a new task is new, however the others are moved and renumbered', (_, line) => {
  const titles = fc.shuffledSubarray(
    ['Fix C', 'Fix C#', 'Fix C++', '修复登录', '修复注册', 'Add a', 'Add b'],
    { minLength: 1 },
  );
  const read = (some) => planOf(some.map(line).join('\n'));
  fc.assert(
    fc.property(titles, titles, (first, then) => {
      const known = read(first).tasks;
      const { tasks } = recognise(read(then), known);
      expect(new Set(tasks.map(({ id }) => id)).size).toBe(then.length);
      for (const { id, title } of tasks)
        expect(known.find((task) => task.id === id)?.title).toBe(first.includes(title) ? title : undefined);
    }),
    { numRuns: 40 },
  );
});

test.each([
  ['- [ ] Add login\n  with mail', '# New\n* [x] add  LOGIN.\n  with a key', true],
  ['- Add login', '- Add login (id: login)', true],
  ['- Add login (id: login)', '- Let people in (id: login)', true],
  ['- [ ] T001 Add the login page', '- [ ] T001 Add the login page (in src/)', true],
  ['- [ ] T001 Add the login page', '- [ ] T001 Add the logout page', false],
  ['- Add login', '- Add logout', false],
])('%j and %j are one task: %s', (first, then, isSame) => {
  const known = planOf(first).tasks;
  const { tasks, skipped } = recognise(planOf(then), known);
  expect([...tasks, ...skipped][0].id === known[0].id).toBe(isSame);
});
