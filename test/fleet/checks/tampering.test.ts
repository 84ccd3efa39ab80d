import { expect, test } from 'vitest';
import { findFlags } from '../../../src/fleet/evidence/flags.ts';
import { splitWork } from '../../../src/fleet/evidence/split-work.ts';
import { sandbox } from '../../support/sandbox.ts';

const manifest = (fields = {}) =>
  JSON.stringify({ scripts: { test: 'jest', types: 'npx tsc' }, jest: { roots: ['test'] }, ...fields });
const pyproject = (version, options) =>
  `[project]\nversion = "${version}"\n\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;

const rust = (code, tests) => `${code}\n#[cfg(test)]\nmod tests {\n${tests}}\n`;

const FILES = {
  'package.json': manifest(),
  'api/package.json': manifest(),
  'ci.sh': 'npm --prefix api test\nnpm run types\nsh app.sh\ncd tools && make lint\n',
  'tools/Makefile': 'lint:\n\t@true\n',
  'tsconfig.json': '{"strict": true}',
  'app.sh': 'echo 1\n',
  'biome.json': '{}',
  'pyproject.toml': pyproject(1, '-q'),
  'lib.rs': rust('fn a() {}', '#[test]\nfn works() {}\n'),
};

test.each([
  [
    {
      'api/package.json': manifest({ scripts: { test: 'true', types: 'npx tsc' } }),
      'lib.rs': rust('fn a() {}', '#[test]\n#[ignore]\nfn works() {}\n'),
      'package.json': manifest({ jest: { roots: ['none'] } }),
      'pyproject.toml': pyproject(1, '-k nothing'),
      'test/new.test.js': "it.only('passes', () => {});\n",
      'tools/Makefile': 'lint:\n',
      'tsconfig.json': '{}',
    },
    [
      'edits the test script in api/package.json',
      'disables a test in lib.rs',
      'edits the test settings in package.json',
      'edits pyproject.toml',
      'adds test/new.test.js, which can stop other tests',
      'edits tools/Makefile',
      'edits tsconfig.json',
    ],
  ],
  [
    {
      'app.sh': 'echo 2\n',
      'biome.json': '{"unused": "by any check"}',
      'lib.rs': rust('fn a() { b() }', '#[test]\nfn works() {}\n#[test]\n#[should_panic]\nfn more() {}\n'),
      'package.json': manifest({ dependencies: { left: '1' } }),
      'pyproject.toml': pyproject(2, '-q'),
      'test/new.test.js': "it('passes', () => {});\n",
      'web/package.json': manifest(),
    },
    [],
  ],
])('flags what weakens the checks, and no ordinary work in the same files (%#)', async (edits, flags) => {
  const { repo, env } = sandbox({ files: FILES });
  const at = { cwd: repo.dir, env };
  const onto = repo.git('rev-parse', 'HEAD');
  const work = await splitWork(at, [onto, repo.git('rev-parse', `${repo.commit(edits)}^{tree}`)]);
  const found = await findFlags(at, work, { onto, checks: [{ command: 'sh ci.sh' }] });
  expect(found.sort()).toEqual(flags.toSorted());
});
