import fs from 'node:fs';
import path from 'node:path';
import { Chalk } from 'chalk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkpoint } from '../../src/fleet/checkpoint/checkpoint.ts';
import { compare } from '../../src/fleet/compare/compare.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import { repointEnvironment } from '../../src/fleet/workspace/repoint-environment.ts';
import { renderComparison } from '../../src/ui/compare-table.ts';
import { renderLanding } from '../../src/ui/reports.ts';
import { sandbox } from '../support/sandbox.ts';
import { gate, open, written } from '../support/stubs.ts';

async function setUp(config) {
  const box = sandbox({ files: { '.gitignore': 'local/\n' }, config });
  box.repo.write({ 'local/check.sh': 'sh "$SANDBOX/outside.sh"\n', '../outside.sh': 'true\n' });
  const ann = await box.start('ann');
  ann.write({ 'x.txt': 'x\n' });
  return {
    box,
    ann,
    land: (input = {}) => checkpoint(box.context(), { name: 'ann', ...input }),
    judge: async (input = {}) => (await compare(box.context(), input))[0],
  };
}

test('a cached result says so, and neither lets work land nor keeps it out', async () => {
  const { box, land, judge } = await setUp('copy: [local/]\ncheck: sh local/check.sh\n');
  expect((await judge()).checks).toMatchObject([{ passed: true, cached: false }]);
  box.repo.write({ '../outside.sh': 'false\n' });
  const cached = await judge();
  expect(cached.checks).toMatchObject([{ passed: true, cached: true }]);
  expect(renderComparison([cached], new Chalk({ level: 0 }), 200).join('\n')).toContain('cached result');
  await expect(land()).rejects.toThrow('fails check (exit 1)');

  box.repo.write({ 'local/check.sh': 'sh "$SANDBOX/outside.sh" # edited\n' });
  expect((await judge()).checks).toMatchObject([{ passed: false, cached: false }]);
  box.repo.write({ '../outside.sh': 'echo run >> "$SANDBOX/runs"\n' });
  expect((await pick(box.context(), { name: 'ann' })).landed.checks).toMatchObject([{ cached: false }]);
  expect(box.repo.read('../runs')).toBe('run\n');
});

test('a landing that ran no check says so', async () => {
  const { land } = await setUp('');
  expect(renderLanding(await land(), new Chalk({ level: 0 }))[0]).toContain('no check was run');
});

test('a check that is killed runs again, and is not held against the work', async () => {
  const { land, judge } = await setUp('');
  const once = 'test -e "$SANDBOX/killed" || { touch "$SANDBOX/killed"; kill -KILL $$; }';
  expect(await judge({ check: once })).toMatchObject({ outcome: 'passed' });
  await expect(land({ check: 'kill -KILL $$', retry: 1, timeoutMs: 0 })).rejects.toMatchObject({
    message: expect.stringContaining(
      "couldn't be checked: check (ended by a signal; it was killed by SIGKILL)",
    ),
    failures: [],
  });
});

test('a check that fails across a sleep runs again', async () => {
  const { box, judge } = await setUp('');
  const check = `test -e "$SANDBOX/begun" && exit; touch "$SANDBOX/begun"; ${gate('woken')}; false`;
  const judged = judge({ check });
  await written(path.join(box.root, 'begun'));
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true, now: Date.now() + 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  open(box, 'woken');
  expect(await judged).toMatchObject({ outcome: 'passed' });
});

test("a failed setup is the work's only if it succeeds without the work", async () => {
  const { box, land } = await setUp('');
  box.repo.write({ 'muster.yaml': 'check: "true"\nsetup: test ! -e x.txt\n' });
  await expect(land()).rejects.toThrow('fails setup (exit 1)');
  box.repo.write({ 'muster.yaml': 'check: "true"\nsetup: "false"\n' });
  await expect(land()).rejects.toThrow("couldn't be checked: setup (exit 1; the same happens on main");
});

test('a trial that was taken from a command gives no result', async () => {
  const { box, judge } = await setUp('');
  const check = `rm -r '${box.paths.lock('')}'/check-*.lock "$PWD"; false`;
  expect(await judge({ check })).toMatchObject({
    checks: [],
    problem: { message: expect.stringContaining('lost its lock') },
  });
});

test("paths in the user's environment that lead to the checkout lead to the trial", async () => {
  const box = sandbox();
  const shop = box.repo.dir;
  const cwd = path.join(box.root, 'trial');
  for (const folder of ['lib', '.venv/bin']) fs.mkdirSync(path.join(cwd, folder), { recursive: true });
  box.at(box.root).write({
    'active/lib/python3.13/site-packages/shop.pth': `import x\n${shop}/src\n/elsewhere\n`,
    'active/lib/python3.13/site-packages/__editable___api_finder.py': `MAPPING: dict = {'api': '${shop}/api'}\n`,
  });
  const env = {
    PATH: `${shop}/node_modules/.bin:${box.root}/active/bin`,
    PYTHONPATH: `${shop}/lib`,
    VIRTUAL_ENV: `${shop}/.venv`,
    MUSTER_CHECKOUT: shop,
  };
  expect(
    await repointEnvironment({ cwd, env, checkout: shop, adminDir: '', scratchDir: '', copied: [] }),
  ).toEqual({
    PATH: `${cwd}/node_modules/.bin:${env.PATH}`,
    PYTHONPATH: `${cwd}/lib:${cwd}:${cwd}/src`,
    VIRTUAL_ENV: `${cwd}/.venv`,
    MUSTER_CHECKOUT: shop,
  });
});

test('an editable install behind a shim is found by asking that Python', async () => {
  const box = sandbox({ files: { 'pyproject.toml': '' } });
  box.at(box.root).write({
    'shims/python3': '#!/bin/sh\necho "$SANDBOX/3.13"\n',
    '3.13/lib/python3.13/site-packages/shop.pth': `${box.repo.dir}/src\n`,
  });
  fs.chmodSync(`${box.root}/shims/python3`, 0o755);
  const env = { ...box.env, PATH: `${box.root}/shims:${box.env.PATH}` };
  const trial = { cwd: '/trial', env, checkout: box.repo.dir, adminDir: '', scratchDir: '', copied: [] };
  expect((await repointEnvironment(trial)).PYTHONPATH).toBe('/trial/src');
});
