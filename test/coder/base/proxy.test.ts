import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { proxyFor } from '../../../src/coder/base/proxy.ts';
import { openModel } from '../../../src/coder/models/index.ts';
import { startModel } from '../../support/model-server.ts';
import { scratchRuntime, user } from '../../support/open-model.ts';
import { sandbox } from '../../support/sandbox.ts';
import { toolbox } from '../../support/toolbox.ts';

test.each([
  ['https://api.example.test', '', true],
  ['https://api.example.test', 'other.test, Example.test', false],
  ['https://api.example.test', '*.example.test', false],
  ['https://api.example.test', '.example.test:443', false],
  ['https://api.example.test', 'example.test:8443 ample.test', true],
  ['https://api.example.test', '*', false],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://11.1.2.3', '10.0.0.0/8,2.3,11.0.0.0/99', true],
  ['https://[fd00::1]', 'fd00::/8', false],
  ['https://localhost:8000', '', false],
  ['https://127.0.0.2', '', false],
  ['https://[::1]', '', false],
  ['http://api.example.test', '', false],
])('%s with NO_PROXY=%s goes through HTTPS_PROXY: %s', (url, NO_PROXY, isProxied) => {
  const proxy = proxyFor({ HTTPS_PROXY: 'proxy:3128', NO_PROXY }, new URL(url));
  expect(proxy?.url.href).toBe(isProxied ? 'http://proxy:3128/' : undefined);
});

test('a proxy that is no address is refused, and not repeated', () => {
  const env = { https_proxy: 'ftp://me:hunter2@proxy', HTTPS_PROXY: 'proxy:3128' };
  expect(() => proxyFor(env, new URL('https://example.test'))).toThrow(/^https_proxy is not(?!.*hunter2)/);
});

/** A proxy that forwards every plain request to `target`, and refuses every tunnel. */
async function startProxy(target) {
  const asked = [];
  const note = ({ method, url, headers }) =>
    asked.push(`${method} ${url} ${atob(headers['proxy-authorization'].slice(6))}`);
  const server = http.createServer((request, response) => {
    note(request);
    const { method, headers } = request;
    const onward = http.request(target + new URL(request.url).pathname, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward);
  });
  server.on('connect', (request, socket) => {
    note(request);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://me:secret@127.0.0.1:${server.address().port}`;
  return { asked, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
}

test('requests to every provider and to the web go through the proxy', async () => {
  const model = await startModel([{ status: 429 }, ...Array(4).fill({ text: 'ok' })]);
  const { asked, env } = await startProxy(model.url);
  const runtime = scratchRuntime({
    ...env,
    ANTHROPIC_BASE_URL: 'http://model.test',
    OPENAI_BASE_URL: 'http://model.test/v1',
    OLLAMA_HOST: 'http://model.test',
    DEEPSEEK_BASE_URL: 'https://model.test',
  });
  const retries = [];
  const request = { system: 'x', messages: [user('hi')], tools: [], signal: new AbortController().signal };
  const listeners = { onText() {}, onReasoning() {}, onRetry: (reason) => retries.push(reason) };
  const ask = async (id) =>
    (await (await openModel(runtime, id)).complete({ ...request, ...listeners })).message.text;
  expect([await ask('anthropic/a'), await ask('openai/a'), await ask('ollama/a')]).toEqual([
    'ok',
    'ok',
    'ok',
  ]);
  expect(retries).toEqual([expect.stringContaining('trying again in 0 s')]);
  await expect(ask('deepseek/a')).rejects.toMatchObject({
    details: { hint: expect.stringContaining('HTTPS_PROXY') },
  });

  const box = sandbox({ env: { ...env, OPENAI_BASE_URL: 'http://model.test/v1' } });
  // The bundle loads the proxy's package in another way than the tests do.
  expect((await box.json(['ask', '--model=openai/a', 'hi'])).text).toBe('ok');
  const { call } = toolbox(box);
  expect(await call('web_fetch', { url: 'http://page.test/v1/models' })).toContain('scripted');
  expect(await call('web_fetch', { url: 'https://page.test' })).toMatch(
    /page.test through HTTPS_PROXY: .*403/,
  );
  expect(asked).toEqual(
    expect.arrayContaining(['POST http://model.test/api/show me:secret', 'CONNECT model.test:443 me:secret']),
  );
});
