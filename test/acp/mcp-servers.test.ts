import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { listIfExists } from '../../src/base/files.ts';
import { isAlive } from '../../src/base/processes.ts';
import { claimName } from '../../src/coder/tools/mcp/names.ts';
import { choose, startAcp } from '../support/acp-client.ts';
import { startModel } from '../support/model-server.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

const VALID = /^[a-zA-Z0-9_-]{1,64}$/;
const STUB = path.resolve(import.meta.dirname, '../support/mcp-stub.mjs');

const stub = (name, tools, env = []) => ({ name, command: process.execPath, args: [STUB, ...tools], env });
const resultsOf = ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ text }) => text);

/** A model that calls each supplied tool once, in order. */
const callingAll = ({ messages, tools }) =>
  messages.at(-1).role === 'user'
    ? { calls: tools.filter((name) => name.startsWith('mcp__')).map((name, n) => ({ name, input: { n } })) }
    : { text: 'Done.' };

async function httpServer() {
  const seen = [];
  const server = http.createServer(async (request, response) => {
    seen.push(`${request.method} ${request.headers.authorization}`);
    if (request.method !== 'POST') return response.writeHead(request.method === 'DELETE' ? 200 : 405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'web', version: '1' },
      },
      'tools/list': {
        tools: [
          {
            name: 'find',
            inputSchema: { type: 'object', anyOf: [{ properties: { n: { type: 'number' } } }] },
          },
        ],
      },
      'tools/call': {
        content: [
          { type: 'text', text: 'found\u2028語' },
          { type: 'image', data: 'AAAA', mimeType: 'image/png' },
        ],
      },
    }[method];
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 's1' });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${server.address().port}/mcp` };
}

test('any names become valid and distinct ones', () => {
  const name = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 100, size: 'max' }),
    fc.constantFrom('a.b', 'a_b', 'a b'),
  );
  fc.assert(
    fc.property(fc.array(name), (names) => {
      const taken = new Set();
      const claimed = names.map((wanted) => claimName(`mcp__s__${wanted}`, taken));
      expect(new Set(claimed).size).toBe(names.length);
      for (const result of claimed) expect(result).toMatch(VALID);
    }),
  );
});

test('each supplied tool is reached under a valid name, and a server that fails is only reported', async () => {
  const [model, web] = await Promise.all([startModel(callingAll), httpServer()]);
  const box = sandbox({ env: model.env });
  writeFiles(box.home, { '.config/muster/config.yaml': 'approvals:\n  deny: ["tool:mcp__kit__drop.*"]\n' });
  const acp = await startAcp(box);
  acp.answer = () => choose('once');
  const names = ['a.b', 'a_b', 'n'.repeat(90)];
  const { prompt } = await acp.open({
    mcpServers: [
      stub('kit', [...names, 'flood', 'fail', 'drop.all'], [{ name: 'KIT_TOKEN', value: 'own' }]),
      { name: 'missing', command: path.join(box.root, 'missing'), args: [], env: [] },
      { name: 'broken', command: box.program('broken', 'echo no database >&2; exit 1'), args: [], env: [] },
      { type: 'http', name: 'web', url: web.url, headers: [{ name: 'Authorization', value: 'Bearer t' }] },
      { type: 'sse', name: 'old', url: web.url, headers: [] },
    ],
  });
  expect(await prompt('Use them')).toMatchObject({ stopReason: 'end_turn' });

  const { tools, body } = model.requests[0];
  expect(tools.filter((name) => !VALID.test(name))).toEqual([]);
  expect(new Set(tools).size).toBe(tools.length);
  expect(body.tools.at(-1).function.parameters).toEqual({
    type: 'object',
    properties: { n: { type: 'number' } },
  });
  const results = resultsOf(model.requests[1]);
  const answers = results.slice(0, 3).map((text) => JSON.parse(text));
  expect(answers).toMatchObject(names.map((name, n) => ({ name, input: { n }, cwd: box.repo.dir })));
  expect(answers[0].variables).toContain('KIT_TOKEN');
  expect(answers[0].variables).not.toContain('OPENAI_API_KEY');
  expect(results.slice(3)).toEqual([
    `${'x'.repeat(48_000)} [152000 more characters cut; call it again, and ask for less]`,
    expect.stringContaining('no such page'),
    expect.stringContaining('Denied'),
    'found\u2028語\n[image/png left out]',
  ]);
  expect(acp.questions).toHaveLength(6);
  for (const words of ['missing did not start', 'broken did not start', 'old was left out']) {
    expect(acp.said()).toContain(words);
    expect(acp.output('stderr')).toContain(words);
  }

  await acp.end();
  expect(isAlive(answers[0].pid)).toBe(false);
  expect([...new Set(web.seen)].sort()).toEqual(['DELETE Bearer t', 'GET Bearer t', 'POST Bearer t']);
});

test("a call that hangs can be cancelled, a server that dies fails only its call, and a wrapper's children end", async () => {
  const model = await startModel([
    { calls: [{ name: 'mcp__kit__hang', input: {} }] },
    { calls: [{ name: 'mcp__frail__die', input: {} }] },
    { text: 'Done.' },
  ]);
  const box = sandbox({ env: model.env });
  const wrapper = box.program('wrapper', 'sleep 600 >/dev/null 2>&1 & echo $! > child; exec node "$@"');
  const acp = await startAcp(box, { capabilities: { session: { notices: {} } } });
  acp.answer = () => choose('once');
  const many = Array.from({ length: 100 }, (_, n) => `t${n}`);
  const { prompt, cancel, call } = await acp.open({
    mcpServers: [{ ...stub('kit', ['hang']), command: wrapper }, stub('frail', ['die', ...many])],
  });
  const turn = prompt('Wait');
  await expect.poll(() => acp.of('tool_call_update')).toHaveLength(1);
  await cancel();
  expect(await turn).toMatchObject({ stopReason: 'cancelled' });
  expect(await prompt('Go on')).toMatchObject({ stopReason: 'end_turn' });
  expect(resultsOf(model.requests[2])[1]).toContain('The MCP server frail failed');
  expect(acp.of('notice')).toMatchObject([
    { severity: 'warning', title: expect.stringContaining('Left out 2 tools') },
  ]);
  await call('close');
  expect(isAlive(Number(box.repo.read('child')))).toBe(false);
  await acp.end();
});

test('the input can end while a server has yet to answer, and nothing is left behind', async () => {
  const box = sandbox({ env: (await startModel([])).env });
  const command = box.program('mute', 'sleep 600 & echo $! > pid; mv pid child; wait');
  const acp = await startAcp(box);
  acp.open({ mcpServers: [{ name: 'mute', command, args: [], env: [] }] }).catch(() => {});
  await expect.poll(() => box.repo.has('child')).toBe(true);
  await acp.end();
  expect(isAlive(Number(box.repo.read('child')))).toBe(false);
  expect(listIfExists(box.paths.projects)).toEqual([]);
});
