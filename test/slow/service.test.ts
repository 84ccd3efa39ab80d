import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { newHolderName } from '../../src/base/lock-holder.ts';
import { isAlive } from '../../src/base/processes.ts';
import { diagnose } from '../../src/fleet/doctor/doctor.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { warm } from '../../src/fleet/pool/warm.ts';
import { readLog } from '../../src/fleet/service/log.ts';
import { findService, hasFailedToStart } from '../../src/fleet/service/presence.ts';
import { serviceStatus } from '../../src/fleet/service/status.ts';
import { serviceLock } from '../../src/state/locks.ts';
import { resolvePaths } from '../../src/state/paths.ts';
import { CLI, sandbox } from '../support/sandbox.ts';
import { gate, open } from '../support/stubs.ts';

/** A sandbox with one agent, and a service that a command with `env` has started. */
async function served(env = {}, options = {}) {
  const box = sandbox(options);
  const sam = await box.start('sam');
  await box.json(['ls'], { env });
  await expect.poll(() => findService(box.paths)?.card).toBeDefined();
  return { box, sam, pid: findService(box.paths).pid };
}

const logOf = (box) => readLog(box.paths).join('\n');

const findings = async (box, fix) =>
  (await diagnose(box.context(), { fix })).filter(({ subject }) => subject === 'service');

/** Installs a program that notes its name and $SECRET, and then waits at a gate. Returns a reader of the notes. */
function installWorker(box) {
  box.program('worker', `echo "$MUSTER_AGENT $SECRET" >> "$SANDBOX/started"; ${gate('$MUSTER_AGENT')}`);
  return () => readIfExists(path.join(box.root, 'started'))?.trim().split('\n') ?? [];
}

const queueTwo = (box, options = {}) =>
  box.json(['prompt', 'a task', '--name=w', '--agents=worker:2', '--max-running=1'], options);

test('it starts with the first agent, is stopped on request, comes back, and ends with the last', async () => {
  const box = sandbox();
  await box.json(['ls']);
  expect(await box.json(['service', 'status'])).toMatchObject({ running: false, pid: null });
  await box.json(['prompt', '--agents=idle', 'a task']);
  const { pid } = await box.json(['service', 'status']);
  expect(await findings(box)).toMatchObject([{ level: 'ok', message: `running as pid ${pid}` }]);
  expect(fs.statSync(box.paths.service).mode & 0o777).toBe(0o700);

  expect(await box.json(['service', 'stop'])).toEqual({ stopped: true, pid });
  expect([isAlive(pid), findService(box.paths), box.sessions().length]).toEqual([false, undefined, 1]);
  await Promise.all([1, 2, 3].map(() => box.json(['history'])));
  const second = await serviceStatus(box.paths);
  await box.json(['kill', 'all']);
  await expect.poll(() => isAlive(second.pid)).toBe(false);
  const { stdout } = await box.muster(['service', 'logs']);
  expect(stdout.match(/Started|told to|nothing to watch/g)).toEqual([
    'Started',
    'told to',
    'Started',
    'nothing to watch',
  ]);
});

test('it ends when its data folder is deleted, and puts nothing back', async () => {
  const { box, pid } = await served();
  fs.renameSync(box.paths.data, path.join(box.root, 'gone'));
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(fs.existsSync(box.paths.data)).toBe(false);
});

test('it serves a data folder whose path is too long for a socket, and reset leaves nothing of it', async () => {
  const box = sandbox();
  const env = { XDG_DATA_HOME: path.join(box.root, 'long'.repeat(40)) };
  await box.json(['prompt', '--agents=idle', 'a task'], { env });
  const paths = resolvePaths({ ...box.env, ...env });
  const { answering, pid } = await serviceStatus(paths);
  const { socket } = findService(paths).card;
  expect(answering).toBe(true);
  await box.json(['reset', '--yes'], { env });
  expect([isAlive(pid), fs.existsSync(path.dirname(socket))]).toEqual([false, false]);
});

