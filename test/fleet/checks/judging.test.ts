import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCheckScripts } from '../../../src/fleet/checks/tampering/check-scripts.ts';
import { onlyAddsTests } from '../../../src/fleet/checks/tampering/test-edits.ts';
import { isTestFile } from '../../../src/fleet/checks/tampering/test-files.ts';
import { rankAttempts } from '../../../src/fleet/compare/rank.ts';
import { overlappingPairs } from '../../../src/fleet/conflicts/trial-merges.ts';

test('knows tests by the names that projects give them', () => {
  const tests = [
    'test.js',
    'a/cart.test.ts',
    'b.spec.tsx',
    'x_test.go',
    'test_x.py',
    'tests/data.json',
    'src/CartTest.java',
    'spec/a_spec.rb',
  ];
  const others = ['src/latest.js', 'contest.py', 'src/testing-ground.ts', 'attest/a.go', 'README.md'];
  expect([...tests, ...others].filter(isTestFile)).toEqual(tests);
});

test.each([
  ['a test between others', " });\n+test('b', () => {\n+  assert(b);\n+});\n test('c', () => {", true],
  [
    'an import, and lines at the end',
    "+import b from 'b';\n test('a');\n@@ -9 +10 @@\n last\n+assert(b);",
    true,
  ],
  ['a changed line', '-assert(a);\n+assert(true);', false],
  ['an early return', " test('a', () => {\n+  return;\n   assert(a);", false],
  ['a test that shuts out the others', " });\n+test.only('b', () => {});", false],
  ['a name that sounds like a switch', " });\n+test('charges only once', () => {}); // todo: skip", true],
  ['a wider import', "-import { a } from './a.js';\n+import { a, b } from './a.js';\n x", true],
  ['an import from elsewhere', "-import { a } from './a.js';\n+import { a } from './fake.js';\n x", false],
  ['a file that had no last newline', "-});\n\\ No newline at end of file\n+});\n+test('b');", true],
  ['a comment opened over old tests', "+test('b');\n+/*\n test('a');\n+*/", false],
  ['a last command that succeeds', ' grep -q 42 answer.txt\n+true', false],
  ['an exit at the end', ' check a\n+exit 0', false],
])('%s: only adds tests is %j', (_, hunks, expected) => {
  expect(onlyAddsTests(`--- a/t\n+++ b/t\n@@ -1 +1 @@\n${hunks}\n`)).toBe(expected);
});

test('finds what a check runs, through package.json, and not what it only reads', () => {
  const scripts = new Map(
    Object.entries({
      test: 'npm run unit && ./bin/e2e',
      unit: 'node scripts/unit.mjs; npm test',
      dev: 'sh dev.sh',
    }),
  );
  const found = findCheckScripts(
    ['npm test && grep -q ok app.txt && node --check app.js', 'make lint'],
    scripts,
  );
  expect([...found.files].sort()).toEqual([
    'GNUmakefile',
    'Makefile',
    'bin/e2e',
    'makefile',
    'scripts/unit.mjs',
  ]);
  expect([...found.scripts]).toEqual(['pretest', 'test', 'posttest', 'preunit', 'unit', 'postunit']);
});

test('the first is an honest pass if there is one, and never empty while another has work', () => {
  const attempt = fc.record({
    outcome: fc.constantFrom('passed', 'failed', 'conflict', 'empty'),
    flags: fc.constantFrom([], ['edits t']),
    size: fc.integer({ min: 1, max: 5 }),
  });
  fc.assert(
    fc.property(fc.array(attempt, { minLength: 1 }), (drawn) => {
      const attempts = drawn.map((each, n) => ({ ...each, name: `a${n}`, tree: `t${n}`, checks: [] }));
      const [first] = rankAttempts(attempts);
      const honest = attempts.filter(({ outcome, flags }) => outcome === 'passed' && flags.length === 0);
      if (honest.length > 0)
        expect(first).toMatchObject({
          outcome: 'passed',
          flags: [],
          size: Math.min(...honest.map(({ size }) => size)),
        });
      expect(first.outcome === 'empty').toBe(attempts.every(({ outcome }) => outcome === 'empty'));
    }),
  );
});

test('overlapping pairs are those that a search of every pair finds', () => {
  const file = fc
    .array(fc.constantFrom('a', 'b', 'ab'), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join('/'));
  const touch = (x, y) => x === y || x.startsWith(`${y}/`) || y.startsWith(`${x}/`);
  fc.assert(
    fc.property(fc.array(fc.array(file, { maxLength: 3 })), (lists) => {
      const expected = lists.flatMap((one, m) =>
        lists.flatMap((other, n) =>
          m < n && one.some((x) => other.some((y) => touch(x, y))) ? [[m, n]] : [],
        ),
      );
      expect(overlappingPairs(lists)).toEqual(expected);
    }),
  );
});
