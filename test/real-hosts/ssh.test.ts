import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';
import { NO_TRACES, needs, skipUnless, traces } from '../support/stubs.ts';
import { hostScene } from './support/scene.ts';

const PROMPT = ['prompt', '--host=far', '--agents=worker', 'true'];

test('a host key that is not the known one is refused, as ssh would', async (context) => {
  const { box, far } = await hostScene(context, 'ssh');
  writeFiles(far.dir, { known_hosts: `devbox ${fs.readFileSync(path.join(far.dir, 'user.pub'), 'utf8')}` });
  expect(await box.muster(PROMPT)).toMatchObject({
    failed: true,
    stderr: expect.stringContaining('Host key verification failed'),
  });
  expect([fs.existsSync(far.root), traces(box)]).toEqual([false, NO_TRACES]);
});

test('a dozen agents and their commands share one login', async (context) => {
  const { box, far } = await hostScene(context, 'ssh', { config: 'check: "true"\n' });
  await box.json(['prompt', '--host=far', '--agents=worker:12', 'echo "$MUSTER_AGENT" > name']);
  await box.json(['wait']);
  expect((await box.json(['compare'])).map(({ passed }) => passed)).toEqual(Array(12).fill(true));
  await box.json(['kill', 'all']);
  expect(fs.readFileSync(path.join(far.dir, 'log'), 'utf8').match(/Accepted publickey/g)).toHaveLength(1);
  expect(far.remains()).toEqual([]);
});

test.for(['fish', 'zsh'])('a login shell that is %s, and talks', async (name, context) => {
  skipUnless(context, process.getuid() === 0, 'only root can choose the login shell');
  const { box, repo, start } = await hostScene(context, 'ssh', { shell: needs(context, name) });
  const greeting = 'echo "Welcome back" >&2\n';
  writeFiles(path.join(box.root, 'far'), { '.zshenv': greeting, '.config/fish/config.fish': greeting });
  await start('sarah', 'echo one > a.txt');
  await box.json(['checkpoint', 'sarah', 'x']);
  expect(repo.read('a.txt')).toBe('one\n');
});

test('a host with no node says so', async (context) => {
  const { box } = await hostScene(context, 'ssh');
  box.program('ssh-real', fs.readFileSync(path.join(box.root, 'bin/ssh'), 'utf8'));
  box.program(
    'ssh',
    'for word; do shift; [ "$word" = node ] && word=no-node; set -- "$@" "$word"; done; exec ssh-real "$@"',
  );
  expect(await box.muster(PROMPT)).toMatchObject({
    failed: true,
    stderr: expect.stringMatching(/no-node: .*not found/),
  });
  expect(traces(box)).toEqual(NO_TRACES);
});

test('a reboot of the host leaves its agents stopped, with all their work', async (context) => {
  const { box, row, run, start } = await hostScene(context, 'ssh');
  await start('sarah', 'echo one > a.txt');
  await box.json(['send', 'sarah', 'echo two > b.txt; tmux kill-server']);
  await expect.poll(() => row('sarah')).toMatchObject({ status: 'stopped', reachable: true, added: 2 });
  await box.json(['resume']);
  expect(await run('sarah', 'cat a.txt b.txt')).toBe('one\ntwo');
});

/** An ssh-agent of the test's own, which holds the key that the host accepts. */
async function keyAgent(context, { box, far }) {
  const env = { SSH_AUTH_SOCK: path.join(box.root, 'keys') };
  const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { env: box.env, stdio: 'ignore' });
  context.onTestFinished(() => void agent.kill());
  await expect.poll(() => fs.existsSync(env.SSH_AUTH_SOCK)).toBe(true);
  execFileSync('ssh-add', ['-q', path.join(far.dir, 'user')], { env: { ...box.env, ...env } });
  return env;
}

test("the user's keys are not lent to agents, whatever ssh's config says", async (context) => {
  const scene = await hostScene(context, 'ssh');
  Object.assign(scene.box.env, await keyAgent(context, scene));
  fs.appendFileSync(path.join(scene.far.dir, 'config'), 'ForwardAgent yes\n');
  await scene.start('sarah', 'echo "[$SSH_AUTH_SOCK]" > seen');
  expect(await scene.run('sarah', 'cat seen')).toBe('[]');
});

test('after a refused login, attach asks for the passphrase, and ls uses the key that it has', async (context) => {
  const scene = await hostScene(context, 'ssh');
  const { box, far, row } = scene;
  const env = await keyAgent(context, scene);
  await scene.start('sarah', 'echo hello');
  execFileSync('ssh-keygen', ['-q', '-p', '-P', '', '-N', 'sesame', '-f', path.join(far.dir, 'user')]);
  async function drop() {
    far.wire.cut();
    await expect.poll(() => row('sarah')).toMatchObject({ reachable: false });
    far.wire.mend();
    await expect
      .poll(() => row('sarah'))
      .toMatchObject({ detail: expect.stringContaining('Permission denied') });
  }

  await drop();
  expect(await box.json(['ls'], { env })).toMatchObject([{ status: 'ready' }]);
  // The service now knows of that key agent too, and would log in again by itself.
  execFileSync('ssh-add', ['-q', '-D'], { env: { ...box.env, ...env } });
  await drop();
  const pane = inTerminal(box, ['attach', 'sarah'], { prefix: 'env -u TMUX' });
  await pane.shows(/passphrase/);
  pane.press('sesame', 'Enter');
  await pane.shows(/hello/);
  expect(await row('sarah')).toMatchObject({ status: 'ready' });
});

test("the service reaches a host with its agent's environment, and takes a newer one from a command that gets through", async (context) => {
  const { box, fetched } = await hostScene(context, 'ssh');
  const ssh = fs.readFileSync(path.join(box.root, 'bin/ssh'), 'utf8').replace(/^#!.*\n/, '');
  const requireTicket = (ticket) => box.program('ssh', `[ "$TICKET" = ${ticket} ] || exit 255\n${ssh}`);
  const muster = (ticket, ...args) => box.json(args, { env: { TICKET: ticket } });
  await box.start('ann');
  await muster('stranger', 'ls');

  requireTicket('first');
  const [sarah] = await muster(
    'first',
    'prompt',
    '--host=far',
    '--agents=worker',
    '--name=sarah',
    'echo 1 > a.txt',
  );
  await expect.poll(() => fetched(sarah, 'a.txt')).toBe('1');

  requireTicket('second');
  await box.json(['service', 'stop']);
  await box.json(['history']);
  await box.json(['service', 'status']);
  await muster('second', 'send', 'sarah', 'echo 2 > a.txt');
  await muster('second', 'wait', 'sarah');
  await expect.poll(() => fetched(sarah, 'a.txt')).toBe('2');
});
