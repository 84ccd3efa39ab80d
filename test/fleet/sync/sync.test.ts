import { expect, test } from 'vitest';
import { syncAgents } from '../../../src/fleet/sync/sync.ts';
import { listHistory } from '../../../src/fleet/undo/list-history.ts';
import { forgetReflogs } from '../../support/lineage.ts';
import { lines, stateOf, syncScene } from '../../support/sync.ts';

test('a sync rebases and keeps every kind of uncommitted work, and an undo puts all back', async () => {
  const { box, repo, start, sync, undo, row } = syncScene();
  const sarah = await start('sarah');
  sarah.work();
  sarah.write({ 'shared.txt': lines({ 1: 'staged' }) });
  sarah.git('add', 'shared.txt');
  sarah.write({ 'shared.txt': lines({ 1: 'staged', 8: 'unstaged' }), 'gone.txt': null, 'new.txt': 'n\n' });
  sarah.write({ '.env': 'key\n', 'planned.txt': 'p\n', 'same.txt': 'both\n' });
  sarah.git('add', '--intent-to-add', 'planned.txt');
  const tip = repo.commit({ 'shared.txt': lines({ 20: 'main' }), 'same.txt': 'both\n' });
  const before = stateOf(sarah);
  expect(await row('sarah')).toMatchObject({ behind: 1, added: 6, landed: false, unfinished: null });

  expect(await sync('sarah')).toMatchObject({ outcome: 'synced', method: 'rebase', gained: 1, dropped: 0 });
  expect(sarah.git('rev-parse', 'HEAD^')).toBe(tip);
  expect(sarah.git('status', '-s', '--ignored').split('\n')).toEqual([
    ' D gone.txt',
    ' A planned.txt',
    'MM shared.txt',
    '?? new.txt',
    '!! .env',
  ]);
  expect(`${sarah.git('show', ':shared.txt')}\n`).toBe(lines({ 1: 'staged', 20: 'main' }));
  expect(sarah.read('shared.txt')).toBe(lines({ 1: 'staged', 8: 'unstaged', 20: 'main' }));
  expect(await row('sarah')).toMatchObject({ behind: 0, added: 5 });
  expect(await sync('sarah')).toMatchObject({ outcome: 'current' });
  expect(await listHistory(box.context())).toMatchObject([{ action: 'sync', undoable: true }, {}]);

  forgetReflogs(repo);
  expect(await undo()).toMatchObject({ action: 'sync', unsynced: [{ name: 'sarah' }], problems: [] });
  expect([stateOf(sarah), sarah.read('same.txt')]).toEqual([before, 'both\n']);
});

test('a conflict changes nothing, whether it is in a commit, an edit or an ignored file', async () => {
  const { box, repo, start } = syncScene();
  const agents = [await start('committed'), await start('edited'), await start('ignored')];
  agents[0].commit({ 'shared.txt': lines({ 1: 'mine' }) });
  agents[1].write({ 'shared.txt': lines({ 1: 'mine' }) });
  agents[2].write({ 'data/rows.csv': 'mine\n' });
  repo.commit({ 'shared.txt': lines({ 1: 'main' }), '.gitignore': '', 'data/rows.csv': 'main\n' });
  const before = agents.map(stateOf);
  const results = await syncAgents(box.context(), {});
  expect(results.map(({ problem }) => [problem.kind, ...problem.files])).toEqual([
    ['conflict', 'shared.txt'],
    ['conflict', 'shared.txt'],
    ['conflict', 'data/rows.csv'],
  ]);
  expect([agents.map(stateOf), agents[2].read('data/rows.csv')]).toEqual([before, 'mine\n']);
  expect((await listHistory(box.context())).filter(({ action }) => action === 'sync')).toEqual([]);
});

test("main's files are not the agent's diff during a merge or a rebase", async () => {
  const { repo, start, row } = syncScene();
  const sarah = await start('sarah');
  repo.commit({ 'main.txt': lines() });
  sarah.git('merge', '--no-ff', '--no-commit', 'main');
  expect(await row('sarah')).toMatchObject({ added: 0, unfinished: 'merge', behind: 1, landed: false });
  sarah.git('merge', '--abort');

  sarah.commit({ 'two.txt': '1\n2\n' });
  sarah.git('merge', '--no-commit', 'main');
  expect(await row('sarah')).toMatchObject({ added: 2, removed: 0, unfinished: 'merge' });
  sarah.git('merge', '--abort');
  expect(() => sarah.git('rebase', '--exec=false', 'main')).toThrow();
  expect(await row('sarah')).toMatchObject({ added: 2, removed: 0, unfinished: 'rebase' });
});
