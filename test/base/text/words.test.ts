import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listed, nearest, shellWord } from '../../../src/base/text/words.ts';
import { anyText } from '../../support/arbitraries.ts';

test('sh reads quoted words back as they were', () => {
  const words = fc.sample(anyText, 300);
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`]);
  expect(printed.toString().split('\0').slice(0, -1)).toEqual(words);
});

test.each([
  ['sarha', 'sarah'],
  ['SARAH', 'sarah'],
  ['tmo', 'tom'],
  ['gabr', 'gabriella'],
  ['bob', undefined],
  ['x', undefined],
  ['something', undefined],
])('the nearest name to %s is %s', (typed, match) => {
  expect(nearest(typed, ['tom', 'jo', 'sarah', 'gabriella'])).toBe(match);
});

test('a long list is cut off with a count', () => {
  expect([listed(['a']), listed(['a', 'b', 'c']), listed(['a', 'b', 'c', 'd'], 2)]).toEqual([
    'a',
    'a, b and c',
    'a, b and 2 more',
  ]);
});
