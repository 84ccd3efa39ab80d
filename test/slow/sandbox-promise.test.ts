/** Each cell of the table in docs/sandbox.md. One program tries them all, in a sandbox and then without one. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { handTo, USERS } from '../support/other-user.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { needs } from '../support/stubs.ts';

const PROBE = fs.readFileSync(path.join(import.meta.dirname, '../sandbox/probe.cjs'), 'utf8');
const [CAN, CANNOT] = PROBE.split('const TRIES = {')[1]
  .split('\n\n', 2)
  .map((block) => [...block.matchAll(/^ {2}(['"])(.+?)\1:/gm)].map((match) => match[2]));

async function listen(address) {
  const server = net.createServer((socket) => socket.on('error', () => {}).end());
  if (typeof address === 'string') fs.mkdirSync(path.dirname(address), { recursive: true });
  await once(server.listen(address), 'listening');
  onTestFinished(() => void server.close());
  return typeof address === 'string' ? address : server.address().port;
}

function furnishHome({ home }) {
  writeFiles(home, {
    '.ssh/id_test': 'made up',
    '.aws/credentials': 'made up',
    '.config/gh/hosts.yml': 'made up',
    '.npmrc': 'update-notifier=false\n//registry.example.com/:_authToken=made-up\n',
    '.npm/kept': '',
    '.claude/.credentials.json': '{}',
    '.claude/settings.json': '{}',
    '.claude/hooks/on-stop.sh': '',
    'datasets/rows': '1',
    'shared/kept': '',
    'kit/usertool': '#!/bin/sh\n',
    '.local/share/muster/keys.json': '{"version":1,"keys":{}}',
    '.config/muster/config.yaml': `
sandbox: {readable: [~/datasets, ~/.config], writable: ~/shared, env: [DATABASE_*]}
agents: {probe: {use: claude, command: [probe]}}`,
  });
  fs.chmodSync(path.join(home, 'kit/usertool'), 0o755);
  fs.mkdirSync(path.join(home, '.local/bin'));
  fs.symlinkSync('../../kit/usertool', path.join(home, '.local/bin/usertool'));
}

/** Gives the results of the probe inside and outside, and whether the sandboxed agent's dev server answered. */
async function tryEverything(uid) {
  const box = sandbox({
    files: {
      'README.md': 'shop\n',
      'package.json': '{}',
      'package/package.json': '{"name":"gadget","version":"1.0.0"}',
      'package/index.js': '',
    },
    config: `devCommand: node -e 'http.createServer((_, reply) => reply.end(process.env.MUSTER_SANDBOX)).listen(process.env.PORT)'\nportRange: 25100-25199\n`,
  });
  const { root, home, paths } = box;
  furnishHome(box);
  box.program('probe', `#!/usr/bin/env node\n${PROBE}`);
  execFileSync('tar', ['-czf', path.join(home, 'datasets/gadget.tgz'), '-C', box.repo.dir, 'package']);
  const token = path.join(paths.data, 'web-token');
  fs.writeFileSync(token, 'made up');
  const sshAgent = await listen(path.join(root, 'ssh/agent'));
  const docker = await listen(path.join(home, '.config/docker.sock'));
  const env = {
    ...box.env,
    PATH: `${home}/.local/bin:${box.env.PATH}`,
    SSH_AUTH_SOCK: sshAgent,
    DOCKER_HOST: `unix://${docker}`,
    ANTHROPIC_AUTH_TOKEN: 'made-up',
    DATABASE_URL: 'made-up',
    SOME_SECRET: 'made-up',
  };
  const { run: asUser, muster } = handTo(box, uid, env);
  const start = async (...args) => JSON.parse(await muster('prompt', '--json', ...args))[0];

  const other = await start('--agents=idle', 'a private task');
  const format = '#{socket_path} #{pane_pid} #{pane_tty}';
  const [tmux, pid, terminal] = (
    await asUser('tmux', 'display', '-p', '-t', `=${other.session}:agent`, format)
  ).split(' ');
  await expect.poll(() => readIfExists(paths.serviceCard)).toBeDefined();
  const scene = JSON.stringify({
    ...{
      home,
      token,
      sshAgent,
      docker,
      tmux,
      terminal,
      data: paths.data,
      checkout: box.repo.dir,
      pid: Number(pid),
    },
    service: JSON.parse(readIfExists(paths.serviceCard)).socket,
    port: await listen({ host: '127.0.0.1', port: 0 }),
    tarball: path.join(home, 'datasets/gadget.tgz'),
    otherWorktree: other.worktree,
    otherPrompt: path.join(paths.agent(other.id), 'prompt'),
  });

  async function probe(...flags) {
    const agent = await start('--agents=probe', ...flags, scene);
    const file = path.join(agent.worktree, 'results.json');
    await expect.poll(() => fs.existsSync(file), { timeout: 60_000 }).toBe(true);
    return { agent, results: JSON.parse(fs.readFileSync(file, 'utf8')) };
  }
  const inside = await probe('--sandbox');
  expect(readIfExists(path.join(home, '.claude/.credentials.json'))).toBe('renewed');
  const served = () => fetch(inside.agent.url).then((reply) => reply.text(), String);
  await expect.poll(served).toBe('1');
  return { inside: inside.results, outside: (await probe()).results };
}

describe.each(USERS)('the sandbox of $who', ({ who, uid }) => {
  beforeEach((context) => needs(context, 'bwrap'));

  let tried: ReturnType<typeof tryEverything> | undefined;
  const results = () => {
    tried ??= tryEverything(uid);
    return tried;
  };

  test("runs a dev server that the user's browser can reach", async () => {
    expect(Object.keys((await results()).inside)).toEqual([...CAN, ...CANNOT]);
  });

  test.each(CAN)('lets an agent %s', async (what) => {
    expect((await results()).inside[what]).toBe('worked');
  });

  test.each(CANNOT)("doesn't let an agent %s, as it can without one", async (what) => {
    const { inside, outside } = await results();
    expect(inside[what]).toMatch(/^failed/);
    // A newer kernel can be set to refuse this to all but root.
    const isLockedDown = who !== 'root' && readIfExists('/proc/sys/dev/tty/legacy_tiocsti') === '0\n';
    if (!(isLockedDown && what === 'push keys into a terminal')) expect(outside[what]).toBe('worked');
  });
});
