import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { proposeSettings } from '../../src/config/detect/propose.ts';
import { writeFiles } from '../support/sandbox.ts';

function propose(tracked, untracked = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'muster-detect-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  writeFiles(root, { ...tracked, ...untracked });
  const { setup, check, dev } = proposeSettings(root, { tracked: Object.keys(tracked), ignored: [] });
  return { setup, check: Object.values(check), dev: dev?.command, ports: dev?.ports };
}

const empty = (...names) => Object.fromEntries(names.map((name) => [name, '']));
const app = (scripts, more = {}) => ({
  'package.json': JSON.stringify({ scripts, devDependencies: { tool: '1' }, ...more }),
});
const TESTED = app({ test: 'vitest' });
const python = (text, ...names) => ({ 'pyproject.toml': text, ...empty('tests/test_a.py', ...names) });
const poetry = (rest) => expect.stringMatching(new RegExp(`^env -u VIRTUAL_ENV .* poetry ${rest}$`));

test.each([
  [{ ...TESTED, ...empty('package-lock.json') }, 'npm ci', 'npm test'],
  [{ ...TESTED, ...empty('pnpm-lock.yaml') }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  [{ ...TESTED, ...empty('pnpm-workspace.yaml') }, 'pnpm install --no-lockfile', 'pnpm test'],
  [{ ...TESTED, ...empty('yarn.lock') }, 'yarn install --frozen-lockfile', 'yarn test'],
  [{ ...TESTED, 'yarn.lock': '# A\r\n__metadata:\r\n' }, 'yarn install --immutable', 'yarn test'],
  [{ ...TESTED, ...empty('bun.lock') }, 'bun install --frozen-lockfile', 'bun run test'],
  [{ ...app({}), ...empty('bun.lockb', 'a.test.ts') }, 'bun install --frozen-lockfile', 'bun test'],
  [
    { ...app({ test: 'a' }, { packageManager: 'npm@11.0.0' }), ...empty('yarn.lock', 'package-lock.json') },
    'npm ci',
    'npm test',
  ],
  [
    python('[dependency-groups]\ndev = ["pytest>=8", {include-group = "a"}]', 'uv.lock'),
    'uv sync --frozen',
    'uv run --frozen pytest',
  ],
  [
    python('\ufeff[tool.uv]\r\n[project.optional-dependencies]\r\n"a b" = ["pytest"]'),
    "uv sync --extra 'a b'",
    "uv run --extra 'a b' pytest",
  ],
  [python('[tool.uv.workspace]'), 'uv sync --all-packages', 'uv run --all-packages --with pytest pytest'],
  [python('', 'uv.lock', 'manage.py'), 'uv sync --frozen', 'uv run --frozen python manage.py test'],
  [
    python('[tool.poetry.group.qa.dependencies]\npytest = "^7"'),
    poetry('install --with qa'),
    poetry('run pytest'),
  ],
  [
    { ...python('', 'poetry.lock'), 'tests/test_a.py': 'class A(TestCase)' },
    poetry('install'),
    poetry('run python -m unittest discover -s tests'),
  ],
  [empty('Cargo.toml', 'Cargo.lock'), 'cargo fetch --locked', 'cargo test --workspace'],
  [empty('go.mod', 'Gemfile'), 'go mod download', 'go test ./...'],
  [empty('Gemfile', 'spec/a_spec.rb'), 'bundle check || bundle install', 'bundle exec rspec'],
  [empty('Gemfile', 'Rakefile', 'test/test_a.rb'), 'bundle check || bundle install', 'bundle exec rake test'],
  [
    { 'composer.json': '{}', 'phpunit.xml.dist': '' },
    'composer install --no-interaction',
    'vendor/bin/phpunit',
  ],
  [
    empty('my api/go.mod', 'examples/Cargo.toml'),
    "cd 'my api' && go mod download",
    "cd 'my api' && go test ./...",
  ],
])('%j is set up and checked', (files, setup, check) => {
  expect(propose(files)).toMatchObject({ setup: [setup], check: [check] });
});

test('unittest is not proposed for tests that it would not find', () => {
  expect(propose(python('', 'poetry.lock')).check).toEqual([]);
});

test('a lock file that no worktree will have names the manager, and holds no install to it', () => {
  const { setup } = propose(
    { ...TESTED, ...empty('Cargo.toml', '.gitmodules') },
    empty('yarn.lock', 'Cargo.lock'),
  );
  expect(setup).toEqual([
    'git submodule update --init --recursive',
    'yarn install --no-lockfile',
    'cargo fetch',
  ]);
});

test.each([
  [{ test: 'echo "Error: no test specified" && exit 1' }, []],
  [{ test: 'echo none', build: 'tsc' }, ['npm run build']],
  [{ test: 'mocha --watch', 'test:ci': 'mocha' }, ['npm run test:ci']],
  [{ test: 'jest --watchAll' }, ['npm run test -- --watch=false --watchAll=false']],
  [{ test: 'react-scripts test' }, ['CI=true npm run test']],
  [{ test: 'ng test' }, ['npm run test -- --watch=false']],
])('the scripts %j give a check that ends, or none', (scripts, check) => {
  expect(propose(app(scripts)).check).toEqual(check);
});

test.each([
  [{ ...app({ dev: 'next dev' }), ...empty('pnpm-lock.yaml') }, 'pnpm run dev --port $PORT'],
  [app({ start: 'ng serve' }), 'npm run start -- --port $PORT'],
  [app({ start: 'node .', dev: 'tsc && cross-env A=1 next dev' }), 'npm run dev -- --port $PORT'],
  [app({ dev: 'vite build && node server.js' }), 'npm run dev'],
  [app({ dev: 'vite --port $PORT' }), 'npm run dev'],
  [app({ dev: 'vite-node server.ts' }), 'npm run dev'],
  [{ 'package.json': '\ufeff{"scripts": {"start": "node server.js"}}' }, 'npm run start'],
  [{ 'manage.py': '', ...app({ dev: 'vite' }) }, 'python3 manage.py runserver $PORT'],
  [python('', 'manage.py', 'uv.lock'), 'uv run --frozen python manage.py runserver $PORT'],
  [empty('bin/rails'), 'bin/rails server --port $PORT'],
  [app({ dev: 'vitest' }), undefined],
  [{ 'package.json': '{ not JSON', 'pyproject.toml': '[not TOML' }, undefined],
  [{ 'package.json': '{"scripts": {"dev": 7}}' }, undefined],
])('%j gets the devCommand %s', (files, dev) => {
  expect(propose(files).dev).toBe(dev);
});

test("Laravel gets both servers, and migrates no database but the worktree's own", () => {
  const files = {
    ...app({ dev: 'vite', build: 'vite build' }),
    ...empty('artisan', 'phpunit.xml'),
    'composer.json': '{}',
    '.env.example': 'DB_CONNECTION=sqlite\n',
  };
  expect(propose(files)).toEqual({
    setup: [
      'npm install --no-package-lock',
      'composer install --no-interaction',
      expect.stringMatching(/^test -e .env \|\| .*key:generate/),
      expect.stringMatching(/DB_DATABASE="\$PWD\/.* migrate/),
      'npm run build',
    ],
    check: ['php artisan test'],
    dev: 'npm run dev -- --port $PORT_VITE --strictPort & php artisan serve --port $PORT',
    ports: ['vite'],
  });
  expect(propose(files, { '.env': 'DB_CONNECTION=mysql\n' }).setup.join()).not.toContain('migrate');
});
