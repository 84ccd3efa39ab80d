/** What is left out or refused here is left out or refused for an agent on a host. */
import { expect, test } from 'vitest';
import { hostScene } from './support/scene.ts';

test("ssh secrets, markers and setup's output stay on the host until --include", async (context) => {
  const { box, repo, start, run } = await hostScene(context, 'ssh', {
    config: 'setup: echo lock > lock.json\n',
  });
  const task = 'echo work > a.txt; git add -A; git commit -qm work; echo KEY=1 > .env';
  expect(await start('sarah', task)).toMatchObject({ added: 1 });
  expect(await box.muster(['checkpoint', 'sarah', 'x'])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/\.env \(a file for secrets\).*setup wrote it: lock\.json/s),
  });
  expect(repo.git('log', '-1', '--format=%s', '--name-only')).toBe('work\n\na.txt');

  await run('sarah', "echo '<<<<<<< HEAD' >> a.txt");
  expect((await box.muster(['checkpoint', 'sarah', 'x'])).exitCode).toBe(3);
  const landed = await box.json(['checkpoint', 'sarah', 'x', '--include=a.txt', '--include=.env']);
  expect(landed.files).toEqual(['.env', 'a.txt']);
});
