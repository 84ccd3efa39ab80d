import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinFragments } from '../../../src/coder/models/call-fragments.ts';
import { toMessage, toParts } from '../../../src/coder/models/dialect.ts';
import { classify, retryAfterMs, ServerError } from '../../../src/coder/models/failures.ts';
import { waitAfter } from '../../../src/coder/models/retry.ts';

const call = fc.record({
  name: fc.constantFrom('read_file', 'search'),
  json: fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 1 })).map((input) => JSON.stringify(input)),
  size: fc.integer({ min: 1, max: 40 }),
});

const habits = fc.record({
  index: fc.constantFrom('own', 'zero', 'none'),
  id: fc.constantFrom('first', 'every', 'none'),
  repeatsName: fc.boolean(),
  hasHeader: fc.boolean(),
});

test('calls are put together however a server numbers and divides them', () => {
  fc.assert(
    fc.property(fc.array(call, { maxLength: 4 }), habits, (calls, habit) => {
      const fragments = calls.flatMap(({ name, json, size }, n) =>
        [...(habit.hasHeader ? [''] : []), ...json.match(new RegExp(`.{1,${size}}`, 'gs'))].map(
          (piece, at) => ({
            index: { own: n, zero: 0 }[habit.index],
            id: habit.id === 'every' || (habit.id === 'first' && at === 0) ? `id${n}` : undefined,
            function: { name: at === 0 || habit.repeatsName ? name : undefined, arguments: piece },
          }),
        ),
      );
      expect(joinFragments(fragments).map((part) => part.call)).toEqual(
        calls.map(({ name, json }, n) => ({
          id: habit.id === 'none' ? '' : `id${n}`,
          name,
          arguments: json,
        })),
      );
    }),
  );
});

test('a stored message gives its parts back in order', () => {
  const part = fc.oneof(
    fc.string({ minLength: 1 }).map((text) => ({ kind: 'text', text })),
    fc.string().map((id) => ({ kind: 'call', call: { id, name: 'search', arguments: '{}' } })),
    fc.string().map((value) => ({ kind: 'sealed', value })),
  );
  fc.assert(
    fc.property(fc.array(part), (rest) => {
      const parts = [{ kind: 'sealed', value: 'first' }, ...rest];
      expect(toParts('m', JSON.parse(JSON.stringify(toMessage('m', parts))))).toEqual(parts);
    }),
  );
});

const failure = (status, message, headers) =>
  classify(new ServerError(message, new Response(null, { status, headers })), (text) => text);

test.each([
  [400, 'the request exceeds the available context size, try increasing it', 'overflow', false],
  [400, 'input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000', 'overflow', false],
  [500, 'the input length exceeds the context length', 'overflow', false],
  [413, 'Request Entity Too Large', 'overflow', false],
  [413, 'Request too large for model on tokens per minute (TPM): Limit 6000', 'rate-limit', true],
  [429, 'Too many tokens: the prompt is too long for your plan', 'rate-limit', true],
  [429, 'insufficient_quota', 'other', false],
  [429, 'Your project has hit its cap (project_spend_limit_exceeded)', 'other', false],
  [429, 'Budget has been exceeded! Current cost: 11', 'other', false],
  [500, 'tools param requires --jinja flag', 'other', false],
  [400, 'Unknown parameter', 'other', false],
  [503, '<html>Bad gateway</html>', 'other', true],
])('%i %s is %s', (status, message, reason, isTransient) => {
  expect(failure(status, message)).toMatchObject({ reason, isTransient });
});

test.each([
  [{ 'retry-after': '7' }, 7000],
  [{ 'retry-after': '7', 'retry-after-ms': '250' }, 250],
  [{ 'retry-after': 'Thu, 01 Jan 1970 00:00:09 GMT' }, 4000],
  [{ 'retry-after': 'Thu, 01 Jan 1970 00:00:01 GMT' }, 0],
  [{ 'retry-after': '-1' }, undefined],
  [{ 'retry-after': 'soon' }, undefined],
])('%j asks for %s ms', (headers, ms) => {
  expect(retryAfterMs(new Headers(headers), 5000)).toBe(ms);
});

test('the wait is what the server asks for, or else grows', () => {
  expect(waitAfter(failure(429, '', { 'retry-after': '30' }), 1)).toBe(30_000);
  const waits = [1, 2, 3, 4].map((tries) => waitAfter(failure(500, ''), tries));
  expect(waits).toEqual(waits.toSorted((a, b) => a - b));
  expect(waits[0]).toBeGreaterThanOrEqual(500);
});

test.each([
  [529, {}, 10],
  [503, {}, 10],
  [429, { 'retry-after': '1' }, 10],
  [500, {}, 0],
])('a %i with %j is waited out for %i minutes', (status, headers, minutes) => {
  let waited = 0;
  for (let tries = 1, wait = 0; wait !== undefined; tries++) {
    waited += wait;
    wait = waitAfter(failure(status, '', headers), tries, waited);
    expect(tries).toBeLessThan(25);
  }
  expect(Math.floor(waited / 60_000)).toBe(minutes);
});

test('a server that is not there is tried twice', () => {
  const cause = Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' });
  const refused = classify(new TypeError('fetch failed', { cause }), (text) => text);
  expect([1, 2].map((tries) => waitAfter(refused, tries))).toEqual([expect.any(Number), undefined]);
});
