import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createFeed } from '../../../src/fleet/feed/feed.ts';
import { followFleet } from '../../../src/fleet/feed/follow.ts';
import { serveFeed } from '../../../src/fleet/feed/serve.ts';
import { keepUnchanged, NO_UPDATE } from '../../../src/fleet/feed/update.ts';
import { applyDelta } from '../../../src/fleet/feed/wire.ts';
import { wantedForWork, workChanges } from '../../../src/fleet/feed/work.ts';
import { readAgents } from '../../../src/state/store.ts';
import { subscribe } from '../../support/following.ts';
import { sandbox } from '../../support/sandbox.ts';

/** A feed of one agent on a host, each of whose answers the test gives by calling the next function in `questions`. */
async function withHost() {
  const box = sandbox();
  await box.start('ann');
  const state = box.state();
  for (const agent of Object.values(state.agents))
    agent.host = { name: 'far', installation: '0'.repeat(12), ssh: 'far' };
  fs.writeFileSync(box.paths.state, JSON.stringify(state));
  const questions = [];
  const createStatusReader = () => (agents) =>
    new Promise((resolve) =>
      questions.push((seen) => resolve(agents.map((agent) => ({ agent, outcome: 'unknown', ...seen })))),
    );
  const feed = createFeed(box.context({ hosts: async () => ({ createStatusReader }) }));
  async function asked() {
    await expect.poll(() => questions.length).toBe(1);
    return questions.pop();
  }
  return { asked, join: () => subscribe((onUpdate, signal) => feed.follow({}, onUpdate, signal)) };
}

test('a subscriber is given no reading, and no answer of a host, that was begun before it came', async () => {
  const { asked, join } = await withHost();
  const early = join();
  const askedAt = Date.now();
  const answer = await asked();
  await expect.poll(Date.now).toBeGreaterThan(askedAt);
  const late = join();
  answer({ status: 'ready', askedAt });
  await early.shows({ ann: 'ready' });
  expect(late.updates).toEqual([]);

  // A slow host's last answer stands in while the next is on its way.
  (await asked())({ status: 'ready', askedAt });
  await late.shows({ ann: 'unknown' });
  await early.shows({ ann: 'ready' });
  (await asked())({ status: 'running', askedAt: Date.now() });
  await late.shows({ ann: 'running' });
});

test('recent statuses are given only for agents that are followed, and whose records are the same', async () => {
  const box = sandbox();
  const { id } = await box.start('ann', { agents: 'true' });
  await box.start('bob', { agents: 'true' });
  const [ann, bob] = ['ann', 'bob'].map((name) => readAgents(box.paths).find((each) => each.name === name));
  const feed = createFeed(box.context());
  expect(feed.recent([ann])).toBeUndefined();
  subscribe((onUpdate, signal) => feed.follow({ ids: [id] }, onUpdate, signal));
  await expect.poll(() => feed.recent([ann])).toMatchObject([{ status: 'exited' }]);
  expect([feed.recent([ann, bob]), feed.recent([{ ...ann, phase: 'removing' }])]).toEqual([
    undefined,
    undefined,
  ]);
});

test('each subscriber gets only its own agents, and one that throws or a bad state ends no other', async () => {
  const box = sandbox();
  const ann = await box.start('ann', { agents: 'true' });
  await box.start('bob', { agents: 'true' });
  const feed = createFeed(box.context());
  const join = (wanted) => subscribe((onUpdate, signal) => feed.follow(wanted, onUpdate, signal));
  const [all, one, none] = [{}, { ids: [ann.id] }, { gitDir: '/elsewhere' }].map(join);
  const broken = feed.follow({}, () => JSON.parse('{'), new AbortController().signal);
  await expect(broken).rejects.toThrow(SyntaxError);
  await all.shows({ ann: 'exited', bob: 'exited' });
  await one.shows({ ann: 'exited' });
  expect(none.updates.at(-1).statuses).toEqual([]);

  const state = fs.readFileSync(box.paths.state);
  fs.writeFileSync(box.paths.state, '{');
  await expect.poll(() => all.updates.at(-1).problem?.message).toContain('state.json');
  await all.shows({ ann: 'exited', bob: 'exited' });
  fs.writeFileSync(box.paths.state, state);
  await expect.poll(() => all.updates.at(-1).problem).toBeUndefined();
});

test('a follower of work is told of an edit by hand that leaves the line counts as they were', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  ann.write({ note: 'one\n' });
  const { updates } = subscribe((onUpdate, signal) =>
    followFleet(box.context({ signal }), wantedForWork(ann.id), onUpdate),
  );
  await expect.poll(() => updates.at(-1)?.works).toHaveLength(1);
  const hasChanged = workChanges();
  expect([hasChanged(updates.at(-1)), hasChanged(updates.at(-1))]).toEqual([true, false]);
  ann.write({ note: 'two\n' });
  await expect.poll(() => hasChanged(updates.at(-1))).toBe(true);
});

/** Serves a feed whose updates the test gives by calling `push`. */
function served(isBehind = () => false) {
  const stop = new AbortController();
  const line = { sent: [], stop: () => stop.abort() };
  const follow = (_, onUpdate, signal) =>
    new Promise((resolve) => {
      line.push = onUpdate;
      signal.addEventListener('abort', resolve);
    });
  const send = (delta) => line.sent.push(JSON.parse(JSON.stringify(delta)));
  line.done = serveFeed({}, { feed: { follow }, send, isBehind }, stop.signal);
  return line;
}

test('a caller is sent nothing while it is behind, and then only what it needs to be current', () => {
  const rows = fc.uniqueArray(fc.record({ id: fc.constantFrom('a', 'b', 'c', 'd'), added: fc.nat(1) }), {
    selector: ({ id }) => id,
  });
  const step = fc.record({ rows, isBehind: fc.boolean() });
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      let isBehind = false;
      const line = served(() => isBehind);
      let [update, received] = [NO_UPDATE, NO_UPDATE];
      for (const now of steps) {
        isBehind = now.isBehind;
        update = { ...update, rows: keepUnchanged(update.rows, now.rows, ({ id }) => id) };
        line.push(update);
        expect(line.sent).toHaveLength(isBehind ? 0 : 1);
        if (isBehind) continue;
        received = applyDelta(received, line.sent.pop());
        expect(received.rows).toEqual(now.rows);
        line.push(update);
        expect(line.sent.pop()).toEqual({ readAt: 0 });
      }
      line.stop();
    }),
  );
});

test("a caller is left to ask a host that the service can't reach", async () => {
  const line = served();
  line.push({ ...NO_UPDATE, statuses: [{ status: 'unknown', silence: { message: 'Permission denied' } }] });
  await line.done;
  expect(line.sent).toEqual([]);
});
