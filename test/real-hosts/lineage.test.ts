/** Only this machine knows what has become of the target, and only the host has the agent's reflog and stash. */
import { expect, test } from 'vitest';
import { hostScene } from './support/scene.ts';

test('ssh: removed commits stay out, work that was reset away lands again, and a stash is named', async (context) => {
  const { box, repo, run, start } = await hostScene(context, 'ssh');
  repo.commit({ 'settings.txt': 'port\n', 'token.txt': 'hunter2\n' });
  await start('sarah', 'echo a > a.txt; git add .; git commit -qm a');
  repo.git('rm', 'token.txt');
  repo.git('commit', '--amend', '--no-edit');
  expect(await box.json(['checkpoint', 'sarah'])).toMatchObject({ files: ['a.txt'] });

  repo.git('reset', '--hard', 'HEAD~');
  expect(await box.json(['ls'])).toMatchObject([{ added: 1 }]);
  expect(await box.json(['checkpoint', 'sarah'])).toMatchObject({ files: ['a.txt'] });
  expect(repo.git('log', '--patch')).not.toContain('hunter2');

  await run('sarah', 'echo b > a.txt; git stash -q');
  expect(await box.muster(['checkpoint', 'sarah'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('stash@{0} (a.txt)'),
  });
});
