import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { waitForAgents } from '../../../src/fleet/feed/wait.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sendMessage } from '../../../src/fleet/messages/send.ts';
import { stopAgents } from '../../../src/fleet/session/stop.ts';
import { sandbox } from '../../support/sandbox.ts';
import { open } from '../../support/stubs.ts';
import { installTaker, TAKER_CONFIG } from '../../support/turn-taker.ts';

function setUp(config = '') {
  const box = sandbox({ config: TAKER_CONFIG + config });
  installTaker(box);
  return {
    box,
    start: (name, prompt) => box.start(name, { agents: 'taker', prompt }),
    wait: (input = {}) => waitForAgents(box.context(), input),
    send: (name, message) => sendMessage(box.context(), { name, message }),
    read: (file) => fs.readFileSync(path.join(box.root, file), 'utf8'),
  };
}

test('waits until each is ready or has exited, or with --any for the first', async () => {
  const { box, start, wait } = setUp();
  await start('ann', 'hold ann');
  await start('bob', 'exit 3');
  expect(await wait({ any: true })).toMatchObject({
    agents: [{ reached: false }, { status: 'exited', exitCode: 3 }],
  });
  expect(await box.muster(['wait', '--timeout', '0.2s'])).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining('ann (running)'),
  });
  open(box, 'ann');
  expect(await box.muster(['wait'])).toMatchObject({ exitCode: 0, stdout: 'ann: ready\nbob: exited (3)' });
});

test('does not return on the ready from before a send, nor between queued turns', async () => {
  const { start, wait, send, read } = setUp();
  await start('ann', 'first');
  await wait();
  await send('ann', 'second');
  await wait();
  expect(read('ann.turns')).toBe('first\nsecond\n');
  await send('ann', 'third\nfourth');
  await wait();
  expect(read('ann.turns')).toBe('first\nsecond\nthird\nfourth\n');
});

test('fails rather than hangs for an agent that cannot get there', async () => {
  const { box, start, wait } = setUp();
  await start('ann', 'hold never');
  await start('bob', 'hold never');
  const waiting = wait();
  await stopAgents(box.context(), { names: ['ann'] });
  await killAgents(box.context(), { names: ['bob'] });
  expect((await waiting).problem).toMatchObject({
    kind: 'failed',
    message: expect.stringContaining('ann (stopped)'),
  });
});

test('a dialog shows what is asked, and no message gets through to answer it', async () => {
  const { box, start, wait, send } = setUp();
  await start('ann', 'ask');
  await wait({ until: ['waiting'] });
  await expect(send('ann', 'y')).rejects.toThrow('It asks: Go on? [y/n]');
  expect((await box.muster(['ls', '--usage'])).stdout).toMatch(
    /waiting \d+s .* \? +\? +\? +asks: Go on\? \[y\/n\]\nTotal: tokens unknown; cost unknown/,
  );
  expect(await box.muster(['approve', 'ann'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('muster attach ann'),
  });
  expect(await box.json(['auto', '--once'])).toMatchObject({ decision: 'left' });
  expect(await listAgents(box.context(), {})).toMatchObject([
    { status: 'waiting', request: { kind: 'other' } },
  ]);
});
