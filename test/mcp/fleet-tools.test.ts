import { expect, test } from 'vitest';
import { FLEET_TOOLS } from '../../src/mcp/fleet-tools.ts';
import { attempt, FIXED, HALF_FIXED, shipping, shop } from '../support/attempts.ts';
import { backlogSandbox } from '../support/backlog.ts';
import { sandbox } from '../support/sandbox.ts';

test('a model is offered these inputs of the operations, and no others', () => {
  const offered = FLEET_TOOLS.map(({ name, schema }) => [name, Object.keys(schema.shape).sort().join(' ')]);
  expect(Object.fromEntries(offered)).toEqual({
    fleet_start:
      'agents base branch config dirty host max_running model name permission_policy prompt sandbox tasks work_dir',
    fleet_list: 'all offset work_dir',
    fleet_wait: 'any names timeout_seconds until work_dir',
    fleet_send: 'message name permission_policy raw work_dir',
    fleet_kill: 'force names permission_policy work_dir',
    fleet_diff: 'name offset other stat work_dir',
    fleet_compare: 'batch cache check into names permission_policy work_dir',
    fleet_conflicts: 'into work_dir',
    fleet_sync: 'names resolve timeout_seconds work_dir',
    fleet_tasks: 'offset work_dir',
    fleet_tasks_retry: 'fresh names now permission_policy work_dir',
    fleet_tasks_cancel: 'names work_dir',
    fleet_checkpoint:
      'cache check dry_run into kill message name permission_policy resolve retry squash timeout_seconds work_dir',
  });
});

test('the policy "reject" refuses a privileged input unless it has its default value', async () => {
  const box = sandbox();
  const call = (name, input) =>
    FLEET_TOOLS.find((tool) => tool.name === name).run(
      { ...box.context(), policy: 'reject' },
      { work_dir: box.repo.dir, ...input },
    );
  await expect(call('fleet_compare', { check: false })).rejects.toThrow('check replaces the checks');
  await expect(call('fleet_kill', { names: ['all'], force: true })).rejects.toThrow('force discards work');
  expect((await call('fleet_kill', { names: ['all'], force: false })).fields).toEqual({ agents: [] });
});

test('fleet_compare tells a model not to land on an undecided verdict, and what would settle it', async () => {
  const box = shop();
  await attempt(box, [{ 'shop.sh': shipping(FIXED) }, { 'shop.sh': shipping(HALF_FIXED) }]);
  const { exact, fields } = await FLEET_TOOLS.find(({ name }) => name === 'fleet_compare').run(
    { ...box.context(), policy: 'reject' },
    { work_dir: box.repo.dir, batch: 'b1' },
  );
  expect(exact).toEqual({
    verdict: 'undecided',
    summary: expect.stringContaining('a is first, but no test shows'),
    advice: expect.stringMatching(/^Land none .* ask a and a-2 with fleet_send for a test/),
  });
  expect(fields.attempts[1].evidence).toEqual(['no test shows that it does more than main']);
});

test('a model lists, cancels and retries tasks, but may not skip their order', async () => {
  const { box, run } = backlogSandbox();
  await run({ a: 'exec sleep 600', b: { after: ['a'] } }, { land: false });
  const call = (name, input) =>
    FLEET_TOOLS.find((tool) => tool.name === name).run(
      { ...box.context(), policy: 'reject' },
      { work_dir: box.repo.dir, ...input },
    );
  expect((await call('fleet_tasks', { offset: 1 })).fields).toMatchObject({
    total: 2,
    tasks: [{ id: 't2', state: 'blocked', after: ['t1'] }],
  });
  const change = async (name) => (await call(name, { names: ['t2'] })).fields.changes[0].task.state;
  expect(await change('fleet_tasks_cancel')).toBe('cancelled');
  expect(await change('fleet_tasks_retry')).toBe('blocked');
  await expect(call('fleet_tasks_retry', { names: ['t2'], now: true })).rejects.toThrow('now overrides');
});
