import fc from 'fast-check';
import { expect, test } from 'vitest';
import { occasionOf } from '../../../src/fleet/notices/event.ts';
import { createGatherer, LONGEST_MS, QUIET_MS } from '../../../src/fleet/notices/gather.ts';

const seen = (id, more = {}) => ({
  agent: { id, checkout: '/shop' },
  status: 'ready',
  outcome: 'finished',
  startedAt: 1,
  since: 2,
  ...more,
});
const idsOf = (groups) => groups.map((group) => group.map(({ agent }) => agent.id).join(' '));

test('events are grouped by kind and checkout, and one that is soon over is never given', () => {
  const { take } = createGatherer(() => false);
  const elsewhere = seen('d', { agent: { id: 'd', checkout: '/blog' } });
  const lasting = [seen('a'), seen('b'), seen('c', { outcome: 'failed' }), elsewhere];
  expect(take([seen('a'), seen('brief')], 0)).toEqual([]);
  expect(take(lasting, QUIET_MS - 1)).toEqual([]);
  expect(idsOf(take(lasting, 2 * QUIET_MS))).toEqual(['a b', 'c', 'd']);
  expect(take(lasting, 9 * QUIET_MS)).toEqual([]);
});

test('however agents finish, each is given once, and in good time', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(60), { maxLength: 40 }), (ticks) => {
      const { take } = createGatherer(() => false);
      const given = [];
      for (let tick = 0; tick <= 80; tick++) {
        const statuses = ticks.flatMap((at, n) => (at <= tick ? seen(n) : []));
        for (const { agent } of take(statuses, tick * 500).flat()) {
          expect((tick - ticks[agent.id]) * 500).toBeLessThanOrEqual(LONGEST_MS);
          given.push(agent.id);
        }
      }
      expect(given.toSorted((a, b) => a - b)).toEqual(ticks.map((_, n) => n));
    }),
  );
});

test("a remote agent's occasion is the same under any correction of its host's clock", () => {
  const remote = (skew, since) =>
    occasionOf(seen('a', { agent: { host: {} }, startedAt: 1.7e12 + 0.25 + skew, since: since + skew }));
  expect(remote(5000, 1.8e12)).toBe(remote(0, 1.8e12));
  expect(remote(0, 1.8e12 + 5000)).not.toBe(remote(0, 1.8e12));
});
