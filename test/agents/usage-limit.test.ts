import { expect, test } from 'vitest';
import { readDialog } from '../../src/agents/programs/claude/dialog.ts';
import { replay } from '../../src/agents/programs/opencode/events.ts';
import { usageLimitOf } from '../../src/agents/usage-limit.ts';
import { classify, ServerError, toModelError } from '../../src/coder/models/failures.ts';

const limitIn = (detail) => usageLimitOf({ outcome: 'failed', detail });
const MOMENT = { resets: expect.stringMatching(/^\w{3} \d+, \d+:\d\d [AP]M \S+$/) };

test.each([
  ['at its usage limit; continuing automatically at 6:57am', '6:57am'],
  ['at its usage limit; continuing shortly', null],
  ["You've hit your session limit · resets 6:50am (America/New_York)", '6:50am (America/New_York)'],
  ["You've hit your weekly limit · resets Jan 2, 9:30am (UTC) · /upgrade", 'Jan 2, 9:30am (UTC)'],
  ["You're out of usage credits. Run /usage-credits to keep using it", null],
  [
    'You’ve hit your usage limit. Upgrade to Pro or try again at Jan 2nd, 2027 3:09 PM.',
    'Jan 2nd, 2027 3:09 PM',
  ],
  ["You've hit your usage limit. Try again in 2 days 3 hours.", 'in 2 days 3 hours'],
  ['Quota exceeded. Check your plan and billing details.', null],
  ['Your workspace is out of credits. Add credits to continue.', null],
  ['API Error: You have exhausted your capacity. Your quota will reset after 19h14m47s.', 'after 19h14m47s'],
  ['API Error: You have exhausted your daily quota on this model.', null],
])('a limit: %s', (detail, resets) => {
  expect(limitIn(detail)).toEqual({ resets });
});

test.each([
  'Context limit reached · /compact or /clear to continue',
  "You've reached your context limit",
  'EDQUOT: disk quota exceeded, write',
  'API Error: 529 Overloaded. Try again in 5 seconds.',
  'retrying: Rate limit reached',
])('no limit: %s', (detail) => {
  expect(limitIn(detail)).toBeUndefined();
});

test("a program's own dialog counts, and a command that the model wants to run doesn't", () => {
  const summary = 'Usage limit reached for gemini-2.5-flash. Access resets at 8:40 AM UTC.';
  const asking = (kind) => usageLimitOf({ outcome: 'needs-you', request: { kind, summary } });
  expect([asking('other'), asking('tool')]).toEqual([{ resets: '8:40 AM UTC' }, undefined]);
});

test("Claude Code's menu at a limit has the time from the error before it", () => {
  const options = [{ label: 'Stop and wait for limit to reset' }, { label: 'Upgrade your plan' }];
  const payload = { last_assistant_message: "You've hit your session limit · resets 3pm (UTC)" };
  const panel = { title: 'What do you want to do?', question: '', options, lines: [] };
  const request = readDialog(panel, { events: [{ name: 'StopFailure', payload }] }, undefined);
  expect(usageLimitOf({ outcome: 'needs-you', request })).toEqual({ resets: '3pm (UTC)' });
});

test('a long wait that a provider asks of opencode or of the built-in agent is a limit, and a short one is not', () => {
  function opencode(next) {
    const retry = { session: 's', type: 'retry', message: 'Too Many Requests', next };
    return replay([
      { name: 'message', at: 0, payload: { session: 's' } },
      { name: 'status', at: 0, payload: retry },
    ]).detail;
  }
  function builtin(ms) {
    const response = new Response('', { status: 429, headers: { 'retry-after-ms': String(ms) } });
    return toModelError(classify(new ServerError('Slow down', response), String), { id: 'a/b' }).message;
  }
  for (const detailAfter of [opencode, builtin])
    expect([limitIn(detailAfter(3_600_000)), limitIn(detailAfter(5000))]).toEqual([MOMENT, undefined]);
});
