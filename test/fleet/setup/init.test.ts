import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT_KEYS } from '../../../src/config/schema.ts';
import { renderTemplate, TEMPLATE } from '../../../src/config/template.ts';
import { readConfig } from '../../../src/fleet/project.ts';
import { initProject } from '../../../src/fleet/setup/init.ts';
import { sandbox } from '../../support/sandbox.ts';

const configIn = (box) => readConfig(box.context(), box.repo.dir);
const app = (scripts, lock?: string) => ({
  'package.json': JSON.stringify({ scripts, devDependencies: { tool: '1' } }),
  ...(lock && { [lock]: '' }),
});
const NPM = 'package-lock.json';

test.each([
  [app({ dev: 'vite' }, NPM), 'npm ci && npm run dev -- --port $PORT --strictPort'],
  [app({ dev: 'next dev' }, 'pnpm-lock.yaml'), 'pnpm install --frozen-lockfile && pnpm run dev --port $PORT'],
  [app({ dev: 'astro dev' }, 'yarn.lock'), 'yarn install --frozen-lockfile && yarn run dev --port $PORT'],
  [app({ dev: 'nuxt dev' }, 'bun.lock'), 'bun install --frozen-lockfile && bun run dev --port $PORT'],
  [app({ start: 'ng serve' }), 'npm install --no-package-lock && npm run start -- --port $PORT'],
  [
    app({ start: 'node .', dev: 'tsc && cross-env A=1 next dev' }, NPM),
    'npm ci && npm run dev -- --port $PORT',
  ],
  [app({ dev: 'vite build && node server.js' }, NPM), 'npm ci && npm run dev'],
  [app({ dev: 'vite --port $PORT' }, NPM), 'npm ci && npm run dev'],
  [app({ dev: 'vite-node server.ts' }, NPM), 'npm ci && npm run dev'],
  [{ 'package.json': '\ufeff{"scripts": {"start": "node server.js"}}' }, 'npm run start'],
  [{ 'manage.py': '', ...app({ dev: 'vite' }) }, 'python3 manage.py runserver $PORT'],
  [{ 'manage.py': '', 'uv.lock': '' }, 'uv run python manage.py runserver $PORT'],
  [{ 'bin/rails': '' }, 'bin/rails server --port $PORT'],
  [app({ test: 'vitest' }), null],
  [{ 'package.json': '{ not JSON' }, null],
  [{ 'package.json': '{"scripts": {"dev": 7}}' }, null],
])('%j gets the devCommand %s', async (files, devCommand) => {
  const box = sandbox({ files });
  expect(await initProject(box.context())).toMatchObject({ devCommand });
  expect((await configIn(box)).devCommand ?? null).toBe(devCommand);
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
  expect(await configIn(box)).toEqual(before);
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
