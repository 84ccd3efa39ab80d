import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/base/processes.ts';
import { MAX_RESULT } from '../../src/mcp/bound.ts';
import { connect } from '../support/mcp-client.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { installTaker, TAKER_CONFIG } from '../support/turn-taker.ts';

test('a client leads a fleet from start to kill', async () => {
  const box = sandbox({ config: `${TAKER_CONFIG}check: echo noise; test -e good\n` });
  installTaker(box);
  const { client, call, ok, refused } = await connect(box);
  const { tools } = await client.listTools();
  expect(tools).toHaveLength(19);
  for (const { inputSchema } of tools) expect(inputSchema.required).toContain('work_dir');

  const progress = [];
  const onprogress = ({ message }) => progress.push(message);
  const input = { agents: 'taker:2', name: 'ann', prompt: 'write first' };
  const { agents } = await ok('fleet_start', input, { onprogress });
  expect(progress).toContain('Starting 2 agents');
  await ok('fleet_wait', { names: ['ann-2'] });
  expect(await ok('fleet_send', { name: 'ann-2', message: 'write good' })).toMatchObject({ delivered: true });
  expect((await ok('fleet_wait')).agents.map(({ status }) => status)).toEqual(['ready', 'ready']);
  expect(await ok('fleet_list', { offset: 1 })).toMatchObject({
    total: 2,
    agents: [{ name: 'ann-2', added: 2 }],
  });
  expect(await ok('fleet_compare', { batch: 'b1' })).toMatchObject({
    verdict: 'proven',
    summary: 'ann-2 is first: it passes check, which main fails.',
    advice: null,
    attempts: [
      { name: 'ann-2', outcome: 'passed' },
      { name: 'ann', outcome: 'failed' },
    ],
  });

  const failed = await call('fleet_checkpoint', { name: 'ann' });
  expect(failed).toMatchObject({
    isError: true,
    structuredContent: { errors: [{ kind: 'check', output: 'noise' }] },
  });
  expect(failed.content[0].text).toContain('hint: let ann fix it');
  expect(await refused('fleet_checkpoint', { name: 'ann-2', dryRun: true })).toContain('dryRun');
  expect(await ok('fleet_checkpoint', { name: 'ann-2', dry_run: true })).toMatchObject({
    outcome: 'dry-run',
  });
  expect(box.repo.has('good')).toBe(false);
  await ok('fleet_checkpoint', { name: 'ann-2', message: '- Do it' });
  expect([box.repo.read('good'), box.repo.git('log', '-1', '--format=%s')]).toEqual(['good\n', '- Do it']);

  const big = 'a line of a large file\n'.repeat(2000);
  writeFiles(agents[0].worktree, { good: big });
  expect((await ok('fleet_conflicts')).conflicts).toContainEqual(
    expect.objectContaining({ files: ['good'] }),
  );
  const parts = [await ok('fleet_diff', { name: 'ann' })];
  while (parts.at(-1).next_offset)
    parts.push(await ok('fleet_diff', { name: 'ann', offset: parts.at(-1).next_offset }));
  expect(JSON.stringify(parts[0]).length).toBeLessThan(MAX_RESULT);
  expect(parts[0].warnings).toEqual([expect.stringContaining('Go on with offset')]);
  expect(parts.map(({ patch }) => patch).join('')).toContain(big.replaceAll('a line', '+a line'));

  const late = await call('fleet_wait', { until: ['exited'], timeout_seconds: 0 });
  expect(late.structuredContent).toMatchObject({
    agents: [{ reached: false }, {}],
    errors: [{ kind: 'timeout' }],
  });
  expect((await ok('fleet_kill', { names: ['all'] })).agents[0].snapshot).toMatch(/^refs\/muster\//);
  expect(box.sessions()).toEqual([]);
});

test('by default no input chooses what is run', async () => {
  const box = sandbox({ config: 'agents:\n  echoer: {}\nDevCommand:\n' });
  const marker = path.join(box.root, 'marker');
  const touch = `touch ${marker}`;
  const claude = box.program('claude', touch);
  await box.start('own');
  const { ok, refused } = await connect(box);
  const programs = ['idle', 'claude --flag', claude, './claude', 'claude,sh', 'claude:1,sh:2', 'constructor'];
  const starts = [
    ...programs.map((agents) => ({ agents })),
    ...['--flag', ' -x', 'a b', 'a;b'].map((model) => ({ agents: 'claude', model })),
    { config: 'muster.yaml' },
    { base: '--flag' },
    { branch: '-b' },
    { prompt: `!${touch}` },
    { prompt: '--flag', agents: 'echoer' },
    { prompt: undefined, tasks: [{ prompt: 'a' }, { prompt: 'b', agents: 'sh' }] },
    { prompt: undefined, tasks: [{ prompt: 'a', model: '-x' }] },
    { prompt: undefined, tasks: [{ prompt: 'a' }], agents: 'sh' },
  ];
  await ok('fleet_start', { prompt: 'a task', agents: 'echoer', name: 'ann' });
  const calls = [
    ...starts.map((input) => ['fleet_start', { prompt: 'a task', ...input }]),
    ['fleet_compare', { check: touch }],
    ['fleet_checkpoint', { name: 'ann', check: touch }],
    ['fleet_checkpoint', { name: 'ann', check: false }],
    ['fleet_conflicts', { into: '--flag' }],
    ['fleet_send', { name: 'ann', message: 'hello', raw: true }],
    ['fleet_send', { name: 'ann', message: ` !${touch}` }],
    ['fleet_send', { name: 'own', message: touch }],
    ['fleet_kill', { names: ['ann'], force: true }],
  ];
  for (const [name, input] of calls)
    expect(await refused(name, input)).toMatch(
      /^error: The permission policy refuses.*\nhint: .*permission_policy/,
    );
  expect([fs.existsSync(marker), box.sessions().length]).toEqual([false, 2]);

  for (const work_dir of ['shop', path.join(box.root, 'absent'), claude])
    expect(await refused('fleet_list', { work_dir })).toContain('hint: give the absolute path');
  expect(await refused('fleet_list', { work_dir: box.home })).toContain('not in a git repository');

  const allowed = await ok('fleet_start', {
    prompt: 'a task',
    agents: 'claude --flag',
    permission_policy: 'allow',
  });
  expect(allowed.warnings).toEqual([expect.stringContaining('read DevCommand as devCommand')]);
  await expect.poll(() => fs.existsSync(marker)).toBe(true);
});

test("the flag allows a check, a call's own policy comes first, and cancelling ends the check", async () => {
  const box = sandbox();
  (await box.start('ann')).write({ file: 'work\n' });
  const { call, ok, refused } = await connect(box, ['--permission-policy', 'allow']);
  const check = 'echo $$ > "$SANDBOX/pid.new"; mv "$SANDBOX/pid.new" "$SANDBOX/pid"; exec sleep 600';
  expect(await refused('fleet_compare', { check, permission_policy: 'reject' })).toContain('policy refuses');

  const controller = new AbortController();
  const landing = call('fleet_checkpoint', { name: 'ann', check }, { signal: controller.signal });
  const root = box.at(box.root);
  await expect.poll(() => root.has('pid')).toBe(true);
  controller.abort();
  await expect(landing).rejects.toThrow();
  await expect.poll(() => isAlive(Number(root.read('pid')))).toBe(false);
  expect(box.repo.has('file')).toBe(false);
  expect(await ok('fleet_checkpoint', { name: 'ann', check: 'true' })).toMatchObject({ outcome: 'landed' });
});
