import { expect, test } from 'vitest';
import { hostScene } from './support/scene.ts';

test('ssh: a sync keeps uncommitted work and is undone, and an open merge is not counted', async (context) => {
  const { box, repo, row, run, start } = await hostScene(context, 'ssh');
  await start('sarah', 'echo a > a.txt; git add .; git commit -qm a; echo b > b.txt');
  repo.commit({ 'main.txt': '1\n2\n3\n' });
  expect(await row('sarah')).toMatchObject({ behind: 1, added: 2 });
  expect(await box.json(['sync'])).toMatchObject([{ outcome: 'synced', method: 'rebase' }]);
  expect(await run('sarah', 'git status -s; ls main.txt; echo c > c.txt')).toBe('?? b.txt\nmain.txt');
  expect(await row('sarah')).toMatchObject({ behind: 0, added: 3 });

  await box.json(['undo']);
  expect(await run('sarah', 'ls *.txt | cat; git merge -q --no-commit main 2>/dev/null')).toBe(
    'a.txt\nb.txt\nc.txt',
  );
  expect(await box.json(['diff', 'sarah', '--stat'])).toMatchObject({ files: [{}, {}, {}] });
  expect(await row('sarah')).toMatchObject({ unfinished: 'merge', added: 3 });
  expect(await box.json(['sync', '--resolve'])).toMatchObject([{ method: 'merge', gained: 1 }]);
  expect(await box.json(['checkpoint', 'sarah'])).toMatchObject({ files: ['a.txt', 'b.txt', 'c.txt'] });
  expect(await row('sarah')).toMatchObject({ landed: true });
});
