import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkSubmission, submit } from '../../src/fleet/tasks/submit.ts';
import { readPlan } from '../../src/plans/read-plan.ts';
import { graphOf, planOf } from '../support/plans.ts';
import { sandbox } from '../support/sandbox.ts';

const fixture = (name) => fs.readFileSync(path.join(import.meta.dirname, '../fixtures/plans', name), 'utf8');
const KIRO = '.kiro/specs/wishes/tasks.md';
const reasons = ({ skipped }) => skipped.map(({ label, title, reason }) => `${label ?? title}: ${reason}`);
const read = (box, tasks, more = {}, context = {}) => readPlan(box.context(context), { tasks, ...more });

describe('a checklist', () => {
  test('with every box ticked has no tasks, whatever its notes', () => {
    const plan = planOf(fixture('kiro.md').replaceAll('[ ]', '[x]'));
    expect(plan).toMatchObject({ tasks: [], warnings: [] });
  });

  test("is in order only in Kiro's folder, and subtasks stay with their task", () => {
    const plan = planOf(fixture('kiro.md'), { file: KIRO });
    expect(graphOf(plan)).toEqual(['2', '3 < 2', '4 < 3']);
    expect(plan.tasks[0].prompt).toMatch(
      /^Add the routes\n\n- \[x\] 2\.1 .*\n- \[ \] 2\.2 Add a wish\n {2}- Refuse/s,
    );
    expect(plan.warnings).toEqual([]);
    expect(graphOf(planOf(fixture('kiro.md')))).toEqual(['2', '3', '4']);
  });

  test('holds up what comes after a task in progress', () => {
    const plan = planOf(fixture('kiro.md').replace('[ ]* 3', '[-] 3'), { file: KIRO });
    expect(graphOf(plan)).toEqual(['2']);
    expect(reasons(plan)).toEqual(['1: done', '3: in progress', '4: waits for 3, which is in progress']);
  });

  test.each([
    ['- [ ] a\nmore of a\n\nA remark.\n- [ ] b', ['a\nmore of a', 'b']],
    ['- [ ] a\n\nLater:\n  - [ ] b\n    more\n  - [x] c', ['a', 'b\nmore']],
    ['- [x] 1. a\n- [ ]* 1.1 b\n- [ ] 1.2 c', ['c']],
    ['- a\n  - [ ] step\n- b', ['a\n- [ ] step', 'b']],
  ])('%j', (text, prompts) => {
    expect(planOf(text).tasks.map(({ prompt }) => prompt)).toEqual(prompts);
  });

  test('mentions what may have been meant as a task', () => {
    expect(planOf('- [ ] a\n- b\n- [x] c\n  - [ ] d').warnings).toEqual([
      'plan.md, line 2: an item with no box is not a task, in a file with boxes.',
      'plan.md, line 4: an open box under a ticked task is skipped with it.',
    ]);
  });
});

test("spec-kit's tasks follow their phases, and [P] neighbours run side by side", () => {
  const plan = planOf(fixture('spec-kit.md'));
  expect(graphOf(plan)).toEqual([
    'T002',
    'T003',
    'T004 < T002 < T003',
    'T005 < T004',
    'T006 < T004',
    'T007 < T006 < T004',
    'T009 < T005 < T006 < T007',
  ]);
  expect(plan.tasks[3]).toMatchObject({ title: 'Add the card model', source: { heading: 'Implementation' } });
  expect(reasons(plan)).toEqual(['T001: done', 'T008: done', 'Every route has a test: no task id']);
  expect(plan.warnings).toEqual([]);
});

