import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { MusterError } from '../../src/base/error.ts';
import { exchange } from '../../src/fleet/service/client.ts';
import { serviceEnvironment, viewpointOf } from '../../src/fleet/service/environment.ts';
import { MAX_LOG_BYTES, openLog, readLog, writeLog } from '../../src/fleet/service/log.ts';
import { keepAccess } from '../../src/hosts/machines/access.ts';
import { machineOf } from '../../src/hosts/machines/find-machine.ts';
import { createPicker } from '../../src/service/exchange-job.ts';
import { defineRequest } from '../../src/service/job.ts';
import { createProblems } from '../../src/service/problems.ts';
import { createRetries } from '../../src/service/queue-job.ts';
import { serveRequests } from '../../src/service/socket.ts';
import { supervise } from '../../src/service/supervise.ts';
import { privateSocket } from '../../src/state/private-socket.ts';
import { sandbox } from '../support/sandbox.ts';

test("the service keeps none of its starter's credentials, marks or trust", () => {
  const kept = { HOME: '/h', PATH: '/bin', TMUX_TMPDIR: '/t', LC_ALL: 'C' };
  const names = `SSH_AUTH_SOCK KUBECONFIG OPENAI_API_KEY MUSTER_TRUST MUSTER_AGENT_ID TMUX NODE_OPTIONS GIT_CONFIG_COUNT`;
  const dropped = Object.fromEntries(names.split(' ').map((name) => [name, '1']));
  expect(serviceEnvironment({ ...kept, ...dropped })).toEqual(kept);
});

test('it answers only for callers that see the same tmux server and git settings', () => {
  const env = { HOME: '/h', TMUX_TMPDIR: '/t' };
  const isAnswered = (more) =>
    viewpointOf({ ...more, ...env, ...more }) === viewpointOf(serviceEnvironment(env));
  expect([{}, { PATH: '/x', SECRET: 's' }, { XDG_CONFIG_HOME: '' }].every(isAnswered)).toBe(true);
  expect(
    [{ TMUX_TMPDIR: '/u' }, { GIT_CONFIG_GLOBAL: '/g' }, { GIT_CONFIG_COUNT: '1' }].filter(isAnswered),
  ).toEqual([]);
});

test("it reaches each remote agent with that agent's own environment, less the keys for models", () => {
  const box = sandbox();
  const host = { name: 'far', installation: '0'.repeat(12), ssh: 'far' };
  for (const id of ['ann', 'bob']) {
    fs.mkdirSync(box.paths.agent(id), { recursive: true });
    keepAccess(box.context({ env: { SSH_AUTH_SOCK: id, ANTHROPIC_API_KEY: 'key' } }), id);
  }
  const envOf = (id, isService) => machineOf(box.context({ isService }), { id, host }).env;
  expect(['ann', 'bob'].map((id) => envOf(id, true))).toEqual([
    { SSH_AUTH_SOCK: 'ann' },
    { SSH_AUTH_SOCK: 'bob' },
  ]);
  expect([envOf('ann', false), envOf('cy', true)]).toEqual([box.env, box.env]);
});

test('the log stays bounded, keeps whole entries, and is not made again once deleted', () => {
  const { paths } = sandbox();
  fs.closeSync(openLog(paths));
  for (let n = 0; n < 200; n++) writeLog(paths, `${n} ${'x'.repeat(9000)}`);
  writeLog(paths, 'one\n2030-01-01T00:00:00Z two');
  expect(fs.statSync(paths.serviceLog).size).toBeLessThanOrEqual(MAX_LOG_BYTES);
  const lines = readLog(paths);
  expect(lines.pop()).toBe('  2030-01-01T00:00:00Z two');
  expect(lines.filter((line) => !/^\S+Z (\d+ x+|one)$/.test(line))).toEqual([]);
  fs.rmSync(paths.serviceLog);
  writeLog(paths, 'late');
  expect(fs.existsSync(paths.serviceLog)).toBe(false);
});

