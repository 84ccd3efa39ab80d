import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

/** A folder imports only from rows below its own. docs/architecture.md shows the same rows. */
const ROWS = [
  ['cli.ts'],
  ['commands'],
  ['chat', 'web', 'acp', 'mcp'],
  ['ui'],
  ['service'],
  ['conversation'],
  ['team'],
  ['operations', 'hosts'],
  ['fleet'],
  ['coder'],
  ['agents', 'worktree', 'ports', 'plans'],
  ['sandbox'],
  ['git', 'tmux', 'state', 'config', 'permissions', 'socket'],
  ['base'],
];

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.[^'"]*)['"]/g;
/** Importing `process`, or taking it apart, would get round the rest. */
const PROCESS_ACCESS =
  /\bconsole\.\w+|\bprocess\s*\.\s*(?:env|cwd|chdir|argv|exit|exitCode|abort|stdin|stdout|stderr|emitWarning)\b|(?:from |import\()['"](?:node:)?(?:process|console)['"]|\} = process\b/g;

const SRC = path.resolve(import.meta.dirname, '../../src');
const sources = fs
  .readdirSync(SRC, { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => ({ file, code: fs.readFileSync(path.join(SRC, file), 'utf8') }));

const folderOf = (file) => file.split('/')[0];
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));

/** The files that a source imports, including those that it imports lazily or only for their types. */
const importsOf = ({ file, code }) =>
  [...code.matchAll(RELATIVE_IMPORT)].map(([, specifier]) => path.join(path.dirname(file), specifier));

function wrongImports({ file, code }) {
  return importsOf({ file, code })
    .filter((target) => target !== '../package.json' && folderOf(target) !== folderOf(file))
    .filter((target) => rowOf(target) <= rowOf(file))
    .map((target) => `${file} imports ${target}`);
}

/**
 * Who imports whom among the entries of each folder. An import of `a/y/2.ts` by `a/x/1.ts` makes `a/x/` depend on
 * `a/y/`, and one of `a/3.ts` makes it depend on that file. Each dependency is given with one import that causes it.
 */
function dependenciesOf(files) {
  const dependencies = new Map();
  for (const source of files) {
    for (const target of importsOf(source)) {
      const from = source.file.split(/(?<=\/)/);
      const to = target.split(/(?<=\/)/);
      const depth = from.findIndex((part, n) => part !== to[n]) + 1;
      const importer = from.slice(0, depth).join('');
      if (!dependencies.has(importer)) dependencies.set(importer, new Map());
      dependencies.get(importer).set(to.slice(0, depth).join(''), `${source.file} imports ${target}`);
    }
  }
  return dependencies;
}

/** For each folder that depends on itself by way of its neighbours, the shortest chain of imports that shows it. */
function folderCircles(files) {
  const dependencies = dependenciesOf(files);
  const folders = [...dependencies.keys()].filter((entry) => entry.endsWith('/'));
  return folders.flatMap((folder) => {
    // A Map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
    const chains = new Map([[folder, []]]);
    for (const [entry, chain] of chains) {
      for (const [next, cause] of dependencies.get(entry) ?? []) {
        if (next === folder) return `${folder}: ${[...chain, cause].join(', and ')}`;
        if (!chains.has(next)) chains.set(next, [...chain, cause]);
      }
    }
    return [];
  });
}

function processAccess({ file, code }) {
  if (rowOf(file) <= rowOf('ui')) return [];
  const withoutComments = code.replace(/^\s*(\/\/|\/\*|\*).*$/gm, '');
  return [...withoutComments.matchAll(PROCESS_ACCESS)].map(([use]) => `${file} uses ${use}`);
}

test('every source file is in a layer', () => {
  expect(sources.map(({ file }) => file)).toContain('fleet/start/start.ts');
  expect(sources.map(({ file }) => file).filter((file) => rowOf(file) < 0)).toEqual([]);
});

test('a folder imports only from rows below its own', () => {
  expect(sources.flatMap(wrongImports)).toEqual([]);
});

test('no folder is in a circle of imports, at any depth', () => {
  expect(folderCircles(sources)).toEqual([]);
});

test.each([
  {
    what: 'three folders, of which no two files import each other',
    files: {
      'fleet/a/one.ts': "import { x } from '../b/one.ts';",
      'fleet/b/two.ts': "await import('../c/one.ts');",
      'fleet/c/two.ts': "import type { X } from '../a/two.ts';",
    },
    circles: ['fleet/a/', 'fleet/b/', 'fleet/c/'],
  },
  {
    what: 'a folder and a file beside it',
    files: {
      'fleet/a/main.ts': "export type { X } from './deep/one.ts';",
      'fleet/a/deep/two.ts': "import type { Y } from '../main.ts';",
    },
    circles: ['fleet/a/deep/'],
  },
  {
    what: 'a folder between a file that uses it and one that it uses',
    files: {
      'fleet/a/main.ts': "import { x } from './deep/one.ts';",
      'fleet/a/deep/one.ts': "import type { Y } from '../types.ts';",
    },
    circles: [],
  },
])('the circles that would be caught in $what', ({ files, circles }) => {
  const found = folderCircles(Object.entries(files).map(([file, code]) => ({ file, code })));
  expect(found.map((line) => line.split(':')[0])).toEqual(circles);
});

test("nothing below ui prints, exits, or reads the process's environment or folder", () => {
  expect(sources.flatMap(processAccess)).toEqual([]);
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
  expect([...wrongImports(source), ...processAccess(source)]).toHaveLength(1);
});