describe('task-master', () => {
  const tagged = fixture('task-master.json');
  const file = 'tasks.json';

  test('gives pending tasks, with their details and subtasks', () => {
    const plan = planOf(tagged, { file });
    expect(graphOf(plan)).toEqual(['3', '2 < 3']);
    expect(plan.tasks[1].prompt.split('\n\n')).toEqual([
      'Warn of low stock',
      'Buyers hear of it in time.',
      'Use the nightly job.',
      'How to test it: Sell the last item.',
      '## Subtask 1: Choose the level (done, so leave it)',
      '## Subtask 2: Send the mail',
      'One a day.',
    ]);
    expect(reasons(plan)).toEqual(['1: done', '4: in progress', '5: waits for 4, which is in progress']);
    expect(planOf(JSON.stringify(JSON.parse(tagged).master), { file }).tasks).toEqual(plan.tasks);
  });

  test('puts an urgent task first, with what it needs, except with --in-order', () => {
    const tasks = [
      { id: 1, title: 'a', priority: 'low' },
      { id: 2, title: 'b' },
      { id: 3, title: 'c', priority: 'low' },
      { id: 4, title: 'd', priority: 'High', dependencies: [3] },
    ];
    const source = JSON.stringify({ tasks });
    expect(graphOf(planOf(source, { file }))).toEqual(['3', '4 < 3', '2', '1']);
    expect(graphOf(planOf(source, { file, inOrder: true }))).toEqual(['1', '2 < 1', '3 < 2', '4 < 3']);
  });

  test('says what is wrong', () => {
    expect(() => planOf(tagged.replace('[4]', '[4,]'), { file })).toThrow('is not valid JSON');
    expect(() => planOf(tagged, { file, tag: 'serch' })).toThrow('has no tag serch');
    expect(() => planOf(tagged.replace('"Add buyers"', '3'), { file })).toThrow('task 3 of master is not as');
    expect(() => planOf(tagged.replace('[4]', '[40]'), { file })).toThrow(
      'task 5: this task comes after "40"',
    );
  });

  test('reads the current tag, from a file over the usual size limit', async () => {
    const box = sandbox();
    box.repo.write({
      '.taskmaster/tasks/tasks.json': tagged + ' '.repeat(2 ** 20),
      '.taskmaster/state.json': '{"currentTag":"search"}',
    });
    const origin = '.taskmaster/tasks/tasks.json';
    expect(await read(box, '.taskmaster')).toMatchObject({
      origin: `${origin}#search`,
      tasks: [{ title: 'Index the products' }],
    });
    expect(await read(box, origin, { tag: 'master' })).toMatchObject({ origin: `${origin}#master` });
  });
});

