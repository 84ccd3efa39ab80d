import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT_KEYS } from '../../../src/config/schema.ts';
import { renderTemplate, TEMPLATE } from '../../../src/config/template.ts';
import { readConfig } from '../../../src/fleet/project.ts';
import { initProject } from '../../../src/fleet/setup/init.ts';
import { findCopies } from '../../../src/worktree/copy.ts';
import { sandbox } from '../../support/sandbox.ts';

const configIn = (box) => readConfig(box.context(), box.repo.dir);
const app = (scripts, lock?: string) => ({
  'package.json': JSON.stringify({ scripts, devDependencies: { tool: '1' } }),
  ...(lock && { [lock]: '' }),
});

test('what is proposed is written, trusted, and reads back the same', async () => {
  const files = {
    ...app({ dev: 'vite', test: 'vitest' }, 'package-lock.json'),
    'go.mod': '',
    '.gitignore': '.env*\nnode_modules\nyarn.lock\n',
    'apps/[id]/a.js': '',
  };
  const box = sandbox({ files, env: { MUSTER_TRUST: '' } });
  const ignored = ['.env', '.env.production', 'apps/[id]/.env.local', 'node_modules/x/.env', 'yarn.lock'];
  box.repo.write(Object.fromEntries(ignored.map((name) => [name, ''])));
  await initProject(box.context());
  const config = await configIn(box);
  expect(config).toMatchObject({
    setup: ['npm ci', 'go mod download'],
    check: [
      { name: 'npm', command: 'npm test' },
      { name: 'go', command: 'go test ./...' },
    ],
    devCommand: 'npm run dev -- --port $PORT --strictPort',
  });
  const copies = await findCopies({ cwd: box.repo.dir, env: box.env }, config.copy, () => {});
  expect(copies).toEqual(['.env', 'apps/[id]/.env.local']);
});

test('--verify runs the settings in a fresh worktree, and again once the file exists', async () => {
  const files = { ...app({ test: 'x' }, 'package-lock.json'), '.gitignore': '.env\n' };
  const box = sandbox({ files, env: { MUSTER_TRUST: '' } });
  box.repo.write({ '.env': 'A=1\n', uncommitted: '' });
  box.program(
    'npm',
    'if [ $1 = ci ]; then touch installed; else cat .env installed && ! cat uncommitted; fi',
  );
  expect(await box.json(['init', '--verify'])).toMatchObject({
    proposed: { copy: ['/.env'], setup: ['npm ci'], check: ['npm test'] },
    verified: { passed: true, copied: ['.env'], checks: [{ command: 'npm test', passed: true }] },
  });

  box.program('npm', 'echo no network; exit 1');
  const failed = await box.muster(['init', '--verify']);
  expect(failed).toMatchObject({ exitCode: 4, stderr: expect.stringContaining('no network') });
  expect(failed.stdout).toMatch(/\.env\n +failed +npm ci/);
  expect([box.repo.has('installed'), box.repo.git('worktree', 'list').includes('\n')]).toEqual([
    false,
    false,
  ]);
});

test('the template has every key, and each example is valid', async () => {
  expect(TEMPLATE.map(({ key }) => key).sort()).toEqual(Object.keys(PROJECT_KEYS).sort());
  const examples = Object.fromEntries(TEMPLATE.map(({ key, example }) => [key, example]));
  const box = sandbox({ config: renderTemplate(examples) });
  expect(await configIn(box)).toMatchObject({ devCommand: examples.devCommand });
});

test("uzi.yaml's settings mean the same afterwards, and the file stays", async () => {
  const uzi =
    '\ufeffdev_command: |\r\n  echo "a: #b"\r\n  serve $PORT\r\nportRange: 3000 - 3010\r\ncolour: red\r\n';
  const box = sandbox({ files: { 'uzi.yaml': uzi, ...app({ dev: 'vite' }) } });
  const before = await configIn(box);
  expect(await initProject(box.context())).toMatchObject({
    proposedFrom: null,
    carriedOver: ['devCommand', 'portRange'],
  });
  expect(await configIn(box)).toEqual({ ...before, setup: ['npm install --no-package-lock'] });
  expect(box.repo.git('status', '--porcelain')).toBe('?? muster.yaml');
});

test('a faulty uzi.yaml is refused before anything is written', async () => {
  const box = sandbox({ files: { 'uzi.yaml': 'portRange: many\n' } });
  await expect(initProject(box.context())).rejects.toThrow(/uzi.yaml, line 1: portRange must be/);
  expect(box.repo.has('muster.yaml')).toBe(false);
});

test('neither a file nor a dangling link is overwritten', async () => {
  const box = sandbox({ config: 'not: [valid' });
  expect(await box.muster(['init'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('exists'),
  });
  expect(box.repo.read('muster.yaml')).toBe('not: [valid');

  box.repo.write({ 'muster.yaml': null });
  fs.symlinkSync('elsewhere', path.join(box.repo.dir, 'muster.yaml'));
  await expect(initProject(box.context())).rejects.toThrow('already exists');
  expect(box.repo.has('elsewhere')).toBe(false);
});

test("from a folder of an agent's worktree, the file goes to the root of the user's checkout", async () => {
  const box = sandbox({ files: { 'src/a.js': '' } });
  const sarah = await box.start('sarah');
  expect(await box.json(['init'], { cwd: path.join(sarah.dir, 'src') })).toEqual({
    file: path.join(box.repo.dir, 'muster.yaml'),
    devCommand: null,
    proposedFrom: null,
    carriedOver: [],
  });
  expect([box.repo.has('muster.yaml'), sarah.has('muster.yaml')]).toEqual([true, false]);
});

test('outside a repository it is bad usage', async () => {
  const box = sandbox();
  expect(await box.muster(['init'], { cwd: box.home })).toMatchObject({ exitCode: 2 });
  expect(fs.readdirSync(box.home)).toEqual(['.gitconfig']);
});
