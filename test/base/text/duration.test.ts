import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../../src/base/text/duration.ts';

const UNITS = { ms: 1, s: 1000, seconds: 1000, m: 60_000, MIN: 60_000, h: 3_600_000, Days: 86_400_000 };

test('parts add up, however they are spaced', () => {
  const space = fc.constantFrom('', ' ', '  ');
  const part = fc.tuple(fc.nat(999), space, fc.constantFrom(...Object.keys(UNITS)), space);
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), (parts) => {
      const total = parts.reduce((sum, [amount, , unit]) => sum + amount * UNITS[unit], 0);
      expect(parseDuration(parts.flat().join(''))).toBe(total);
    }),
  );
});

test('a bare number is seconds, and fractions count', () => {
  expect(['90', ' 1.5 min ', '0'].map(parseDuration)).toEqual([90_000, 90_000, 0]);
});

test.each(['', 'soon', '-5s', '1h30', '1,5h', '1.5.2s', '5 months', '1e3', '9'.repeat(400)])(
  'text that is no duration is refused (%#)',
  (text) => expect(parseDuration(text)).toBeUndefined(),
);

test('a formatted duration reads back as more than half of it, and never more than all', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1000 }), (ms) => {
      const read = parseDuration(formatDuration(ms));
      expect(read).toBeLessThanOrEqual(ms);
      expect(read).toBeGreaterThan(ms / 2);
    }),
  );
  expect([-5, 999, 60_000].map(formatDuration)).toEqual(['0s', '0s', '1m']);
});