test('ls is right while it is suspended, and doctor ends it', async () => {
  const { box, sam, pid } = await served();
  process.kill(pid, 'SIGSTOP');
  sam.write({ 'a.txt': 'one\n' });
  expect(await box.json(['ls'])).toMatchObject([{ name: 'sam', added: 1 }]);
  await expect.poll(() => findService(box.paths).isStopped).toBe(true);
  expect(await serviceStatus(box.paths)).toMatchObject({ running: true, pid, answering: false });
  expect(await findings(box, true)).toMatchObject([{ level: 'fixed' }]);
  expect(isAlive(pid)).toBe(false);
});

test('a command replaces one whose heartbeat has stopped', async () => {
  const { box, pid } = await served();
  process.kill(pid, 'SIGSTOP');
  await expect.poll(() => findService(box.paths).isStopped).toBe(true);
  fs.utimesSync(`${serviceLock(box.paths)}.lock`, 0, 0);
  await box.json(['history']);
  await expect.poll(() => serviceStatus(box.paths)).toMatchObject({ answering: true });
  expect([isAlive(pid), logOf(box)]).toEqual([false, expect.stringContaining('has hung')]);
});

test('stop leaves alone a process that has only taken over the pid', async () => {
  const box = sandbox();
  const other = spawn('sleep', ['600'], { env: box.env });
  const holder = newHolderName()
    .replace(/^\d+/, other.pid)
    .replace(/_[^_]*_/, '_1_');
  const lock = `${serviceLock(box.paths)}.lock`;
  fs.mkdirSync(path.join(lock, holder), { recursive: true });
  const later = new Date(Date.now() + 3_600_000);
  fs.utimesSync(lock, later, later);
  expect(await box.muster(['service', 'stop'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('left as it is'),
  });
  expect(isAlive(other.pid)).toBe(true);
});

test('a newer build replaces it, and the older one then leaves it be', async () => {
  const { box, pid } = await served();
  const dist = path.join(box.root, 'newer');
  fs.cpSync(path.dirname(CLI), dist, { recursive: true });
  const manifest = path.join(dist, 'build.json');
  const build = JSON.parse(fs.readFileSync(manifest, 'utf8'));
  const stamp = { ...build.stamp, id: 'f'.repeat(build.stamp.id.length), builtAt: build.stamp.builtAt + 1 };
  fs.writeFileSync(manifest, JSON.stringify({ ...build, stamp }));
  await execa(process.execPath, [path.join(dist, 'cli.js'), 'ls'], {
    cwd: box.repo.dir,
    env: box.env,
    extendEnv: false,
  });
  await expect.poll(() => findService(box.paths)?.card?.build).toEqual(stamp);
  const newer = findService(box.paths).pid;
  expect(isAlive(pid)).toBe(false);
  expect(await box.json(['ls'])).toMatchObject([{ name: 'sam' }]);
  expect(await serviceStatus(box.paths)).toMatchObject({ pid: newer });
});

test("one that a stray command started on another tmux server gives way to the agents' own", async () => {
  const box = sandbox();
  await box.start('sam');
  const stray = { env: { TMUX_TMPDIR: box.home } };
  await box.json(['history'], stray);
  await expect.poll(() => findService(box.paths)?.card?.tmuxDir).toBe(box.home);
  expect(await box.json(['ls'])).toMatchObject([{ status: expect.toBeOneOf(['running', 'unknown']) }]);
  await expect.poll(() => findService(box.paths)?.card?.tmuxDir).toBe(box.env.TMUX_TMPDIR);
  const { pid } = findService(box.paths);
  await box.json(['history'], stray);
  expect(await serviceStatus(box.paths)).toMatchObject({ pid });
});

test("a queued agent, a tmux server and a refill get their own caller's environment, never the starter's", async () => {
  const { box } = await served({ SECRET: 'starter', STARTER_ONLY: '1' });
  const started = installWorker(box);
  const cafe = box.newRepository('cafe', {
    'muster.yaml': 'pool: 1\nsetup: echo "$SECRET$STARTER_ONLY" >> "$SANDBOX/setups"\n',
  });
  await queueTwo(box, { cwd: cafe.dir, env: { SECRET: 'caller' } });
  await expect.poll(started).toEqual(['w caller']);
  box.tmux('kill-server');
  await expect.poll(started).toEqual(['w caller', 'w-2 caller']);
  expect(box.tmux('show-environment', '-g')).not.toContain('STARTER_ONLY');
  await expect.poll(() => fs.readdirSync(box.paths.refills)).toEqual([]);
  expect(readIfExists(path.join(box.root, 'setups'))).toBe('caller\n'.repeat(3));
});

test('a launch that keeps failing backs off, shows in ls, and goes ahead once the config is trusted', async () => {
  const box = sandbox();
  const started = installWorker(box);
  await queueTwo(box);
  // The prompt's MUSTER_TRUST must not cover this later edit.
  box.repo.write({ 'muster.yaml': 'setup: "true"\n' });
  open(box, 'w');
  await expect
    .poll(() =>
      logOf(box)
        .match(/(?<=Can't start w-2 of shop, and will try again in )\w+/g)
        ?.slice(0, 2),
    )
    .toEqual(['1s', '2s']);
  const untrusting = box.context({ env: { ...box.env, MUSTER_TRUST: '' } });
  expect((await listAgents(untrusting, {}))[1].detail).toMatch(/^can't start: run muster trust/);
  await box.json(['trust']);
  await expect.poll(started).toHaveLength(2);
  await expect.poll(() => JSON.stringify(box.state())).not.toContain('launch_error');
});

test('a refill that fails is logged, and ls warns of it until the pool is put right', async () => {
  const box = sandbox({ config: 'pool: 1\nsetup: test -e "$SANDBOX/mended"\n' });
  await box.start('sam');
  await expect.poll(() => logOf(box)).toContain("Can't refill the pool of shop");
  expect((await box.muster(['ls'])).stderr).toMatch(/^warning: Can't refill the pool of shop: setup/);
  fs.writeFileSync(path.join(box.root, 'mended'), '');
  await warm(box.context(), { size: 1 });
  expect((await box.muster(['ls'])).stderr).toBe('');
});

test('without a socket it still runs the queue, and doctor says why it is silent', async () => {
  const box = sandbox();
  const started = installWorker(box);
  fs.mkdirSync(box.paths.service, { recursive: true });
  fs.mkdirSync(box.paths.serviceCard);
  await queueTwo(box);
  open(box, 'w');
  await expect.poll(started).toHaveLength(2);
  expect(await findings(box)).toMatchObject([
    { level: 'problem', message: expect.stringContaining("doesn't answer") },
  ]);
  expect(logOf(box)).toContain("Can't open the socket");
});

test("when it can't start, wait moves the queue itself, and doctor reports it", async () => {
  const box = sandbox();
  const started = installWorker(box);
  fs.mkdirSync(path.dirname(serviceLock(box.paths)), { recursive: true });
  fs.symlinkSync('service.lock', `${serviceLock(box.paths)}.lock`);
  await queueTwo(box);
  for (const name of ['w', 'w-2']) open(box, name);
  expect(await box.json(['wait'])).toMatchObject([{ status: 'exited' }, { status: 'exited' }]);
  expect(started()).toHaveLength(2);
  await expect.poll(() => hasFailedToStart(box.paths)).toBe(true);
  expect(await findings(box)).toMatchObject([
    { level: 'problem', message: expect.stringMatching(/didn't start.*ELOOP/) },
  ]);
});

test('doctor finds no fault in a start that was cut short', async () => {
  const box = sandbox();
  await box.start('sam');
  const markStart = (pid, secondsAgo) => {
    fs.writeFileSync(box.paths.serviceStarting, pid);
    const time = Date.now() / 1000 - secondsAgo;
    fs.utimesSync(box.paths.serviceStarting, time, time);
  };
  markStart(String(process.pid), 6);
  expect(hasFailedToStart(box.paths), 'a start is only slow while its process lives').toBe(false);
  markStart('', 4);
  expect(await findings(box)).toMatchObject([
    { level: 'ok', message: expect.stringContaining('running as') },
  ]);
});
