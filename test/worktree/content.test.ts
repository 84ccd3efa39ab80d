import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findFaults } from '../../src/worktree/content/faults.ts';
import { findIgnoredSources } from '../../src/worktree/content/ignored-sources.ts';
import { parseSetupRecord, readSetupRecord } from '../../src/worktree/content/setup-record.ts';
import { HUGE_BYTES } from '../../src/worktree/content/unwanted.ts';
import { writeWorkTree } from '../../src/worktree/measure.ts';
import { surveyWorktree } from '../../src/worktree/survey.ts';
import { CERTIFICATE, CORE_DUMP, conflict, PRIVATE_KEY } from '../support/samples.ts';
import { sandbox } from '../support/sandbox.ts';

function setUp(files) {
  const { repo, env, root } = sandbox({ files });
  const worktree = {
    cwd: repo.dir,
    env,
    adminDir: path.join(repo.dir, '.git'),
    scratchDir: path.join(root, 'scratch'),
    checkout: repo.dir,
    copied: [],
  };
  return {
    repo,
    worktree,
    async work(included = []) {
      const survey = await surveyWorktree({ ...worktree, included });
      const tree = await writeWorkTree(worktree, survey);
      const files = repo.git('diff', '--name-only', '--no-renames', '--diff-filter=d', 'HEAD', tree);
      return { leftOut: reasons(survey.leftOut), files: files.split('\n') };
    },
    faults: (included = []) => findFaults(worktree, ['HEAD~', 'HEAD'], included),
  };
}

const reasons = (unwanted) => Object.fromEntries(unwanted.map((item) => [item.path, item.reason]));

const TRACKED = { '.env.ci': 'A=1\n', 'lib/node_modules/old/index.js': 'old\n' };

const ORDINARY = {
  '.env.ci': 'A=2\n',
  '.env.example': 'KEY=\n',
  'bin/core': '#!/bin/sh\n',
  'cert.pem': CERTIFICATE,
  'lib/node_modules/new/index.js': 'new\n',
  'parse.js': `const header = '${PRIVATE_KEY.split('\n')[0]}';\n`,
  'src/core/env.ts': 'export {};\n',
};

const SECRETS = {
  '.env': 'KEY=1\n',
  'app/.env.local': 'KEY=1\n',
  'account.json': JSON.stringify({ private_key: PRIVATE_KEY }),
  deploy: PRIVATE_KEY,
};
const SECRET_REASONS = {
  '.env': 'secrets',
  'app/.env.local': 'secrets',
  'account.json': 'key',
  deploy: 'key',
};

const JUNK = {
  core: CORE_DUMP,
  'node_modules/a/index.js': 'a\n',
  'node_modules/b/index.js': 'b\n',
  'py/pyvenv.cfg': 'home = /usr\n',
  'py/lib/x.py': 'x\n',
};
const JUNK_REASONS = { core: 'dump', node_modules: 'dependencies', py: 'dependencies' };

test('untracked secrets and junk are left out, what only resembles them is not, and --include lets them in', async () => {
  const { repo, work } = setUp(TRACKED);
  repo.write({ ...ORDINARY, ...SECRETS, ...JUNK, 'big.bin': '' });
  fs.truncateSync(path.join(repo.dir, 'big.bin'), HUGE_BYTES + 1);
  expect(await work()).toEqual({
    leftOut: { ...SECRET_REASONS, ...JUNK_REASONS, 'big.bin': 'huge' },
    files: Object.keys(ORDINARY),
  });
  expect((await work(['app', 'node_modules/a'])).files).toEqual(
    [...Object.keys(ORDINARY), 'app/.env.local', 'node_modules/a/index.js'].sort(),
  );
});

test('committed secrets and junk are found by the same rules', async () => {
  const { repo, faults } = setUp(TRACKED);
  repo.commit({ ...ORDINARY, ...SECRETS, 'config.js': `const key = \`${PRIVATE_KEY}\`;\n` });
  expect(reasons((await faults()).unwanted)).toEqual({ ...SECRET_REASONS, 'config.js': 'key' });
  expect((await faults([...Object.keys(SECRETS), 'config.js'])).unwanted).toEqual([]);
  repo.commit({ ...JUNK, 'big.bin': Buffer.alloc(HUGE_BYTES + 1) });
  expect(reasons((await faults()).unwanted)).toEqual({ ...JUNK_REASONS, 'big.bin': 'huge' });
});

