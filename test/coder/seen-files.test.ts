import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { call, coderScene, shell, write } from '../support/coder.ts';

const DONE = { text: 'done' };
const READ_AGAIN = expect.stringContaining('read it again');
const yes = async () => 'once';
const read = (file, more = {}) => call('read_file', { path: file, ...more });
const edit = (file, from, to, more = {}) =>
  call('edit_file', { path: file, old_text: from, new_text: to, ...more });
const steps = (...calls) => [...calls.map((each) => ({ calls: [each].flat() })), DONE];
const lastResults = (coder, count) =>
  coder.messages
    .filter(({ role }) => role === 'tool')
    .slice(-count)
    .map(({ text, isError }) => (isError ? text : 'ok'));

test('an edit saved since the agent read a file is not overwritten, however it read it, also after a resume', async () => {
  const names = ['read', 'mentioned', 'printed', 'written', 'by-child'];
  const { repo, open } = await coderScene(
    [
      ...steps([read('read'), shell('cat printed'), write('written', 'theirs\n'), read('by-child')]),
      { calls: [call('spawn_agent', { task: 'rewrite by-child' })] },
      ...steps(write('by-child', 'stale\n')),
      ...steps(names.map((name) => write(name, 'stale\n'))),
      ...steps(read('read'), write('read', 'mine\nand theirs\n')),
    ],
    { files: Object.fromEntries(names.map((name) => [name, 'old\n'])) },
  );
  const first = await open({ autonomy: 'full' });
  await first.prompt('look at @mentioned', yes);
  await first.close();
  repo.write(Object.fromEntries(names.map((name) => [name, 'mine\n'])));

  const coder = await open({ resume: first.id });
  await coder.prompt('write them', yes);
  expect(names.map(repo.read)).toEqual(names.map(() => 'mine\n'));
  expect(lastResults(coder, names.length)).toEqual(names.map(() => READ_AGAIN));
  await coder.prompt('again', yes);
  expect(repo.read('read')).toBe('mine\nand theirs\n');
});

test('an exact edit, a partial read or a read in the same step does not make the rest of a file known', async () => {
  const stale = write('a', 'stale\n');
  const { repo, open } = await coderScene(
    [
      ...steps(read('a')),
      ...steps(
        edit('a', 'one', 'ONE'),
        stale,
        edit('a', 'two', 'TWO', { replace_all: true }),
        read('a', { limit: 1 }),
        stale,
        [read('a', { offset: 2 }), stale],
      ),
      ...steps(edit('a', 'two', 'TWO', { replace_all: true })),
    ],
    { files: { a: 'one\ntwo\n' } },
  );
  const coder = await open({ autonomy: 'full' });
  await coder.prompt('look', yes);
  repo.write({ a: 'one\ntwo\nmy two\n' });
  await coder.prompt('change', yes);
  expect(lastResults(coder, 7)).toEqual(['ok', READ_AGAIN, READ_AGAIN, 'ok', READ_AGAIN, 'ok', READ_AGAIN]);
  expect(repo.read('a')).toBe('ONE\ntwo\nmy two\n');
  await coder.prompt('now that both parts are read', yes);
  expect(repo.read('a')).toBe('ONE\nTWO\nmy TWO\n');
});

test('an edit saved while the write waits for approval is kept, and the same write is refused again', async () => {
  const { repo, open } = await coderScene(steps(read('a'), write('a', 'stale'), write('a', 'stale')), {
    files: { a: 'old' },
  });
  const coder = await open();
  await coder.prompt('go', async () => {
    repo.write({ a: 'mine' });
    return 'once';
  });
  expect([repo.read('a'), ...lastResults(coder, 2)]).toEqual(['mine', READ_AGAIN, READ_AGAIN]);
});

test('ordinary writing needs no second read', async () => {
  const calls = [
    [write('new', '1'), write('new', '2'), edit('new', '2', '3'), write('new', '4')],
    write('unread', 'x'),
    [read('touched'), read('empty')],
    shell('touch touched empty && rm new'),
    [write('touched', 'x'), write('empty', 'x'), write('new', '5')],
  ];
  const { open } = await coderScene(steps(...calls), { files: { unread: 'old', touched: 'old', empty: '' } });
  const coder = await open({ autonomy: 'full' });
  await coder.prompt('go', yes);
  expect(lastResults(coder, 99)).toEqual(calls.flat().map(() => 'ok'));
});

test('a stored conversation still knows which version of a file it read', async () => {
  const { box, repo, open } = await coderScene(steps([write('same', 'x'), write('edited', 'x')]), {
    files: { same: 'old\n', edited: 'mine\n' },
  });
  const stored = fs
    .readFileSync(path.join(import.meta.dirname, '../fixtures/conversation-v1-seen.jsonl'), 'utf8')
    .replaceAll('/home/user/shop', repo.dir);
  box.at(box.paths.project(repo.dir)).write({ 'conversations/c1.jsonl': stored });
  await (await open({ resume: 'c1', autonomy: 'edits' })).prompt('go', yes);
  expect(['same', 'edited'].map(repo.read)).toEqual(['x', 'mine\n']);
});
