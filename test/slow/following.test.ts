import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { followFleet } from '../../src/fleet/feed/follow.ts';
import { waitForAgents } from '../../src/fleet/feed/wait.ts';
import { sendMessage } from '../../src/fleet/messages/send.ts';
import { ensureService } from '../../src/fleet/service/ensure.ts';
import { findService } from '../../src/fleet/service/presence.ts';
import { subscribe } from '../support/following.ts';
import { sandbox } from '../support/sandbox.ts';
import { open } from '../support/stubs.ts';
import { installTaker, TAKER_CONFIG } from '../support/turn-taker.ts';

/** One agent that is ready. The calls to tmux of a follower in this process are logged, and the service's are not. */
async function setUp() {
  const box = sandbox({ config: TAKER_CONFIG });
  installTaker(box);
  const log = path.join(box.root, 'calls');
  const tmux = execFileSync('sh', ['-c', 'command -v tmux'], { env: box.env, encoding: 'utf8' }).trim();
  fs.writeFileSync(log, '');
  box.program('tmux', `[ -z "$CALLS" ] || echo "$*" >> "$CALLS"\nexec ${tmux} "$@"`);
  const ann = await box.start('ann', { agents: 'taker', prompt: 'write note' });
  const calls = () => fs.readFileSync(log, 'utf8').split('\n').filter(Boolean);
  function follow(wanted = {}, env = {}) {
    const ctx = box.context({ env: { ...box.env, CALLS: log, ...env } });
    return subscribe((onUpdate, signal) => followFleet({ ...ctx, signal }, wanted, onUpdate));
  }
  async function startService(env = {}) {
    ensureService(box.context({ env: { ...box.env, ...env } }));
    await expect.poll(() => findService(box.paths)?.card).toBeDefined();
    return findService(box.paths).pid;
  }
  const send = (message) => sendMessage(box.context(), { name: 'ann', message });
  return { box, ann, calls, follow, startService, send };
}

/** Waits for a few updates in a row that cost this process no call to tmux. */
async function untilFree({ updates }, calls) {
  let since = { calls: -1, updates: 0 };
  await expect
    .poll(() => {
      if (calls().length !== since.calls) since = { calls: calls().length, updates: updates.length };
      return updates.length - since.updates;
    })
    .toBeGreaterThan(2);
}

test('a feed at rest starts no tmux, and still sees what only the screen shows', async () => {
  const { box, ann, calls, follow } = await setUp();
  const follower = follow();
  await follower.shows({ ann: 'ready' });
  await untilFree(follower, calls);
  expect(follower.updates.at(-1).statuses).toBe(follower.updates.at(-2).statuses);
  box.tmux('send-keys', '-t', `=${ann.session}:agent`, 'ask', 'Enter');
  await follower.shows({ ann: 'waiting' });
  box.tmux('kill-server');
  await follower.shows({ ann: 'stopped' });
});

test('a follower moves to the service when it starts, and reads for itself when it hangs or dies', async () => {
  const { box, calls, follow, startService, send } = await setUp();
  const follower = follow({ rows: { usage: false } });
  await expect.poll(() => follower.updates.at(-1)?.rows).toMatchObject([{ status: 'ready', added: 1 }]);
  const measured = follower.updates.length - 1;
  // While the agent works, a feed in this process would call tmux for every update.
  await send('hold first');
  const pid = await startService();
  await untilFree(follower, calls);

  process.kill(pid, 'SIGSTOP');
  open(box, 'first');
  await follower.shows({ ann: 'ready' });
  process.kill(pid, 'SIGCONT');
  await send('hold second');
  await follower.shows({ ann: 'running' });
  await untilFree(follower, calls);

  process.kill(pid, 'SIGKILL');
  open(box, 'second');
  await follower.shows({ ann: 'ready' });
  for (const update of follower.updates.slice(measured)) {
    expect(update.problem).toBeUndefined();
    expect(update.rows).toMatchObject([{ added: 1 }]);
  }
});

test('wait, through a service that has seen the agent ready, waits for the turn that was just sent', async () => {
  const { box, follow, startService, send } = await setUp();
  await startService();
  await follow().shows({ ann: 'ready' });
  await send('second');
  await waitForAgents(box.context(), {});
  expect(fs.readFileSync(path.join(box.root, 'ann.turns'), 'utf8')).toBe('write note\nsecond\n');
});

test.each([
  ['sees another tmux server', (box) => ({ TMUX_TMPDIR: box.home })],
  ["can't run tmux", (box) => ({ PATH: box.home })],
])('a service that %s is not believed', async (_, envOf) => {
  const { box, follow, startService } = await setUp();
  await startService(envOf(box));
  const follower = follow();
  await follower.shows({ ann: 'ready' });
  for (const { problem, statuses } of follower.updates)
    expect([problem, statuses[0].status]).toEqual([undefined, expect.not.stringMatching('stopped')]);
});
