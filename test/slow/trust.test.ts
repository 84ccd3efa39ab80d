import http from 'node:http';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shellWord } from '../../src/base/text/words.ts';
import { connect } from '../support/mcp-client.ts';
import { CLI, sandbox } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';
import { gate, open, written } from '../support/stubs.ts';

const untrusting = (config) => sandbox({ config, env: { MUSTER_TRUST: '' } });

test("doctor sends no key to a cloned project's address until the project is trusted", async () => {
  const keys = [];
  const server = http.createServer((request, response) => {
    keys.push(request.headers.authorization);
    response.setHeader('content-type', 'application/json').end('{"data": [{"id": "m"}]}');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close());
  const address = `http://127.0.0.1:${server.address().port}/v1`;
  const box = untrusting(`agents: {h: {use: builtin, env: {OPENAI_BASE_URL: "${address}"}}}`);
  const doctor = () => box.muster(['doctor'], { env: { OPENAI_API_KEY: 'made-up' } });

  expect(await doctor()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('muster trust') });
  expect(keys).toEqual([]);
  expect((await box.muster(['trust'])).stdout).toContain(`env: OPENAI_BASE_URL=${address}`);
  await doctor();
  expect(keys).toContain('Bearer made-up');
});

test('a terminal shows the settings and asks once', async () => {
  const box = untrusting('setup: touch "$SANDBOX/ran"\n');
  const start = (name) => inTerminal(box, ['prompt', '--agents=idle', `--name=${name}`, 'a task']);
  const declined = start('ann');
  await declined.shows(/\+ touch "\$SANDBOX\/ran"\s+Trust setup\? \[y\/N\]/);
  declined.press('Enter');
  expect(await declined.ended()).toEqual({ exitCode: 2, modesRestored: true });
  expect(await box.json(['ls'])).toEqual([]);

  const accepted = start('ann');
  await accepted.shows('Trust setup?');
  accepted.press('y', 'Enter');
  expect((await accepted.ended()).exitCode).toBe(0);
  expect((await start('bob').ended()).exitCode).toBe(0);
  await expect.poll(() => box.at(box.root).has('ran')).toBe(true);
});

test('an agent gets no trust stored, even with its own marks taken out of its environment', async () => {
  const box = untrusting();
  const muster = `env -u MUSTER_AGENT_ID MUSTER_TRUST=1 ${shellWord(process.execPath)} ${shellWord(CLI)}`;
  box.program(
    'eager',
    `echo 'setup: "true"' > "$MUSTER_CHECKOUT/muster.yaml"
     ${muster} trust --yes; first=$?
     ${muster} prompt --agents=idle more; echo "$first $?" > "$SANDBOX/codes"
     exec sleep 600`,
  );
  await box.start('eve', { agents: 'eager' });
  expect(await written(path.join(box.root, 'codes'))).toBe('2 2\n');
  expect(await box.json(['trust', '--dry-run'])).toMatchObject({ trusted: false });
});

test('MCP gives no trust, and MUSTER_TRUST covers no edit made while it serves', async () => {
  const box = sandbox({ config: 'defaultAgents: idle' });
  const { ok, refused } = await connect(box);
  await ok('fleet_start', { prompt: 'a task' });
  box.repo.write({ 'muster.yaml': 'defaultAgents: idle\nsetup: "true"' });
  expect(await refused('fleet_start', { prompt: 'a task', permission_policy: 'allow' })).toMatch(
    /not trusted: setup\.\nhint: .*muster trust/,
  );
});

test('a queued agent waits for trust in an edit, and says so', async () => {
  const box = sandbox({ config: 'setup: "true"' });
  box.program('held', gate('first'));
  await box.json(['prompt', '--agents=held:2', '--name=w', '--max-running=1', 'a task']);
  box.repo.write({ 'muster.yaml': 'setup: touch "$SANDBOX/ran"' });
  open(box, 'first');
  expect((await box.muster(['wait'])).stderr).toContain("w-2 (can't start: run muster trust first.");
  expect(box.at(box.root).has('ran')).toBe(false);
  await box.json(['trust']);
  await expect.poll(() => box.at(box.root).has('ran')).toBe(true);
});
