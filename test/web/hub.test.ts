import { once } from 'node:events';
import { setImmediate as settled } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createHub, MAX_IN_FLIGHT_CHARS } from '../../src/web/hub.ts';

const PIECE = 40_000;

/** One topic, a growing list, and tabs that read only when they are told to. */
function scene() {
  const topic = { items: [], running: 0, send() {} };
  const list = {
    async run({ signal }, _, send) {
      Object.assign(topic, { send, running: topic.running + 1 });
      signal.addEventListener('abort', () => topic.running--);
      send({ all: [...topic.items] });
      await once(signal, 'abort');
    },
    fold: (whole, data) => (data.all ? data : { all: [...whole.all, data.one] }),
  };
  const hub = createHub({ list }, () => ({}));
  function add() {
    topic.items.push(String(topic.items.length).padEnd(PIECE));
    topic.send({ one: topic.items.at(-1) });
  }
  function open(items = []) {
    const tab = { items, unread: [], wholes: 0 };
    const { want, close } = hub.connect((text) => new Promise((done) => tab.unread.push({ text, done })));
    want([{ key: 'k', topic: 'list' }]);
    async function read() {
      const { text, done } = tab.unread.shift();
      const { all, one } = JSON.parse(text).data;
      if (all) tab.wholes++;
      tab.items = all ?? [...tab.items, one];
      done();
      await settled();
    }
    return Object.assign(tab, { read, close });
  }
  return { topic, add, open };
}

test('however tabs stall and drop, they share one watcher, and miss and double nothing', async () => {
  const step = fc.tuple(fc.constantFrom('add', 'add', 'add', 'read', 'drop'), fc.nat(1));
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 40 }), async (steps) => {
    const { topic, add, open } = scene();
    const tabs = [open(), open()];
    for (const [action, n] of steps) {
      if (action === 'add') add();
      if (action === 'read' && tabs[n].unread.length > 0) await tabs[n].read();
      if (action === 'drop') {
        tabs[n].close();
        tabs[n] = open(tabs[n].items);
      }
      expect(topic.running).toBe(1);
      expect(tabs[n].items.map(Number)).toEqual([...tabs[n].items.keys()]);
    }
    for (const tab of tabs) {
      while (tab.unread.length > 0) await tab.read();
      expect(tab.items.map(Number)).toEqual([...topic.items.keys()]);
      tab.close();
    }
    expect(topic.running).toBe(0);
  });
  await fc.assert(property, { numRuns: 25 });
});

test('little waits for a stalled tab, and a large whole does not call for another', async () => {
  const { add, open } = scene();
  const tab = open();
  for (let n = 0; n < 100; n++) add();
  expect(tab.unread.map(({ text }) => text).join('').length).toBeLessThan(MAX_IN_FLIGHT_CHARS + 2 * PIECE);
  const late = open();
  add();
  while (late.unread.length > 0) await late.read();
  expect([late.wholes, late.items.length]).toEqual([1, 101]);
});
