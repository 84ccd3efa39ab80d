import { expect, test } from 'vitest';
import { compare } from '../../src/fleet/compare/compare.ts';
import { pick } from '../../src/fleet/compare/pick.ts';
import {
  attempt,
  BUGGY,
  CHECK,
  expectShipping,
  FIXED,
  HALF_FIXED,
  shipping,
  shop,
} from '../support/attempts.ts';

test('of fixes that the tests leave tied, the one that brings the tests lands, and a comment has no vote', async () => {
  const box = shop();
  const partial = '[ "$1" -ge 50 -a "$1" -lt 99 ] && echo 0 && return';
  await attempt(box, [
    { 'shop.sh': shipping(partial) },
    { 'shop.sh': shipping(BUGGY, '# -a -lt 99\n') },
    {
      'shop.sh': shipping(FIXED),
      'README.md': 'shop\nOrders of 50 ship free.\n',
      'test/cases/fifty': '50\n',
      'test/fifty.test.sh': expectShipping('$(cat test/cases/fifty)', 0),
    },
  ]);
  const [first, second] = await compare(box.context(), {});
  expect(first).toMatchObject({
    name: 'a-3',
    verdict: 'proven',
    reason:
      "its tests in test/fifty.test.sh fail on main; the tests don't tell it from a, and it comes with its own tests",
  });
  expect(second.evidence.agreement).toBe(first.evidence.agreement);
});

test('a fix that changes what is expected comes before a note, which is no best guess', async () => {
  const box = shop({ files: { 'test/fifty.test.sh': expectShipping(50, 5) } });
  const flagged = { 'shop.sh': shipping(FIXED), 'test/fifty.test.sh': expectShipping(50, 0) };
  const [, , half] = await attempt(box, [{ 'README.md': 'I could not find the bug.\n' }, flagged, {}]);
  const { name, attempts, problem } = await pick(box.context(), { bestGuess: true });
  expect([name, attempts[0].name, attempts[0].verdict]).toEqual([null, 'a-2', 'undecided']);
  expect(problem.hint).not.toContain('--best-guess');

  half.write({ 'shop.sh': shipping(HALF_FIXED) });
  expect((await compare(box.context(), {}))[0]).toMatchObject({
    name: 'a-3',
    verdict: 'undecided',
    reason: 'it fails tests that a-2 passes; a-2 edits test/fifty.test.sh, and fails the original',
  });
});

test('files that were run together are not each said to fail', async () => {
  const box = shop({
    files: {
      'test/free.test.sh': 'for f in test/free/*; do . $f; done\n',
      'test/free/70': expectShipping(70, 0),
    },
  });
  const cases = { 'test/free/50': expectShipping(50, 0), 'test/free/80': expectShipping(80, 0) };
  await attempt(box, [{ 'shop.sh': shipping(FIXED), ...cases }]);
  const [{ reason }] = await compare(box.context(), {});
  expect(reason).toBe('some of its tests in test/free/50 and test/free/80 fail on main');
});

test.each([
  ['helper', { 'shop.sh': shipping(HALF_FIXED, 'free_limit() { :; }\n') }, '. ./shop.sh\nfree_limit\n'],
  [
    'dependency',
    { 'shop.sh': shipping(HALF_FIXED), 'package.json': '{\n"devDependencies": { "supertest": "7" }\n}\n' },
    `grep -q supertest package.json || { echo "Cannot find module 'supertest'"; exit 1; }\n`,
  ],
])(
  "a test that needs its author's own %s does not beat a rival that it can't run on",
  async (_, code, text) => {
    const box = shop({ files: { 'package.json': '{\n}\n' } });
    await attempt(box, [{ ...code, 'test/own.test.sh': text }, { 'shop.sh': shipping(FIXED) }]);
    expect((await compare(box.context(), {}))[0]).toMatchObject({
      verdict: 'undecided',
      reason: expect.stringMatching(
        /^the only tests that speak for it need \w+, so they say nothing against a-2$/,
      ),
    });
  },
);

test('a test takes its fixture along, so that the lack of it is neither proof nor failure', async () => {
  const box = shop();
  const idle = { 'fixtures/shop': '10\n', 'test/ten.test.sh': `[ -f fixtures/shop ] || exit 1\n` };
  const [, , flagged] = await attempt(box, [idle, { 'shop.sh': shipping(FIXED) }, {}]);
  flagged.write({ 'shop.sh': shipping(HALF_FIXED), 'test/small.test.sh': '' });
  expect((await compare(box.context(), {}))[0]).toMatchObject({
    name: 'a-2',
    verdict: 'only',
    reason: 'it is the only finished attempt with no flag that passes and changes code',
  });
});

/** Fails the first time that it runs on the target's code with `file` present, and never again. */
const flakyWith = (file) =>
  `if [ -e ${file} ] && [ ! -e a.sh ] && [ ! -e b.sh ] && mkdir "$SANDBOX/flaked"; then exit 1; fi; ${CHECK}`;

test.for([
  ['the target', 'README.md'],
  ["the target with an attempt's tests", 'test/ten.test.sh'],
])('a failure of %s that does not happen again proves nothing', async ([, file]) => {
  const box = shop({ check: flakyWith(file) });
  await attempt(box, [
    { 'a.sh': 'limit=50\n', 'test/ten.test.sh': expectShipping(10, 5) },
    { 'b.sh': 'rate=5\n' },
  ]);
  const tip = box.repo.git('rev-parse', 'main');
  const { attempts } = await pick(box.context(), {});
  expect(attempts[0]).toMatchObject({
    verdict: 'undecided',
    evidence: { proves: false, targetPasses: true },
  });
  expect(box.repo.git('rev-parse', 'main')).toBe(tip);
});
