import path from 'node:path';
import { expect, test } from 'vitest';
import { readIfExists } from '../../../src/base/files.ts';
import { acquireLock } from '../../../src/base/lock.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { sendMessage } from '../../../src/fleet/messages/send.ts';
import { QUIET_MS } from '../../../src/fleet/notices/gather.ts';
import { createCommandNotifier, createServiceNotifier } from '../../../src/fleet/notices/notifier.ts';
import { sendNotice } from '../../../src/fleet/notices/send.ts';
import { stopAgents } from '../../../src/fleet/session/stop.ts';
import { readAgentStatuses } from '../../../src/fleet/status/read-status.ts';
import { autoApprovalLock } from '../../../src/state/locks.ts';
import { readAgents } from '../../../src/state/store.ts';
import { sandbox } from '../../support/sandbox.ts';
import { open } from '../../support/stubs.ts';
import { installTaker, TAKER_CONFIG } from '../../support/turn-taker.ts';

const NOTIFY =
  'notify: echo "$MUSTER_EVENT [$MUSTER_AGENT/$MUSTER_AGENTS] $MUSTER_MESSAGE$TOKEN" >> "$SANDBOX/heard"\n';

function setUp(config = NOTIFY) {
  const box = sandbox({ config: TAKER_CONFIG + config });
  installTaker(box);
  const read = (ctx = box.context()) => readAgentStatuses(ctx, readAgents(box.paths));
  let readAt = 0;
  let taken = 0;
  return {
    box,
    start: (name, prompt, context = {}) => box.start(name, { agents: 'taker', prompt }, context),
    service: (ctx = box.context()) => createServiceNotifier(ctx, sendNotice),
    reach: (expected) =>
      expect.poll(async () => (await read()).map(({ status }) => status).join()).toBe(expected),
    /** Gives the notifiers two readings, far enough apart to complete a group. Returns what is newly heard. */
    async hear(notifiers, ctx = undefined) {
      const statuses = await read(ctx);
      for (const time of [++readAt, ++readAt])
        for (const notifier of notifiers) notifier.take({ statuses, readAt: time * QUIET_MS });
      await Promise.all(notifiers.map((notifier) => notifier.settled()));
      const fresh = (readIfExists(path.join(box.root, 'heard')) ?? '').slice(taken);
      taken += fresh.length;
      return fresh.trimEnd();
    },
  };
}

test('each event is announced once, whoever watches, and agents that finish together make one notice', async () => {
  const { box, start, service, reach, hear } = setUp();
  for (const name of ['ann', 'bob', 'cy', 'di']) await start(name, `hold ${name < 'c' ? 'both' : 'never'}`);
  const watchers = [1, 2].map(() => createCommandNotifier(box.context(), expect.unreachable));
  expect(await hear(watchers)).toBe('');

  open(box, 'both');
  await killAgents(box.context(), { names: ['cy'] });
  await stopAgents(box.context(), { names: ['di'] });
  await reach('ready,ready,stopped');
  const said = 'has finished: working on hold ready>';
  expect(await hear([...watchers, service()])).toBe(
    `finished [ann/ann bob] 2 agents have finished: ann and bob | shop | Task: hold both | ann ${said} | bob ${said}`,
  );
  expect(await hear([...watchers, service()])).toBe('');

  await sendMessage(box.context(), { name: 'ann', message: 'ask' });
  await reach('waiting,ready,stopped');
  expect(await hear(watchers)).toBe('waiting [ann/ann] ann asks: Go on? [y/n] | shop | Task: hold both');

  await sendMessage(box.context(), { name: 'bob', message: 'exit 9' });
  await reach('waiting,exited,stopped');
  expect(await hear([service()])).toMatch(
    /^died \[bob\/bob\] bob exited with code 9 \| .* Last said: .*working on exit$/,
  );
});

test('a request is announced only once auto has left it', async () => {
  const { box, start, service, reach, hear } = setUp();
  const ann = await start('ann', 'ask');
  await reach('waiting');
  const notifier = service();
  const deciding = await acquireLock(autoApprovalLock(box.paths, ann.id));
  expect(await hear([notifier])).toBe('');
  await deciding.release();
  expect(await hear([notifier])).toContain('ann asks');
});

test("the command gets its launcher's environment, and a watcher on another tmux server announces no death", async () => {
  const { box, start, service, reach, hear } = setUp();
  await start('ann', 'work', { env: { ...box.env, TOKEN: ' from ann' } });
  await reach('ready');
  const astray = box.context({ env: { ...box.env, TMUX_TMPDIR: box.home } });
  expect(await hear([service(astray)], astray)).toBe('');
  expect(await hear([service()])).toMatch(/^finished .* from ann$/);
});

test('with no notify command, no key is stored, and an open terminal rings', async () => {
  const { box, start, reach, hear } = setUp('');
  for (const name of ['notify-send', 'osascript']) box.program(name, 'true');
  const ann = await start('ann', 'hold ann', { env: { ...box.env, API_KEY: 'made-up-key' } });
  expect(readIfExists(path.join(box.paths.agent(ann.id), 'launcher.job'))).toMatch(
    /^(?!.*made-up-key).*TMUX_TMPDIR/,
  );
  const alerts = [];
  const bySsh = box.context({ env: { ...box.env, SSH_CONNECTION: '::1 1 ::1 22' } });
  const watcher = createCommandNotifier(bySsh, (message) => alerts.push(message));
  await hear([watcher]);
  open(box, 'ann');
  await reach('ready');
  await hear([watcher]);
  expect(alerts).toEqual(['ann has finished | shop | Task: hold ann | Last said: working on hold ready>']);
});
