import { describe, expect, test } from 'vitest';
import { comesBack, hostScene, SAMPLED_KINDS } from './support/scene.ts';

/** Runs `command` whole to learn its size on the wire, and then with a cut at each of several shares of that. */
async function sweep(scene, prepare, command, verify) {
  const { wire } = scene.far;
  let size = 0;
  const codes = [];
  for (const [round, share] of [Number.POSITIVE_INFINITY, 0.15, 0.4, 0.6, 0.75, 0.9].entries()) {
    await prepare(round);
    const before = wire.carried;
    wire.cutAfter(round === 0 ? share : size * share);
    const { exitCode } = await scene.box.muster(command);
    size ||= wire.carried - before;
    wire.mend();
    codes.push(exitCode);
    await verify(round, exitCode);
  }
  expect([codes[0], codes.includes(5)]).toEqual([0, true]);
}

describe.for(SAMPLED_KINDS)('%s', (kind) => {
  test('wherever a checkpoint is cut, its exit code is true and the work lands once', async (context) => {
    const scene = await hostScene(context, kind);
    const { box, repo, run } = scene;
    await scene.start('sarah', 'true');
    const command = ['checkpoint', 'sarah', 'work'];
    await sweep(
      scene,
      (round) => run('sarah', `echo ${round} >> a.txt`),
      command,
      async (round, exitCode) => {
        const landed = () => Number(repo.git('rev-list', '--count', 'main')) - 1;
        expect(landed()).toBe(exitCode === 0 ? round + 1 : round);
        await comesBack(scene);
        await box.json(command);
        expect([landed(), repo.read('a.txt').split('\n').length]).toEqual([round + 1, round + 2]);
      },
    );
  });

  test('wherever a kill is cut, the work is still on the host or safe here', async (context) => {
    const scene = await hostScene(context, kind);
    const { box, row, run } = scene;
    await scene.start('sarah', 'true');
    await sweep(
      scene,
      (round) => run('sarah', `echo round ${round} > a.txt`),
      ['kill', 'sarah'],
      async (round, exitCode) => {
        expect((await row('sarah')) === undefined).toBe(exitCode === 0);
        if (exitCode === 0) await box.json(['undo']);
        await expect.poll(() => row('sarah')).toMatchObject({ reachable: true });
        await box.json(['resume', 'sarah']);
        expect(await run('sarah', 'cat a.txt')).toBe(`round ${round}`);
      },
    );
  });
});
