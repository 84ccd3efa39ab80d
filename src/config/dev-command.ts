/** Guesses how a project starts its dev server, from the files at its root. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readIfExists } from '../base/files.ts';

type Proposal = { command: string; source: string };

const strings = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  scripts: strings,
  dependencies: strings,
  devDependencies: strings,
  workspaces: z.unknown().optional(),
});

const SCRIPT_NAMES = ['dev', 'serve', 'start'];

/** None of these installs writes a lock file, which would count as the agent's work. */
const PACKAGE_MANAGERS = [
  { name: 'pnpm', locks: ['pnpm-lock.yaml'], install: 'pnpm install --frozen-lockfile' },
  { name: 'yarn', locks: ['yarn.lock'], install: 'yarn install --frozen-lockfile' },
  { name: 'bun', locks: ['bun.lock', 'bun.lockb'], install: 'bun install --frozen-lockfile' },
  { name: 'npm', locks: ['package-lock.json', 'npm-shrinkwrap.json'], install: 'npm ci' },
];
const NO_LOCK_FILE = { name: 'npm', install: 'npm install --no-package-lock' };

/** The flags that give each known server its port. Any other server is expected to read PORT from its environment. */
const PORT_FLAGS: [server: RegExp, flags: string][] = [
  // Without --strictPort, Vite moves on to the next port, which may be another agent's.
  [/^vite(?! +build)( |$)/, '--port $PORT --strictPort'],
  [/^(next|nuxt|nuxi|astro|react-router) +(dev|start|preview)( |$)/, '--port $PORT'],
  [/^(ng|webpack|vue-cli-service) +serve( |$)/, '--port $PORT'],
  [/^(gatsby +develop|docusaurus +start|webpack-dev-server|parcel(?! +(build|watch)))( |$)/, '--port $PORT'],
];

function portFlags(script: string): string | undefined {
  if (/\$\{?PORT\b/.test(script)) return undefined;
  // Added arguments reach only the last command of a script.
  const last = script.split(/[;&|]/).at(-1) ?? '';
  const server = last.trim().replace(/^((\w+=\S*|cross-env|npx) +)+/, '');
  return PORT_FLAGS.find(([pattern]) => pattern.test(server))?.[1];
}

function fromPackageJson(root: string, has: (name: string) => boolean): Proposal | undefined {
  const text = ignoring(['EISDIR', 'EACCES'], () => readIfExists(path.join(root, 'package.json')));
  const manifest = parseJson(manifestSchema, text?.trimStart());
  const name = SCRIPT_NAMES.find((candidate) => typeof manifest?.scripts[candidate] === 'string');
  if (!manifest || !name) return undefined;

  const manager = PACKAGE_MANAGERS.find(({ locks }) => locks.some(has)) ?? NO_LOCK_FILE;
  const flags = portFlags(String(manifest.scripts[name]));
  // npm takes the flags for its own unless -- comes first. The other managers pass them on.
  const run = [manager.name, 'run', name, flags && manager.name === 'npm' && '--', flags];
  // A new worktree has no node_modules.
  const needsInstall =
    manager !== NO_LOCK_FILE ||
    manifest.workspaces !== undefined ||
    Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  return {
    command: `${needsInstall ? `${manager.install} && ` : ''}${run.filter(Boolean).join(' ')}`,
    source: `the "${name}" script in package.json`,
  };
}

export function proposeDevCommand(root: string): Proposal | undefined {
  const has = (name: string) => fs.existsSync(path.join(root, name));
  // Rails and Django are tried first, because in such a project a package.json usually only builds assets.
  if (has('bin/rails')) return { command: 'bin/rails server --port $PORT', source: 'bin/rails' };
  if (has('manage.py')) {
    const python = has('uv.lock') ? 'uv run python' : 'python3';
    return { command: `${python} manage.py runserver $PORT`, source: 'manage.py' };
  }
  return fromPackageJson(root, has);
}
