import { expect, test } from 'vitest';
import { driftBetween } from '../../../src/fleet/basis/basis.ts';

const attempt = (name, more = {}) => ({
  id: `id-${name}`,
  name,
  work: `${name}'s`,
  unfinished: null,
  ...more,
});
const [ann, bob] = [attempt('ann'), attempt('bob')];
const THEN = { branch: 'main', commit: 'c1', checks: 'v1', attempts: [ann, bob] };

test.each([
  [{ attempts: [bob, ann] }, [], ['id-bob', 'id-ann']],
  [{ commit: 'c2' }, ['main has moved'], []],
  [{ branch: 'next' }, ['your checkout has gone from main to next'], []],
  [{ checks: 'v2' }, ['the checks or their setup have changed'], []],
  [{ attempts: [ann, { ...bob, work: null }] }, ['bob has different work now'], ['id-ann']],
  [
    { attempts: [ann, { ...bob, unfinished: 'is still running' }] },
    ['bob has another status now'],
    ['id-ann', 'id-bob'],
  ],
  [{ attempts: [ann, { ...bob, id: 'another' }] }, ['bob has gone', 'bob has joined'], ['id-ann']],
  [{ attempts: [] }, ['ann and bob have gone'], []],
])('a basis that differs by %j has drifted so: %j', (now, changes, unaffected) => {
  expect(driftBetween(THEN, { ...THEN, ...now })).toEqual({ changes, unaffected });
});
