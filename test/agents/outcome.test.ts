import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OUTCOMES, statusLabel, whyUnfinished } from '../../src/agents/outcome.ts';
import { readLastOutput } from '../../src/agents/patterns.ts';
import { STATUSES } from '../../src/agents/status.ts';

const PATTERNS = { running: '^working', ready: '^ready>$' };

test('only an agent that finished is called ready, or has no reason against it', () => {
  for (const status of STATUSES) {
    for (const outcome of OUTCOMES) {
      const label = statusLabel({ status, outcome, exitCode: 0 });
      expect(label === 'ready').toBe(status === 'ready' && outcome === 'finished');
      expect(whyUnfinished({ status, outcome }) === undefined).toBe(outcome === 'finished');
    }
  }
});

test.each([
  ['working\r\n\x1b[32mready>\x1b[0m \r\n', 'ready'],
  ['working 1\rworking 2\r\x1b[Kready>', 'ready'],
  ['ready>\r\nmore\r\nworking\r\n', 'running'],
  ['ready>\r\nmore\r\n', undefined],
  ['\x1b[9;1Hworking\x1b[1;1H\r\nready>', undefined],
  ['', undefined],
])('the last output %j reads as %s', (output, status) =>
  expect(readLastOutput(PATTERNS, output)).toBe(status),
);

test('last output reads as ready only if it ends in the ready line', () => {
  const lines = fc.array(fc.constantFrom('ready>', 'working', 'text', ''), { maxLength: 10 });
  const property = fc.property(lines, (each) => {
    expect(readLastOutput(PATTERNS, each.join('\r\n')) === 'ready').toBe(each.findLast(Boolean) === 'ready>');
  });
  fc.assert(property);
});
