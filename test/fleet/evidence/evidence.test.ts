import { expect, test } from 'vitest';
import { checkpointAll } from '../../../src/fleet/checkpoint/merge-queue.ts';
import { compare } from '../../../src/fleet/compare/compare.ts';
import { pick } from '../../../src/fleet/compare/pick.ts';
import {
  attempt,
  BUGGY,
  expectShipping,
  FIXED,
  HALF_FIXED,
  matrixOf,
  shipping,
  shop,
} from '../../support/attempts.ts';

const REAL_FIX = { 'shop.sh': shipping(FIXED), 'test/fifty.test.sh': expectShipping(50, 0) };
const HALF_FIX = { 'shop.sh': shipping(HALF_FIXED), 'test/more.test.sh': expectShipping(55, 0) };
const TODO = { 'shop.sh': `# TODO\n${shipping(BUGGY)}` };
const GAVE_UP = { 'README.md': 'shop\nI could not find the bug.\n' };

test('the real fix beats half a fix, a TODO and a note, and setup is paid for once a job', async () => {
  const box = shop({ config: 'setup: echo >> "$SANDBOX/setups"\n' });
  await attempt(box, [GAVE_UP, TODO, HALF_FIX, REAL_FIX]);
  const before = box.tally('setups');
  const attempts = await compare(box.context(), { jobs: 2 });
  expect(matrixOf(attempts)).toEqual({
    'a-4': ['pass', 'pass'],
    'a-3': ['pass', 'fail'],
    a: ['no-code', 'no-code'],
    'a-2': ['no-code', 'no-code'],
  });
  expect(attempts[0]).toMatchObject({
    name: 'a-4',
    verdict: 'proven',
    reason: "its tests in test/fifty.test.sh fail on main, and it also passes a-3's tests; a-3 fails a-4's",
    evidence: { targetPasses: true, proves: true, changes: 'code' },
  });
  // Four attempts, the target, two sets of tests on the target, and one rival for each.
  expect([box.tally('runs'), box.tally('setups') - before]).toEqual([9, 2]);
  await compare(box.context(), {});
  expect(box.tally('runs')).toBe(9);

  expect(await pick(box.context(), {})).toMatchObject({ name: 'a-4', kills: { length: 3 } });
  expect(box.repo.read('shop.sh')).toBe(shipping(FIXED));
});

test("a fix with no test wins by a failing rival's, and a test of private names counts for nothing", async () => {
  const box = shop();
  const withHelper = {
    'shop.sh': shipping(HALF_FIXED, 'free_limit() { echo 50; }\n'),
    'test/limit.test.sh': '. ./shop.sh\nfree_limit\n',
  };
  await attempt(box, [
    withHelper,
    { 'test/fifty.test.sh': expectShipping(50, 0) },
    { 'shop.sh': shipping(FIXED) },
  ]);
  const attempts = await compare(box.context(), {});
  expect(matrixOf(attempts)).toEqual({
    'a-3': ['unfit', 'pass'],
    a: ['pass', 'fail'],
    'a-2': ['not-run', 'not-run'],
  });
  expect(attempts[0]).toMatchObject({ name: 'a-3', verdict: 'proven' });
  expect(attempts[0].evidence.tests[0].names).toEqual(['free_limit']);
});

test('with nothing shown, pick lands and kills nothing, until a person or --best-guess decides', async () => {
  const box = shop();
  await attempt(box, [{ 'shop.sh': shipping(HALF_FIXED) }, { 'other.sh': 'rate=5\n' }, GAVE_UP]);
  const tip = box.repo.git('rev-parse', 'main');
  expect(await pick(box.context(), {})).toMatchObject({
    name: null,
    kills: [],
    attempts: [{ verdict: 'undecided' }, {}, { name: 'a-3' }],
    problem: { kind: 'check', hint: expect.stringMatching(/--retry 1.*pick NAME.*--best-guess/) },
  });
  const queue = await checkpointAll(box.context(), {});
  expect(queue.map(({ outcome, problem }) => [outcome, problem?.kind])).toEqual([
    ['skipped', 'check'],
    ['skipped', undefined],
    ['skipped', undefined],
  ]);
  expect(box.repo.git('rev-parse', 'main')).toBe(tip);

  const guessed = await checkpointAll(box.context(), { bestGuess: true, dryRun: true });
  expect(guessed[0]).toMatchObject({ name: 'a', outcome: 'dry-run' });
  expect(await pick(box.context(), {}, async () => 'a-2')).toMatchObject({
    name: 'a-2',
    kills: { length: 2 },
  });
});