describe('tasks as headings', () => {
  test('each is one task, with its text, boxes and subheadings', () => {
    const plan = planOf(`# Gift cards

- Keep the API as it is

## Phase 1

### Task 1: Add the table

- [x] Write it

### Task 2: Add the routes

**Depends on:** Task 1

- [ ] Answers 404

#### Task 2.1: Notes

\`\`\`sh
# Task 9: not one
\`\`\`

---

### TASK-3 - Add the page
Depends on: TASK-2
### Task 4: Add the mail
**Status:** ✅ Done (in May)
### Task 5: Add the export
Status: In progress
### ~~Task 6: Add the import~~
### [ ] Document it (after: 3)

## Before merging

- [ ] Lint passes
`);
    expect(graphOf(plan)).toEqual(['2', '3 < 2', 'Document it < 3']);
    expect(plan.tasks[0].source).toEqual({ heading: 'Phase 1', line: 11 });
    expect(plan.tasks[0].prompt).toMatch(/^Add the routes\n\n\*\*Depends.*Answers 404.*not one\n```$/s);
    expect(reasons(plan)).toEqual(['1: done', '4: done', '5: in progress', '6: done']);
    expect(plan.warnings).toEqual([expect.stringContaining('line 36: a box outside every task')]);
  });

  test('keep the Markdown that they quote, whatever its fences', () => {
    const fence = '```';
    const quote = (language) => [`${fence}markdown`, fence + language, '## Usage', fence, fence].join('\n');
    const text = `${quote('')}\n- [ ] **Step 2: Commit**\n${quote('sh')}\nThe end`;
    const { tasks } = planOf(`### Task 1: Write the guide\n${text}\n## Afterwards\nRest`);
    expect(tasks.map(({ prompt }) => prompt)).toEqual([`Write the guide\n${text}`]);
  });

  test('run one after another if they are written as numbered steps', () => {
    const task = (n) => `## Task ${n}: Do ${n}\n\n- [ ] **Step 1: Test it**\n\n- [ ] **Step 2: Write it**\n`;
    expect(graphOf(planOf(task(1) + task(2)))).toEqual(['1', '2 < 1']);
  });

  test.each([
    ['## 1. Add a\nIt is slow.\n- See b\n## 2. Add b\n\nIt is new.', ['Add a', 'Add b']],
    ['## 1. Server\n- Add a\n## 2. Page\n- Add b', ['Add a', 'Add b']],
    ['## 1. Server\nFirst.\n- [ ] Add a\n## 2. Page\nThen.\n- [ ] Add b', ['Add a', 'Add b']],
    ['## 1. Project goals\nBe fast.\n## 2. The work\nDo these:\n\n- Add a', ['Add a']],
    ['## Task 1: Server\n- [ ] T001 Add a\n- [ ] T002 Add b', ['Add a', 'Add b']],
    ['## ✅ Done\n- [x] Add c\n## Task 12 follow-ups\n- [ ] Add a', ['Add a']],
  ])('a heading that groups tasks is told from one that is a task: %j', (source, titles) => {
    expect(planOf(source).tasks.map(({ title }) => title)).toEqual(titles);
  });
});

describe('Backlog.md', () => {
  const task = (id, status, more = '') =>
    `---\nid: ${id}\ntitle: Do ${id}\nstatus: ${status}\n${more}\n---\n- [ ] #1 Works\n`;

  test('one file is one whole task', () => {
    const { tasks, warnings } = planOf(fixture('backlog-task.md'));
    expect(tasks.map(({ prompt }) => prompt)).toEqual([
      'Refunds: send a receipt\n\n## Description\n\nA refund sends no mail.\n\n## Acceptance Criteria\n- [ ] #1 The receipt names the sum\n- [ ] #2 It is sent once\n\nSee also: src/mail.ts',
    ]);
    expect(warnings).toEqual([expect.stringContaining('SHOP-7 depends on task-02')]);
    const handMade = planOf('# Refunds\n\n- [ ] a\n- [ ] b', {
      file: '/x/backlog/tasks/task-3 - Refunds.md',
    });
    expect(handMade.tasks).toMatchObject([{ id: 'task-3', title: 'Refunds' }]);
  });

  test("a folder's files count without their front matter, and the urgent go first", async () => {
    const box = sandbox({
      files: {
        'backlog/tasks/task-1 - A.md': '# task-1 - Add a\n\n## Status\n\nDone\n',
        'backlog/tasks/task-2-add-b.md': '# Add b\n\nDepends on: task-3\n\n- [ ] Works\n',
        'backlog/tasks/task-3 - C.md': '---\ntitle: Add c\ndependencies: [task-1]\n---\nDetails\n',
        'backlog/tasks/task-4 - D.md': '# Add d\n\n**Status:** In Progress\n',
        'backlog/tasks/task-5 - E.md': task('task-5', 'To Do', 'priority: high'),
        'backlog/tasks/task-6 - F.md': task('task-6', 'To Do', 'dependencies: [task-2]'),
        'backlog/tasks/task-7 - G.md': '# Add g\n\n- [x] Works\n',
        'backlog/tasks/notes.md': 'Not a task',
      },
    });
    const plan = await read(box, 'backlog');
    expect(graphOf(plan)).toEqual(['task-5', 'task-3', 'task-2 < task-3', 'task-6 < task-2']);
    expect(plan.tasks.map(({ title }) => title)).toEqual(['Do task-5', 'Add c', 'Add b', 'Do task-6']);
    expect(reasons(plan)).toEqual(['task-1: done', 'task-4: in progress', 'task-7: done']);
    expect(box.warnings).toEqual([expect.stringContaining('skipped notes.md')]);
    expect((await read(box, 'backlog/tasks/task-1 - A.md')).tasks).toEqual([]);
  });

  test("a folder is a backlog, with the project's statuses", async () => {
    const box = sandbox({
      files: {
        'backlog/config.yml': 'statuses: ["Inbox", "Doing", "Shipped"]\n',
        'backlog/completed/shop-1 - Old.md': '',
        'backlog/drafts/draft-1 - Idea.md': '',
        'backlog/tasks/readme.md': '- not a task',
        'backlog/tasks/shop-2 - A.md': task('SHOP-2', 'Inbox', 'dependencies: [SHOP-1, shop-3]'),
        'backlog/tasks/shop-2.1 - B.md': task('SHOP-2.1', 'Inbox', 'parent_task_id: SHOP-2'),
        'backlog/tasks/shop-3 - C.md': task('SHOP-3', 'Shipped'),
        'backlog/tasks/shop-4 - D.md': task('SHOP-4', 'Doing'),
        'backlog/tasks/shop-7 - E.md': fixture('backlog-task.md'),
        'backlog/tasks/shop-10 - F.md': task('SHOP-10', 'Inbox', 'dependencies: [DRAFT-1]'),
      },
    });
    const plan = await read(box, 'backlog');
    expect(graphOf(plan)).toEqual(['SHOP-2.1', 'SHOP-2 < SHOP-2.1', 'SHOP-7 < SHOP-2']);
    expect(reasons(plan)).toEqual([
      'SHOP-3: done',
      'SHOP-4: doing',
      'SHOP-10: waits for draft-1, which is a draft',
      'draft-1: a draft',
    ]);
    expect(plan.tasks[2].prompt).toContain('This is task SHOP-7 from backlog/tasks/shop-7 - E.md.');
    expect(await read(box, 'backlog/tasks/shop-7 - E.md')).toMatchObject({
      origin: plan.origin,
      isPartial: true,
      tasks: [{ id: 'SHOP-7', prompt: plan.tasks[2].prompt }],
    });
  });
});

test('a prompt names its file as the agent can reach it, and a plan is the same from any folder', async () => {
  const text = '## Cart\n- [ ] Add a coupon field\n';
  const box = sandbox({ files: { 'docs/plan.md': text } });
  box.repo.write({ 'new.md': text });
  const plan = await read(box, 'plan.md', {}, { cwd: path.join(box.repo.dir, 'docs') });
  expect(plan).toMatchObject({
    origin: 'docs/plan.md',
    tasks: [{ source: { file: 'docs/plan.md', heading: 'Cart', line: 2 } }],
  });
  expect(plan.tasks[0].prompt).toMatch(
    /^Add a coupon field\n\nThis task is from docs\/plan\.md, under "Cart"\./,
  );
  expect((await read(box, 'new.md')).tasks[0].prompt).toContain(`from ${box.repo.dir}/new.md,`);
  await expect(read(box, 'docs')).rejects.toThrow('is a folder with no');
  await expect(read(box, 'new.md', { tag: 'a' })).rejects.toThrow('has no tags');
});

test('--dry-run prints the order, and starts and stores nothing', async () => {
  const box = sandbox({ config: 'defaultAgents: idle', files: { 'tasks.md': fixture('spec-kit.md') } });
  const { stdout } = await box.muster(['prompt', '--tasks', 'tasks.md', '--dry-run']);
  expect(stdout).toMatch(/^T004 +T002, T003 +Test the purchase$/m);
  expect(stdout).toContain('Would run 7 tasks. Nothing was started.');
  const { tasks } = await box.json(['prompt', '--tasks', '-', '--in-order', '--dry-run'], {
    input: 'a\nb\n',
  });
  expect(tasks).toMatchObject([
    { prompt: 'a', after: [] },
    { prompt: 'b', after: [tasks[0].id] },
  ]);
  expect(fs.existsSync(box.paths.state)).toBe(false);
});

test('--dry-run refuses what the run would, and makes no branch', async () => {
  const box = sandbox({ config: 'defaultAgents: idle', files: { 'plan.md': '- Add a\n' } });
  const plan = await read(box, 'plan.md');
  const check = (input) => checkSubmission(box.context(), input, plan);
  await expect(check({ base: 'mian' })).rejects.toThrow('"mian" is no branch');
  await expect(check({ land: true })).rejects.toThrow('--land needs a check');
  await expect(check({ land: true, check: 'true', into: 'a..b' })).rejects.toThrow('not a branch name');
  await check({ land: true, check: 'true', into: 'nightly' });
  expect(box.repo.git('branch', '--list', 'nightly')).toBe('');
  expect(await box.muster(['prompt', '--tasks', 'plan.md', '--agents', 'cluade', '--dry-run'])).toMatchObject(
    {
      exitCode: 2,
      stderr: expect.stringContaining('cluade'),
    },
  );
});

test('--dry-run says which tasks an earlier run has', async () => {
  const box = sandbox({ config: 'defaultAgents: idle', files: { 'plan.md': '- [ ] T001 Add a\n' } });
  await submit(box.context(), { agents: 'idle' }, await read(box, 'plan.md'));
  box.repo.write({ 'plan.md': '- [ ] T001 Add b\n- [ ] T002 Add a\n' });
  const { stdout } = await box.muster(['prompt', '--tasks', 'plan.md', '--dry-run']);
  expect(stdout).toMatch(
    /T001 +- +Add b\nT002 +T001 +\[skipped, .* as t1\] Add a\nWould run 1 task, and skip 1/,
  );
});
