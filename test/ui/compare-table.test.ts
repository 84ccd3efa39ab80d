import { expect, test } from 'vitest';
import { NO_EVIDENCE } from '../../src/fleet/evidence/evidence.ts';
import { renderComparison } from '../../src/ui/compare-table.ts';
import { PLAIN } from '../../src/ui/terminal.ts';

test('a terminal too narrow for every column still shows why an attempt is out', () => {
  const checks = ['unit', 'types', 'lint'].map((name) => ({ name, passed: name !== 'lint', durationMs: 0 }));
  const blank = {
    program: 'claude',
    status: 'ready',
    checks: [],
    conflicts: [],
    flags: [],
    sameAs: null,
    evidence: NO_EVIDENCE,
  };
  const size = { added: 1, removed: 0, workedMs: null, costUsd: null };
  const attempts = [
    { ...blank, ...size, rank: 1, name: 'ann', outcome: 'failed', checks },
    { ...blank, ...size, rank: 2, name: 'bob', outcome: 'conflict', conflicts: ['a.txt'] },
  ];
  expect(renderComparison(attempts, PLAIN, 30).join('\n')).toMatch(
    /ann.*\n +fails lint\n.*bob.*\n +not checked, since it conflicts/,
  );
});

test("each attempt's last message is under its row, and is named where attempts share a row", () => {
  const attempt = (name, lastMessage, sameAs = null) => ({
    ...{ name, lastMessage, sameAs, rank: 1, program: 'claude', outcome: 'unchecked', evidence: NO_EVIDENCE },
    ...{ checks: [], conflicts: [], flags: [], added: 1, removed: 0, workedMs: null, costUsd: null },
  });
  const attempts = [
    attempt('ann', 'Fixed.'),
    attempt('bob', 'A guess.', 'ann'),
    attempt('cat', 'No\n\nluck.'),
  ];
  expect(renderComparison(attempts, PLAIN, 80).join('\n')).toMatch(
    /ann = bob.*\n +ann said: Fixed\.\n +bob said: A guess\.\n.*cat.*\n +said: No luck\.\n/,
  );
});
