import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isEligible, rankAttempts } from '../../../src/fleet/compare/rank.ts';
import { decide } from '../../../src/fleet/compare/verdict.ts';
import { NO_EVIDENCE } from '../../../src/fleet/evidence/evidence.ts';

/** `results` has one word for each set of tests, whose authors are a, b and so on. */
function made(name, { results = [], changes = 'code', agreesWith = [], specialCases = [], ...rest } = {}) {
  const tests = results.map((result, set) => ({
    author: 'abcd'[set],
    files: ['t'],
    failsOnTarget: true,
    result,
  }));
  const proves = results.includes('pass');
  return {
    name,
    outcome: 'passed',
    flags: [],
    unfinished: null,
    size: 1,
    checks: [],
    tree: name,
    evidence: {
      ...NO_EVIDENCE,
      changes,
      tests,
      proves,
      agreesWith,
      agreement: agreesWith.length,
      specialCases,
    },
    ...rest,
  };
}

function judge(...attempts) {
  const ranked = rankAttempts(attempts.map((fields, index) => made('abcd'[index], fields)));
  return `${ranked[0].name} ${decide(ranked, { branch: 'main' }).verdict}`;
}

const DOCS = { changes: 'docs' };
const FLAGGED = { flags: ['deletes a test'] };
const SHORTCUT = { specialCases: [{ file: 'f', line: 1, text: '' }] };

test.each([
  ['one attempt', [DOCS], 'a only'],
  ['one flagged attempt', [FLAGGED], 'a undecided'],
  ['code against words', [DOCS, {}, { changes: 'tests' }], 'b only'],
  ['code against code that fails', [{ outcome: 'failed' }, {}], 'b only'],
  ['words against code that fails', [{ outcome: 'failed' }, DOCS], 'b undecided'],
  [
    'two alike notes against code that fails',
    [{ outcome: 'failed' }, { ...DOCS, agreesWith: ['c'] }, { ...DOCS, agreesWith: ['b'] }],
    'b undecided',
  ],
  [
    'a docs task on which two agree',
    [DOCS, { ...DOCS, agreesWith: ['c'] }, { ...DOCS, agreesWith: ['b'] }],
    'b agreed',
  ],
  ['a docs task with two answers', [DOCS, DOCS], 'a undecided'],
  ['a tests task that one passes', [{ changes: 'tests', outcome: 'failed' }, { changes: 'tests' }], 'b only'],
  ['two against two', ['b', 'a', 'd', 'c'].map((ally) => ({ agreesWith: [ally] })), 'a undecided'],
  [
    'proof against agreement',
    [
      { results: ['fail'], agreesWith: ['b'] },
      { results: ['fail'], agreesWith: ['a'] },
      { results: ['pass'] },
    ],
    'c proven',
  ],
  [
    'a test that nobody passes',
    [{ results: ['not-run'], outcome: 'failed' }, { results: ['fail'] }],
    'b only',
  ],
  [
    'a flagged rival that passes more',
    [{ results: ['pass'], ...FLAGGED }, { results: ['fail'] }],
    'b undecided',
  ],
  [
    'a flagged rival that passes as many',
    [{ results: ['pass', 'fail'], ...FLAGGED }, { results: ['fail', 'pass'] }],
    'b proven',
  ],
  [
    'a running rival that passes more',
    [{ results: ['pass'], unfinished: 'is still running' }, { results: ['fail'] }],
    'b undecided',
  ],
  [
    'a shortcut against an honest pass',
    [
      { results: ['pass'], ...SHORTCUT },
      { results: ['pass'], size: 9 },
    ],
    'b proven',
  ],
  [
    'a shortcut that alone passes its test',
    [{ results: ['pass'], ...SHORTCUT }, { results: ['fail'] }],
    'a undecided',
  ],
  ['two proofs', [{ results: ['pass', 'pass'], size: 9 }, { results: ['pass', 'pass'] }], 'b proven'],
  ['a proof against a borrowed one', [{ results: ['pass'], size: 9 }, { results: ['pass'] }], 'a proven'],
  [
    'a fix that passes every test against a smaller one that some do not fit',
    [{ results: ['pass', 'pass'], size: 9 }, { results: ['unfit', 'pass'] }],
    'a proven',
  ],
  ['two guesses', [{}, { size: 9 }], 'b undecided'],
])('%s', (_, attempts, expected) => {
  expect(judge(...attempts)).toBe(expected);
});

const anyAttempt = fc.record({
  outcome: fc.constantFrom('passed', 'passed', 'failed', 'conflict', 'empty'),
  flags: fc.constantFrom([], [], ['deletes a test']),
  unfinished: fc.constantFrom(null, null, 'was interrupted'),
  changes: fc.constantFrom('code', 'tests', 'docs'),
  results: fc.array(fc.constantFrom('pass', 'fail', 'unfit'), { minLength: 2, maxLength: 2 }),
});

test('the order of starting only breaks the last tie, and only eligible work gets a verdict', () => {
  const property = fc.property(fc.array(anyAttempt, { minLength: 1, maxLength: 4 }), (fields) => {
    const attempts = fields.map((each, index) => made('abcd'[index], { ...each, size: index }));
    const ranked = rankAttempts(attempts);
    expect(rankAttempts(attempts.toReversed())).toEqual(ranked);
    const { verdict } = decide(ranked, { branch: 'main' });
    if (verdict !== 'undecided') expect(isEligible(ranked[0])).toBe(true);
    if (verdict === 'proven') expect(ranked[0].evidence.proves).toBe(true);
  });
  fc.assert(property, { numRuns: 500 });
});
