import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

/** A folder imports only from rows below its own. docs/architecture.md shows the same rows. */
const ROWS = [
  ['cli.ts'],
  ['commands'],
  ['chat', 'web', 'acp', 'mcp'],
  ['ui'],
  ['conversation'],
  ['team'],
  ['operations', 'hosts'],
  ['fleet'],
  ['coder'],
  ['agents', 'worktree', 'ports'],
  ['git', 'tmux', 'state', 'config', 'permissions', 'socket'],
  ['base'],
];

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.[^'"]*)['"]/g;
/** Importing `process`, or taking it apart, would get round the rest. */
const HOST_ACCESS =
  /\bconsole\.\w+|\bprocess\s*\.\s*(?:env|cwd|chdir|argv|exit|exitCode|abort|stdin|stdout|stderr|emitWarning)\b|(?:from |import\()['"](?:node:)?(?:process|console)['"]|\} = process\b/g;

const SRC = path.resolve(import.meta.dirname, '../../src');
const sources = fs
  .readdirSync(SRC, { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => ({ file, code: fs.readFileSync(path.join(SRC, file), 'utf8') }));

const folderOf = (file) => file.split('/')[0];
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));

function wrongImports({ file, code }) {
  return [...code.matchAll(RELATIVE_IMPORT)]
    .map(([, specifier]) => path.join(path.dirname(file), specifier))
    .filter((target) => target !== '../package.json' && folderOf(target) !== folderOf(file))
    .filter((target) => rowOf(target) <= rowOf(file))
    .map((target) => `${file} imports ${target}`);
}

function hostAccess({ file, code }) {
  if (rowOf(file) <= rowOf('ui')) return [];
  const withoutComments = code.replace(/^\s*(\/\/|\/\*|\*).*$/gm, '');
  return [...withoutComments.matchAll(HOST_ACCESS)].map(([use]) => `${file} uses ${use}`);
}

test('every source file is in a layer', () => {
  expect(sources.map(({ file }) => file)).toContain('fleet/start/start.ts');
  expect(sources.map(({ file }) => file).filter((file) => rowOf(file) < 0)).toEqual([]);
});

test('a folder imports only from rows below its own', () => {
  expect(sources.flatMap(wrongImports)).toEqual([]);
});

test("nothing below ui prints, exits, or reads the process's environment or folder", () => {
  expect(sources.flatMap(hostAccess)).toEqual([]);
});

test.each([
  "import { x } from '../fleet/start.ts';",
  "import type { X } from '../tmux/panes.ts';",
  "await import('../ui/table.ts');",
  "import '../../test/support/sandbox.ts';",
  'console.log(1);',
  'const home = process.env.HOME;',
  'process.exit(1);',
  'const { cwd } = process;',
  "import { env } from 'node:process';",
])('these checks would catch: %s', (code) => {
  const source = { file: 'git/new.ts', code };
  expect([...wrongImports(source), ...hostAccess(source)]).toHaveLength(1);
});