test('a tracked secret may be moved, but a template may not become one', async () => {
  const { repo, work, faults } = setUp({
    'a/.env': 'A=1\n',
    'a/test.key': PRIVATE_KEY,
    '.env.example': 'B=\n',
  });
  repo.write({ a: null, 'b/.env': 'A=1\n', 'b/test.key': PRIVATE_KEY });
  expect(await work()).toEqual({ leftOut: {}, files: ['b/.env', 'b/test.key'] });
  repo.git('mv', '.env.example', '.env');
  repo.git('add', '--all');
  repo.git('commit', '--message', 'move');
  expect(reasons((await faults()).unwanted)).toEqual({ '.env': 'secrets' });
});

test('only the conflict markers that a change adds are found', async () => {
  const fixture = (name) => `${name}\n`.repeat(30) + conflict();
  const { repo, faults } = setUp({
    edited: fixture('a'),
    moved: fixture('b'),
    copied: fixture('c'),
    more: fixture('d'),
  });
  repo.commit({
    '.gitattributes': '*.long conflict-marker-size=12\n*.lock -diff\n',
    'README.md': 'Heading\n=======\n\n>>> 1 + 1\n',
    'guide.rst': 'Heading\n>>>>>>>\n',
    binary: `\0${conflict()}`,
    edited: `${fixture('a')}one more line\n`,
    moved: null,
    'new/moved': fixture('b'),
    'new/copied': fixture('c'),
    'about.long': conflict(),

    'a b.txt': conflict().replaceAll('\n', '\r\n'),
    'half.js': conflict().split('=======\n')[1],
    more: fixture('d') + conflict(),
    'real.long': conflict(12),
    'yarn.lock': `lock\n${conflict()}`,
  });
  expect((await faults()).marked).toEqual(['a b.txt', 'half.js', 'more', 'real.long', 'yarn.lock']);
});

test('ignored source files are found, apart from builds, dependencies and copies', async () => {
  const { repo, worktree, work } = setUp({ '.gitignore': 'lib/\nbuild/\nnode_modules/\n*.log\nlocal.js\n' });
  const sources = ['src/build/plan.py', 'src/lib/util.js'];
  for (const file of [
    ...sources,
    'build/app.js',
    'node_modules/a/a.js',
    'src/a.log',
    'local.js',
    'src/app.js',
  ])
    repo.write({ [file]: 'x\n' });
  expect(await findIgnoredSources({ ...worktree, copied: ['local.js'] }, 0)).toEqual(sources);
  expect(await findIgnoredSources(worktree, Date.now() + 60_000)).toEqual([]);
  expect((await work(['src', 'src/lib'])).files).toEqual(['src/app.js', 'src/lib/util.js']);
});

test('a record of setup in version 1 opens whole', () => {
  const record = readSetupRecord(path.join(import.meta.dirname, '../fixtures/v1/setup-record'));
  expect([...record.edits.values()].map((edit) => edit.path)).toEqual(['package-lock.json']);
  expect(record.earlierWork).toEqual(new Set(['app.js']));
});

test("a record gives setup the files that it changed and the agent hadn't, whatever their names", () => {
  const name = fc.oneof(fc.constantFrom('after\n', 'version 1 base a\n', ':a'), fc.string({ minLength: 1 }));
  const listing = (names, id) => names.map((each) => `:000000 100644 0 ${id} A\0${each}\0`).join('');
  fc.assert(
    fc.property(fc.uniqueArray(name), fc.nat(5), (names, split) => {
      const text = `version 1 base a\n${listing(names.slice(0, split), 'b')}after\n${listing(names, 'c')}`;
      const { edits, earlierWork } = parseSetupRecord(text);
      expect([...edits.values()].map((edit) => edit.path)).toEqual(names.slice(split));
      expect(earlierWork).toBeUndefined();
    }),
  );
});
