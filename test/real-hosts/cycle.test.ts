import { describe, expect, test } from 'vitest';
import { shell } from '../support/coder.ts';
import { startModel } from '../support/model-server.ts';
import { writeFiles } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';
import { NO_TRACES, traces } from '../support/stubs.ts';
import { hostScene, KINDS } from './support/scene.ts';

describe.for(KINDS)('%s', (kind) => {
  test('an agent is started, watched, steered, landed, killed and brought back', async (context) => {
    const config = 'devCommand: node server.js\ncheck: test -f a.txt && test -n "$ON_HOST"\n';
    const scene = await hostScene(context, kind, { config, host: { env: { ON_HOST: 'yes' } } });
    const { box, repo, far, row, run } = scene;
    await box.start('lucy');
    const sarah = await scene.start('sarah', 'echo one > a.txt');
    expect(sarah).toMatchObject({ host: 'far', reachable: true, status: 'ready', added: 1, removed: 0 });
    expect(await row('lucy')).toMatchObject({ host: null, reachable: true });
    expect((await box.muster(['ls'])).stdout).toMatch(
      /^AGENT +MODEL +HOST +STATUS.*\nsarah +worker +far +ready/s,
    );
    await box.json(['kill', 'lucy']);

    const page = async () => (await fetch(`http://127.0.0.1:${sarah.port}`)).text();
    // The server has a port from the host's range, which scene.ts puts at 28000 and up.
    await expect.poll(page).toMatch(/^sarah on 28\d{3}$/);
    expect(await row('sarah')).toMatchObject({ dev: 'up' });

    await box.json(['send', 'sarah', 'echo "two $((1 + 1))" | tee b.txt']);
    await box.json(['wait', 'sarah']);
    expect((await box.muster(['logs', 'sarah'])).stdout).toContain('two 2');
    expect((await box.muster(['diff', 'sarah'])).stdout).toMatch(/\+one\n.*\+two 2/s);
    await expect.poll(() => scene.fetched(sarah, 'b.txt')).toBe('two 2');

    const pane = inTerminal(box, ['attach', 'sarah'], { prefix: 'env -u TMUX' });
    await pane.shows(/two 2/);
    pane.press('echo typed > c.txt; echo "three $((1 + 2))"', 'Enter');
    await pane.shows(/three 3/);
    pane.press('C-b', 'd');
    expect(await pane.ended()).toEqual({ exitCode: 0, modesRestored: true });

    repo.commit({ 'mine.txt': 'mine\n' });
    expect(await box.json(['checkpoint', 'sarah', 'feat: files'])).toMatchObject({
      checks: [{ passed: true }],
    });
    expect(repo.git('log', '--format=%s %an')).toBe('feat: files Test\nchange Test\nfirst Test');
    expect(['a.txt', 'b.txt', 'c.txt'].map(repo.read)).toEqual(['one\n', 'two 2\n', 'typed\n']);
    expect(await row('sarah')).toMatchObject({ added: 0 });

    await run('sarah', 'echo staged > d.txt; git add d.txt; echo more >> d.txt; echo new > e.txt');
    expect(await box.json(['kill', 'sarah'])).toMatchObject([{ killed: true, snapshot: expect.any(String) }]);
    expect([far.remains(), traces(box)]).toEqual([[], NO_TRACES]);
    await expect.poll(() => page().catch(() => 'closed')).toBe('closed');

    await box.json(['undo']);
    expect(await row('sarah')).toMatchObject({
      host: 'far',
      status: 'stopped',
      outcome: 'finished',
      added: 3,
    });
    expect(await box.json(['resume', 'sarah'])).toMatchObject([{ resumed: true, prompted: false }]);
    expect(await run('sarah', 'git status --short | cat')).toBe('AM d.txt\n?? e.txt');
    await box.json(['stop', 'sarah']);
    expect(await row('sarah')).toMatchObject({ status: 'stopped', added: 3 });
    await box.json(['checkpoint', 'sarah', 'feat: more']);
    expect(repo.read('d.txt')).toBe('staged\nmore\n');
    expect(await box.json(['prune'])).toMatchObject({ agents: [{ name: 'sarah', removed: true }] });
    expect(far.remains()).toEqual([]);
    expect(repo.git('for-each-ref', 'refs/muster/hosts')).toBe('');
    expect((await box.muster(['doctor'])).stdout).toMatch(/ok +far: answers/);
  });

  test('a batch is compared where it runs, and the winner is picked', async (context) => {
    const config = 'check: cat answer; grep -q right answer\n';
    const { box, repo, far, row } = await hostScene(context, kind, { config });
    const task = 'case $MUSTER_AGENT in try) echo wrong ;; *) echo right ;; esac > answer';
    await box.json(['prompt', '--host=far', '--agents=worker:2', '--name=try', task]);
    await box.json(['wait']);
    (await box.start('lucy')).write({ answer: 'mine\n' });
    expect((await box.muster(['conflicts'])).stdout).toMatch(/try .*lucy.*answer/);
    expect(await row('try')).toMatchObject({ conflicts: ['lucy'] });
    await box.json(['kill', 'lucy']);
    expect(await box.json(['compare'])).toMatchObject([
      { name: 'try-2', rank: 1, passed: true },
      { name: 'try', rank: 2, passed: false },
    ]);
    expect((await box.muster(['compare', '--logs', 'try'])).stdout).toContain('wrong');

    await box.json(['pick', '--message=feat: answer']);
    expect([repo.read('answer'), far.remains().length]).toEqual(['right\n', 1]);
    expect(await box.json(['ls'])).toMatchObject([{ name: 'try-2', added: 0 }]);
    await box.json(['undo']);
    expect(repo.has('answer')).toBe(false);
    expect((await box.muster(['diff', 'try'])).stdout).toContain('+wrong');
    expect((await box.muster(['diff', 'try-2'])).stdout).toContain('+right');
  });

  test('a conflict is resolved by the agent on its host', async (context) => {
    const { box, repo, start, run } = await hostScene(context, kind);
    const fix = `echo 'while read -r line; do echo working; echo both > README.md; echo "ready>"; done' > /tmp/$$.sh`;
    await start('sarah', `echo theirs > README.md; ${fix}; echo 'ready>'; sh /tmp/$$.sh`);
    repo.commit({ 'README.md': 'mine\n' });
    expect(await box.muster(['checkpoint', 'sarah', 'x'])).toMatchObject({ exitCode: 3 });
    await box.json(['checkpoint', 'sarah', 'x', '--resolve']);
    expect([repo.read('README.md'), await run('sarah', 'git status --short')]).toEqual(['both\n', '']);
  });

  test('the built-in agent is approved by hand and by rule, with only the keys that are named', async (context) => {
    const model = await startModel([
      { calls: [shell('touch by-hand')] },
      { calls: [shell('touch by-rule')] },
    ]);
    const { box, row, run } = await hostScene(context, kind, {
      env: { ...model.env, LOCAL_SECRET: 'stays-here' },
      host: { passEnv: ['OPENAI_API_KEY'], env: { OPENAI_BASE_URL: model.env.OPENAI_BASE_URL } },
      user: { model: 'openai/chosen', budget: { steps: 2 }, approvals: { allow: ['touch by-rule'] } },
    });
    writeFiles(box.repo.dir, { '.env': 'TOKEN=1', '.gitignore': '.env', '.worktreeinclude': '.env' });
    expect(
      await box.muster(['prompt', '--host=far', '--agents=builtin', '--name=sarah', 'go']),
    ).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('not sent to far: .env'),
    });
    expect(await box.json(['wait', '--until=waiting'])).toMatchObject([
      { request: { action: { command: 'touch by-hand' } } },
    ]);
    expect(await box.muster(['send', 'sarah', 'y'])).toMatchObject({ exitCode: 1 });
    await box.json(['approve', 'sarah']);
    await expect.poll(async () => (await row('sarah')).request?.action.command).toBe('touch by-rule');
    await box.muster(['auto', '--once']);
    await box.json(['wait']);
    expect(await run('sarah', 'ls -A | grep -e by- -e env')).toBe('by-hand\nby-rule');
    expect(await run('sarah', 'env')).not.toContain('stays-here');
    expect(await row('sarah')).toMatchObject({ usage: { inputTokens: expect.any(Number) } });
    // The budget ended the turn.
    expect(model.requests.map(({ body }) => body.model)).toEqual(['chosen', 'chosen']);
  });

  test('a prompt arrives byte for byte, and a missing program leaves nothing', async (context) => {
    const { box, far, run } = await hostScene(context, kind, {
      config: `  keeper: {command: [sh, -c, 'cp "$1" prompt.txt', sh, "{promptFile}"]}\n`,
    });
    const prompt = `it's "$(touch pwned)" \`id\` \\ % ! 日本語\n${'long '.repeat(100_000)}\n`;
    await box.json(['prompt', '--host=far', '--agents=keeper', '--name=sarah', '--file=-'], {
      input: prompt,
    });
    await box.json(['wait']);
    expect(await run('sarah', 'git status --short | cat')).toBe('?? prompt.txt');
    await box.json(['checkpoint', 'sarah', 'x', '--kill']);
    expect(box.repo.read('prompt.txt')).toBe(prompt);

    // The test's SSH host is this machine, so the name must be one that only the sandbox's PATH has.
    box.program('only-here', 'sleep 60');
    const refused = await box.muster(['prompt', '--host=far', '--agents=only-here', 'task']);
    expect(refused).toMatchObject({ failed: true, stderr: expect.stringMatching(/On far: .*only-here/) });
    expect([far.remains(), traces(box)]).toEqual([[], NO_TRACES]);
  });
});
