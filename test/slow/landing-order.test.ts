import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkpointAll } from '../../src/fleet/checkpoint/merge-queue.ts';
import { findConflicts, planLandingOrder } from '../../src/fleet/conflicts/conflicts.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { resolveTarget } from '../../src/fleet/work/target-branch.ts';
import { editsCollide, readEditedLines } from '../../src/git/edited-lines.ts';
import { mergeCommits } from '../../src/git/merge.ts';
import { readAgents } from '../../src/state/store.ts';
import { sandbox } from '../support/sandbox.ts';

const LINES = Array.from({ length: 16 }, (_, n) => `line ${n}\n`);

/** The shared file, with the lines that `edits` numbers replaced by its texts. */
const edited = (edits) => LINES.map((line, n) => edits[n] ?? line).join('');

function setUp() {
  const box = sandbox({ files: { 'shared.txt': edited({}) } });
  const task = async (name, files) => (await box.start(name, { agents: 'true' })).write(files);
  return { box, task };
}

test('tasks that share a file cost the same few merges each, however many they are', async () => {
  const { box, task } = setUp();
  const tasks = 6;
  for (let n = 0; n < tasks; n++) await task(`t${n}`, { 'shared.txt': edited({ [n * 2]: `task ${n}\n` }) });
  await waitForAgents(box.context(), {});
  const trace = path.join(box.root, 'trace');
  const results = await checkpointAll(box.context({ env: { ...box.env, GIT_TRACE: trace } }), {});
  expect(results.map(({ outcome }) => outcome)).toEqual(Array(tasks).fill('landed'));
  // The first task needs no merge. A merge of each pair would add 15.
  expect(fs.readFileSync(trace, 'utf8').match(/git merge-tree/g).length).toBeLessThanOrEqual(3 * (tasks - 1));
});

test('the queue has the order that merging every pair would give it', async () => {
  const { box, task } = setUp();
  await task('stale', { 'shared.txt': edited({ 15: 'stale\n' }) });
  await task('wide', { 'shared.txt': edited({ 3: 'wide\n', 9: 'wide\n' }) });
  await task('folder', { 'thing/x': 'x\n' });
  const moved = { 0: 'three\nmore\nlines\nline 0\n', 15: 'mine\n' };
  box.repo.commit({ 'shared.txt': edited(moved) });
  await task('file', { thing: 'x\n' });
  await task('upper', { 'shared.txt': edited({ ...moved, 3: 'upper\n' }) });
  await task('lower', { 'shared.txt': edited({ ...moved, 9: 'lower\n' }) });
  await task('between', { 'shared.txt': edited({ ...moved, 6: 'between\n' }) });

  const ctx = box.context();
  const agents = readAgents(box.paths);
  const { order } = await planLandingOrder(ctx, agents, await resolveTarget(ctx, agents[0], undefined), []);
  expect(order.flat()).toEqual(['between', 'folder', 'file', 'upper', 'lower', 'wide', 'stale']);
  expect((await findConflicts(ctx, {})).order).toEqual(order);
});

test('edits are taken to collide exactly when git finds a conflict', async () => {
  const { box } = setUp();
  const at = { cwd: box.repo.dir, env: box.env };
  const base = box.repo.git('rev-parse', 'HEAD');
  const lineEdit = fc
    .tuple(
      fc.nat(4),
      fc.constantFrom('delete', 'replace', 'insert'),
      fc.constantFrom('@@ -1 +1 @@', 'diff --git x'),
    )
    .map(([n, how, text]) => ({
      [n]: { delete: '', replace: `${text}\n`, insert: `${text}\n${LINES[n]}` }[how],
    }));
  const change = fc.oneof(
    { weight: 6, arbitrary: lineEdit.map((edits) => ({ 'shared.txt': edited(edits) })) },
    fc.constantFrom({ 'shared.txt': null }, { 'shared.txt': '\0' }, { 'né w': 'a' }, { 'né w': 'b' }),
  );
  const commits = fc.sample(change, 14).map((files) => {
    box.repo.git('reset', '--quiet', '--hard', base);
    box.repo.commit(files);
    return box.repo.git('rev-parse', 'HEAD');
  });
  const edits = await Promise.all(commits.map((commit) => readEditedLines(at, base, commit)));
  for (const [m, ours] of commits.entries()) {
    for (const [n, theirs] of commits.slice(0, m + 1).entries()) {
      const { conflicts } = await mergeCommits(at, ours, theirs);
      expect(editsCollide(edits[m], edits[n]), `changes ${m} and ${n}`).toBe(conflicts.length > 0);
    }
  }
});