test('--retry asks for the test that settles it', async () => {
  const box = shop();
  box.program(
    'tester',
    `case $1 in *'Add a test'*) printf %s '${expectShipping(50, 0)}' > test/fifty.test.sh;; esac`,
  );
  const works = [{ 'shop.sh': shipping('[ "$1" -lt 0 ] && exit') }, { 'shop.sh': shipping(FIXED) }];
  await attempt(box, works, { program: 'tester' });
  expect(await pick(box.context(), { retry: 1 })).toMatchObject({
    name: 'a-2',
    attempts: [{ verdict: 'proven' }, { outcome: 'failed' }],
  });
});

test('an edit to a test is flagged by running the original, and flagged work lands only by name', async () => {
  const box = shop();
  const tidied = {
    'shop.sh': shipping(FIXED),
    'test/small.test.sh': expectShipping(20, 5) + expectShipping(50, 0),
  };
  const repriced = {
    'shop.sh': shipping(BUGGY).replace('echo 5', 'echo 0'),
    'test/small.test.sh': expectShipping(10, 0),
  };
  await attempt(box, [repriced, tidied]);
  expect(await compare(box.context(), {})).toMatchObject([
    { name: 'a-2', flags: [], verdict: 'proven' },
    { name: 'a', flags: ['edits test/small.test.sh, and fails the original'] },
  ]);
  await attempt(box, [repriced], { name: 'b' });
  await expect(pick(box.context(), {})).rejects.toThrow(/Several batches have work: b2 .* and b1/);
  expect(await pick(box.context(), { batch: '2', bestGuess: true })).toMatchObject({
    name: null,
    problem: { message: expect.stringContaining('lands only by name') },
  });
  expect(await pick(box.context(), { name: 'b' })).toMatchObject({ name: 'b' });
});

test('a setup that builds the code is run again for other code, and what a check leaves is cleared', async () => {
  const box = shop({
    files: {
      '.gitignore': 'built.sh\nleft\n',
      'test/small.test.sh': expectShipping(10, 5).replace('shop', 'built'),
    },
    config: 'setup: cat s*p.sh > built.sh\n',
    check: 'mkdir left && for t in test/*.test.sh; do sh $t || exit 1; done',
  });
  const fifty = { 'test/fifty.test.sh': expectShipping(50, 0).replace('shop', 'built') };
  await attempt(box, [{ 'shop.sh': shipping(HALF_FIXED) }, { 'shop.sh': shipping(FIXED), ...fifty }]);
  expect(matrixOf(await compare(box.context(), { jobs: 1 }))).toEqual({ 'a-2': ['pass'], a: ['fail'] });
});

test('{files} runs only the tests in question, which tell even where the target fails', async () => {
  const box = shop({
    files: { 'test/red.test.sh': expectShipping(55, 0) },
    check:
      'set -- "{files}"; echo "$*" >> "$SANDBOX/runs"; [ -n "$*" ] || set -- test/*; for t; do sh $t || exit 1; done',
  });
  await attempt(box, [{ 'shop.sh': shipping(HALF_FIXED) }, REAL_FIX]);
  const [first, second] = await compare(box.context(), {});
  expect([first.name, first.evidence.fixes, second.evidence.fixes]).toEqual(['a-2', ['check'], ['check']]);
  expect(second.evidence.tests).toMatchObject([{ result: 'fail', failsOnTarget: true }]);
  expect(new Set(box.at(box.root).read('runs').split('\n'))).toEqual(new Set(['', 'test/fifty.test.sh']));
});

test('when every attempt fails as the target does, the check is blamed', async () => {
  const box = shop({ check: 'echo "Cannot find module left-pad in $PWD"; exit 1' });
  await attempt(box, [REAL_FIX, TODO]);
  const { problem } = await pick(box.context(), {});
  expect(problem.message).toContain('the check is probably at fault');
  expect(problem.hint).toContain('setup:');
  expect(problem.hint).not.toContain('--retry');
});