test('a job that throws is reported once, tried again at growing intervals, and ended when not needed', async () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const log = vi.fn();
  const service = createProblems(log);
  const starts = [];
  let isNeeded = true;
  const run = ({ signal }) => {
    if (starts.push(Date.now()) <= 4) throw new MusterError('failed', 'It broke.');
    return new Promise((resolve) => signal.addEventListener('abort', resolve));
  };
  const job = supervise({}, service, { name: 'the job', isNeeded: () => isNeeded, run });
  async function pass(seconds) {
    for (let n = 0; n < seconds; n++) {
      job.tend([]);
      await vi.advanceTimersByTimeAsync(1000);
    }
  }
  await pass(16);
  expect(starts).toEqual([0, 1000, 3000, 7000, 15_000]);
  expect(log.mock.calls).toEqual([["The service can't run the job: It broke."]]);
  expect(service.problems()).toHaveLength(1);
  await pass(11);
  expect(service.problems()).toEqual([]);
  isNeeded = false;
  await pass(1);
  expect(job.tend([])).toBe(false);
});

test('a failed launch waits ever longer, unless the config is edited or trusted', async () => {
  const box = sandbox();
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const agent = { id: 'a', name: 'ann', checkout: box.repo.dir, git_dir: path.join(box.repo.dir, '.git') };
  const retries = createRetries(box.context(), () => {});
  function secondsToRetry() {
    retries.putOff({ agent, reason: 'no' });
    let seconds = 0;
    for (; !retries.isDue(agent); seconds++) vi.advanceTimersByTime(1000);
    return seconds;
  }
  expect(retries.isDue(agent)).toBe(true);
  expect(Array.from({ length: 11 }, secondsToRetry)).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  for (const mend of [() => box.repo.write({ 'muster.yaml': 'setup: make' }), () => box.json(['trust'])]) {
    retries.putOff({ agent, reason: 'no' });
    expect(retries.isDue(agent)).toBe(false);
    await mend();
    expect(retries.isDue(agent)).toBe(true);
  }
});

test('the socket answers, streams, and outlives requests that it does not understand', async () => {
  const box = sandbox();
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const socket = privateSocket(box.paths, box.paths.service, 'socket');
  const double = defineRequest(z.int(), (_ctx, n, { send }) => {
    send('working');
    return 2 * n;
  });
  await serveRequests(box.context({ signal: closing.signal }), {}, { double }, socket);
  const onUpdate = vi.fn();
  const ask = (name, input) => exchange({ card: { socket } }, { name, input }, { onUpdate });

  const reply = await net.connect(socket).end('not json\n').setEncoding('utf8').toArray();
  expect(JSON.parse(reply.join(''))).toEqual({ error: 'The request is not understood.' });
  expect([await ask('double', 'x'), await ask('constructor'), await ask('double', 2)]).toEqual([
    undefined,
    undefined,
    4,
  ]);
  expect(onUpdate.mock.calls).toEqual([['working']]);

  // Another user could have put a socket in a folder that is not private.
  fs.chmodSync(path.dirname(socket), 0o755);
  expect(await ask('double', 2)).toBeUndefined();
});

test('idle sandboxes take turns at the exchange, unless they stir or the refs move', () => {
  let refs = 'one';
  const pick = createPicker(() => refs);
  const statuses = ['a', 'b', 'c'].map((id) => ({
    agent: { id, git_dir: '/shop/.git' },
    status: 'ready',
    pane: { activeAt: 0 },
  }));
  let now = 10_000;
  function next() {
    now += 1000;
    return pick(statuses, now).reduce((ids, { id }) => ids + id, '');
  }
  expect([next(), next(), next(), next(), next()]).toEqual(['abc', 'a', 'b', 'c', 'a']);
  refs = 'two';
  expect([next(), next()]).toEqual(['abc', 'a']);
  statuses[2].pane.activeAt = now;
  expect([next(), next()]).toEqual(['cb', 'a']);
  statuses[0].status = 'running';
  expect([next(), next()]).toEqual(['ab', 'ac']);
});
