import { expect, test } from 'vitest';
import { chooseNext } from '../../../src/fleet/session/next.ts';
import { stateOf } from '../../../src/fleet/status/tally.ts';

const seen = (name, status, outcome, more = {}) => ({
  agent: { name },
  pane: { session: name, activeAt: 0 },
  status,
  outcome,
  ...more,
});

test.each([
  ['waiting', 'needs-you', 'needsYou'],
  ['ready', 'failed', 'needsYou'],
  ['ready', 'interrupted', 'needsYou'],
  ['exited', 'failed', 'needsYou'],
  ['ready', 'finished', 'ready'],
  ['exited', 'finished', 'ready'],
  ['starting', 'working', 'working'],
  ['queued', 'working', 'queued'],
  ['stopped', 'interrupted', 'stopped'],
  ['unknown', 'unknown', 'unknown'],
])('%s with the outcome %s counts as %s', (status, outcome, state) => {
  expect(stateOf(seen('ann', status, outcome))).toBe(state);
});

test("an agent at a usage limit is not working, and one that can't start is not just queued", () => {
  const detail = 'at its usage limit; continuing automatically at 3pm';
  expect(stateOf(seen('ann', 'running', 'working', { detail }))).toBe('limited');
  expect(stateOf(seen('ann', 'queued', 'working', { agent: { launch_error: 'no' } }))).toBe('needsYou');
});

test('next goes round those that wait, longest first, and an open request jumps the queue', () => {
  const idle = [
    seen('new', 'ready', 'finished', { since: 9 }),
    seen('busy', 'running', 'working'),
    seen('old', 'ready', 'finished', { since: 1 }),
    seen('gone', 'stopped', 'failed', { pane: undefined }),
    seen('broken', 'ready', 'failed', { since: 5 }),
  ];
  const asking = (name, since) => seen(name, 'waiting', 'needs-you', { request: { since } });
  const after = (statuses, sessions) => sessions.map((session) => chooseNext(statuses, session)?.agent.name);
  expect(after(idle, [undefined, 'busy', 'broken', 'old', 'new'])).toEqual([
    'broken',
    'broken',
    'old',
    'new',
    'broken',
  ]);
  expect(after([...idle, asking('late', 8), asking('early', 7)], ['old', 'early', 'late'])).toEqual([
    'early',
    'late',
    'early',
  ]);
  expect(after(idle.slice(0, 2), ['new'])).toEqual([undefined]);
});
