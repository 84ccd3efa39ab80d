import { describe, expect, test } from 'vitest';
import { gate, open, written } from '../support/stubs.ts';
import { comesBack, hostScene, KINDS } from './support/scene.ts';

const SILENT = { status: 'unknown', reachable: false, detail: expect.stringContaining("far doesn't answer") };

describe.for(KINDS)('%s', (kind) => {
  test('a host that goes silent shows as such, is not taken for gone, and its agent goes on', async (context) => {
    const scene = await hostScene(context, kind);
    const { box, far, row, run } = scene;
    await scene.start('sarah', 'echo one > a.txt');
    await box.start('lucy');
    await box.json(['send', 'sarah', 'sleep 3; echo two > b.txt']);

    far.wire.freeze();
    expect(await box.json(['ls'])).toMatchObject([
      { name: 'sarah', ...SILENT },
      { name: 'lucy', added: 0 },
    ]);
    expect(await box.json(['prune'])).toMatchObject({ agents: [{ removed: false }, { removed: false }] });
    expect((await box.muster(['doctor', '--fix'])).stdout).toMatch(/problem +far: /);
    expect(await row('sarah')).toMatchObject(SILENT);

    far.wire.mend();
    await comesBack(scene);
    expect(await run('sarah', 'cat a.txt b.txt')).toBe('one\ntwo');
  });

  test('each command that needs a silent host says so, and changes nothing', async (context) => {
    const { box, far } = await hostScene(context, kind);
    const commands = [
      ['kill'],
      ['send', 'hello'],
      ['resume'],
      ['stop'],
      ['checkpoint', 'x'],
      ['diff'],
      ['approve'],
    ];
    const agents = await box.json([
      'prompt',
      '--host=far',
      `--agents=worker:${commands.length}`,
      'touch a.txt',
    ]);
    await box.json(['wait']);
    far.wire.cut();
    const results = await Promise.all(
      commands.map((command, n) => box.muster(command.toSpliced(1, 0, agents[n].name))),
    );
    expect(results).toMatchObject(
      commands.map(() => ({ exitCode: 5, stderr: expect.stringContaining("far doesn't answer") })),
    );
    expect(await box.muster(['checkpoint', '--all'])).toMatchObject({ exitCode: 5 });
    far.wire.mend();
    await expect.poll(() => box.json(['ls'])).toMatchObject(agents.map(() => ({ status: 'ready' })));
  });

  test('a cut during the check or the commit of a checkpoint lands nothing and loses nothing', async (context) => {
    const scene = await hostScene(context, kind);
    const { box, repo, far, run } = scene;
    await scene.start('sarah', 'echo one > a.txt');
    const before = repo.git('rev-parse', 'main');

    const checking = box.muster([
      'checkpoint',
      'sarah',
      'x',
      '--check',
      'touch "$MUSTER_CHECKOUT/on"; sleep 600',
    ]);
    await expect.poll(() => run('sarah', 'ls "$MUSTER_CHECKOUT"')).toMatch(/\bon\b/);
    far.wire.cut();
    expect(await checking).toMatchObject({ exitCode: 5 });
    far.wire.mend();
    await comesBack(scene);

    repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\ntouch "$SANDBOX/hooked"\n${gate('hook')}\n` });
    repo.git('-c', 'alias.x=!chmod +x .git/hooks/pre-commit', 'x');
    const committing = box.muster(['checkpoint', 'sarah', 'x']);
    await written(`${box.root}/hooked`);
    far.wire.cut();
    open(box, 'hook');
    expect(await committing).toMatchObject({ exitCode: 5 });
    expect([repo.git('rev-parse', 'main'), repo.git('status', '--short')]).toEqual([before, '']);

    far.wire.mend();
    await comesBack(scene);
    await box.json(['checkpoint', 'sarah', 'feat: a']);
    expect([repo.git('log', '--format=%s'), repo.read('a.txt')]).toEqual(['feat: a\nfirst', 'one\n']);
  });

  test('kill --force forgets an agent on a silent host, doctor finds it, and undo takes it back', async (context) => {
    const scene = await hostScene(context, kind);
    const { box, far, run } = scene;
    await scene.start('sarah', 'true');
    await box.json(['send', 'sarah', 'echo unseen > a.txt; sleep 600']);
    far.wire.cut();
    expect(await box.muster(['kill', 'sarah', '--force'])).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('sarah is left on far'),
    });
    far.wire.mend();
    expect((await box.muster(['doctor', '--fix'])).stdout).toMatch(/far: .* may hold work/);
    expect(far.remains()).toHaveLength(1);
    await box.json(['undo']);
    expect(await run('sarah', 'cat a.txt')).toBe('unseen');
  });
});
