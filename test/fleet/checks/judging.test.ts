import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCheckScripts } from '../../../src/fleet/checks/tampering/check-scripts.ts';
import { isTestFile } from '../../../src/fleet/checks/tampering/test-files.ts';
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
