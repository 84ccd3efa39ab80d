import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { toolbox } from '../../support/toolbox.ts';

/** `answer` gives [status, headers, body], or nothing to leave the request hanging. */
async function serve(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    const [status, headers, body] = answer(request.url) ?? [];
    if (status) response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

const HTML = { 'content-type': 'text/html' };

test('web_fetch gives a page as text, within bounds, from one server', async () => {
  const other = await serve(() => [200, {}, 'other']);
  const pages = {
    '/': [302, { location: '/page' }],
    '/page': [
      200,
      HTML,
      '<script>x()</script><h1>Title</h1><a href="next">a &amp; b</a><table><tr><td>1<td>2</table>',
    ],
    '/away': [301, { location: other.url }],
    '/loop': [302, { location: '/loop' }],
    '/big': [200, {}, 'x'.repeat(3_000_000)],
    '/old': [404, { 'content-type': 'text/plain; charset=iso-8859-1' }, Buffer.from([0xe9])],
    '/image': [200, { 'content-type': 'image/png' }, 'PNG'],
  };
  const { url, requests } = await serve((address) => pages[address]);
  const box = sandbox();
  const { call, prepare } = toolbox(box);
  const get = (page, options) => call('web_fetch', { url: url + page }, options);
  expect((await prepare('web_fetch', { url })).action).toEqual({ type: 'fetch', url: `${url}/` });
  expect(requests).toEqual([]);
  expect(await get('/')).toBe(`[${url}/page: HTTP 200]\nTitle\n\na & b [${url}/next]\n1 | 2 |`);
  expect(await get('/away')).toContain(`redirects to another server, ${other.url}/`);
  expect(other.requests).toEqual([]);
  expect(await get('/loop')).toContain('more than 5 times');
  expect(await get('/big')).toMatch(
    /go on with offset 48000]\n\[only the first 2097152 bytes were downloaded; for the rest, .*]$/,
  );
  expect(await get('/old')).toBe(`error: [${url}/old: HTTP 404]\né`);
  expect(await get('/image')).toContain('is not text, but image/png');
  expect(await call('web_fetch', { url: `file://${box.repo.dir}/README.md` })).toContain(
    'not an http or https',
  );

  const turn = new AbortController();
  const hanging = get('/hang', { signal: turn.signal });
  await expect.poll(() => requests.at(-1).url).toBe('/hang');
  turn.abort();
  expect(await hanging).toBe('error: Interrupted.');
});

const LITE = `<table>
<tr><td><a href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js" class='result-link'>Ad</a>
<tr><td class='result-snippet'>Buy</td>
<tr><td><a href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2F&amp;rut=1" class='result-link'>A &amp; B</a>
<tr><td class='result-snippet'> About <b>this</b> </td>
<tr><td><a href="https://b.example/" class='result-link'>Bare</a></table>`;

async function searching(keys, hosted, lite = () => [200, HTML, LITE]) {
  const [deepseek, duck] = [await serve(hosted), await serve(lite)];
  const env = {
    ...keys,
    DEEPSEEK_SEARCH_BASE_URL: `${deepseek.url}/anthropic/`,
    DUCKDUCKGO_BASE_URL: duck.url,
  };
  const { call } = toolbox(sandbox(), { env });
  return { deepseek, duck, search: () => call('web_search', { query: 'a&b' }) };
}

test("with only the model's key, web_search asks DuckDuckGo", async () => {
  const replies = [
    [200, HTML, LITE],
    [202, HTML, 'a puzzle'],
  ];
  const { deepseek, duck, search } = await searching(
    { DEEPSEEK_API_KEY: 'made-up-model-key' },
    () => [500],
    () => replies.shift(),
  );
  expect(await search()).toBe(
    '[results from DuckDuckGo: 2]\n\nA & B\nhttps://a.example/\nAbout this\n\nBare\nhttps://b.example/',
  );
  expect(await search()).toBe('error: DuckDuckGo refused the search (HTTP 202).');
  expect(duck.requests[0].url).toBe('/lite/?q=a%26b');
  expect(deepseek.requests).toEqual([]);
});

test('with a search key it asks DeepSeek, drops encrypted_content and never falls back', async () => {
  const key = 'made-up-search-key';
  const found = (content) => [
    200,
    {},
    JSON.stringify({
      content: [
        { type: 'web_search_tool_result', content },
        { type: 'text', text: 'In short.' },
      ],
    }),
  ];
  const replies = [
    found([
      { type: 'web_search_result', title: 'A', url: 'https://a.example/', encrypted_content: 'opaque' },
    ]),
    found({ type: 'web_search_tool_result_error', error_code: 'unavailable' }),
    [401, {}, JSON.stringify({ error: { message: `bad key ${key}` } })],
  ];
  const { deepseek, duck, search } = await searching({ DEEPSEEK_SEARCH_API_KEY: key }, () => replies.shift());
  expect(await search()).toBe('[results from DeepSeek: 1]\n\nA\nhttps://a.example/\n\nIn short.');
  expect(await search()).toBe("error: DeepSeek's search failed: unavailable");
  expect(await search()).toMatch(/^error: DeepSeek's search failed: HTTP 401 bad key (?!made-up)/);
  const [first] = deepseek.requests;
  expect(first).toMatchObject({ url: '/anthropic/v1/messages', headers: { authorization: `Bearer ${key}` } });
  expect(JSON.parse(first.body).tools).toEqual([
    { type: 'web_search_20250305', name: 'web_search', max_uses: 3 },
  ]);
  expect(duck.requests).toEqual([]);
});
