import path from 'node:path';
import { expect, test } from 'vitest';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { readLogs } from '../../../src/fleet/session/logs.ts';
import { sandbox } from '../../support/sandbox.ts';
import { gate, holdPort, installRecorder, NO_TRACES, open, skipUnless, traces } from '../../support/stubs.ts';

const SERVER = `#!/usr/bin/env node
require('node:http').createServer((_, reply) => reply.end(process.env.MUSTER_AGENT)).listen(process.argv[2], '127.0.0.1');`;

const devStates = async (box) => (await listAgents(box.context(), {})).map(({ dev }) => dev);

test('servers that bind late get distinct free ports, which kill releases', async () => {
  const box = sandbox({ config: `devCommand: ${gate('bind')}; exec server $PORT\nportRange: 21200-21205` });
  box.program('server', SERVER);
  await holdPort(21200, '127.0.0.1');
  const agents = await Promise.all(['a', 'b', 'c', 'd', 'e'].map((name) => box.start(name)));
  expect(agents.map(({ port }) => port).sort()).toEqual([21201, 21202, 21203, 21204, 21205]);
  expect(await devStates(box)).toEqual(Array(5).fill('starting'));
  await expect(box.start('f')).rejects.toThrow('not enough free ports in 21200-21205');

  open(box, 'bind');
  await expect.poll(() => devStates(box)).toEqual(Array(5).fill('up'));
  for (const { name, port } of agents)
    expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe(name);
  expect((await box.muster(['ls'])).stdout).toContain('http://localhost:21203');

  await killAgents(box.context(), { names: ['c'] });
  expect((await box.start('f')).port).toBe(agents[2].port);
});

test('a port held on IPv6 alone is passed over, and a server there counts as answering', async (context) => {
  const box = sandbox({ config: 'devCommand: exec idle\nportRange: 21210-21211' });
  skipUnless(context, await holdPort(21210, '::1'), 'this machine has no IPv6');
  expect((await box.start('ann')).port).toBe(21211);
  await holdPort(21211, '::1');
  expect(await devStates(box)).toEqual(['up']);
});

test("once the dev command has ended, only the agent's own server on its port counts", async (context) => {
  skipUnless(context, process.platform === 'linux', 'only Linux says whose a socket is');
  const box = sandbox({ config: 'devCommand: exit 1\nportRange: 21212-21219' });
  box.program('server', SERVER);
  box.program('restarter', 'exec server $PORT');
  const ann = await box.start('ann');
  await box.start('bob', { agents: 'restarter' });
  await holdPort(ann.port, '127.0.0.1');
  await expect.poll(() => devStates(box)).toEqual(['down', 'up']);
});

test('ports are unique across repositories', async () => {
  const config = 'devCommand: exec idle\nportRange: 21220-21229';
  const box = sandbox({ config });
  const cwd = box.newRepository('blog', { 'muster.yaml': config }).dir;
  expect([(await box.start('ann')).port, (await box.start('bob', {}, { cwd })).port]).toEqual([21220, 21221]);
});

test('a range too small for the batch starts none of it', async () => {
  const box = sandbox({ config: 'devCommand: exec idle\nportRange: 21230-21231' });
  await expect(box.start('ann', { agents: 'idle:3' })).rejects.toThrow('not enough free ports');
  expect(traces(box)).toEqual(NO_TRACES);
});

test('uzi.yaml works from a subfolder, with every $PORT, and a server that ends shows as down', async () => {
  const uzi = `devCommand: echo $PORT '$PORT' \${PORT} "$PORTAL" $(printenv PORT) $(ls -d src)\nportRange: 21240-21249\n`;
  const box = sandbox({ files: { 'uzi.yaml': uzi, 'src/a.txt': '' }, env: { PORTAL: 'door', PORT: '1' } });
  const seenBy = installRecorder(box);
  const ann = await box.start('ann', { agents: 'recorder' }, { cwd: path.join(box.repo.dir, 'src') });
  expect(ann).toMatchObject({ port: 21240, url: 'http://localhost:21240' });
  expect(box.tmux('list-windows', '-F', '#{window_name} #{window_active}')).toBe('agent 1\ndev 0');
  expect((await seenBy('ann')).env.PORT).toBe('21240');
  await expect.poll(() => devStates(box)).toEqual(['down']);
  const { lines } = await readLogs(box.context(), { name: 'ann', dev: true });
  expect(lines).toEqual(['21240 21240 21240 door 21240 src']);
});
