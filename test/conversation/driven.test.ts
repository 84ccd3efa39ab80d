import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listServed } from '../../src/socket/directory.ts';
import { watchConversations } from '../../src/web/api/conversation-list.ts';
import { watchConversation } from '../../src/web/api/conversation-view.ts';
import { foldConversation } from '../../src/web/api/protocol.ts';
import { choose, startAcp } from '../support/acp-client.ts';
import { coderScene, write } from '../support/coder.ts';
import { connect } from '../support/mcp-client.ts';
import { startWeb } from '../support/web.ts';

/** Waits until the page's list has a conversation in `status`, and then follows it as the page does. */
async function followOnPage(box, status) {
  const leaving = new AbortController();
  const ctx = { ...box.context({ signal: leaving.signal }), roots: [box.repo.dir], conversations: new Set() };
  const page = { rows: [], view: undefined };
  const watches = [watchConversations(ctx, ({ rows }) => Object.assign(page, { rows }))];
  onTestFinished(() => {
    leaving.abort();
    return Promise.allSettled(watches);
  });
  await expect.poll(() => page.rows).toMatchObject([{ status }]);
  const [{ id }] = page.rows;
  watches.push(
    watchConversation(ctx, id, (update) => {
      page.view = foldConversation(page.view, update);
    }),
  );
  await expect.poll(() => page.view?.holder).toBe('terminal');
  const web = await startWeb(box);
  return Object.assign(page, {
    id,
    texts: () => page.view.items.flatMap(({ text }) => text ?? []),
    refusalOf: async (request) =>
      (await (await web.post('steerConversation', { input: { id, request } })).json()).problem?.message,
  });
}

test("the page follows an ACP client's conversation, and only the client answers its request", async () => {
  const { box, repo } = await coderScene([{ calls: [write('a.txt', 'one\n')] }, { text: 'Written.' }]);
  const acp = await startAcp(box);
  let answer = (_choice) => {};
  acp.answer = () => new Promise((resolve) => (answer = resolve));
  const session = await acp.open();
  const turn = session.prompt('write it');

  const page = await followOnPage(box, 'waiting');
  await expect.poll(() => acp.questions).toHaveLength(1);
  const { driver, requests, profile } = page.view.status;
  expect({ driver, requests, profile }).toMatchObject({
    driver: 'an ACP client',
    requests: [{ isAnswerable: false, patch: expect.stringContaining('+one') }],
    profile: 'default',
  });
  for (const request of [
    { type: 'answer', request: requests[0].id, answer: 'deny' },
    { type: 'cancel' },
    { type: 'prompt', text: 'stop' },
    { type: 'input', text: 'stop' },
    { type: 'configure', choices: { autonomy: 'full' } },
  ])
    expect(await page.refusalOf(request)).toMatch('run by an ACP client');

  answer(choose('once'));
  expect(await turn).toMatchObject({ stopReason: 'end_turn' });
  expect(acp.questions).toHaveLength(1);
  expect(repo.read('a.txt')).toBe('one\n');
  await expect.poll(() => page.view.status).toMatchObject({ isBusy: false, requests: [], autonomy: 'ask' });
  expect(page.texts()).toEqual(['write it', 'Written.']);

  await session.call('truncate', { messageId: page.view.items[0].id });
  await expect.poll(page.texts).toEqual([]);
  await acp.end();
  expect(fs.readdirSync(box.paths.live)).toEqual([]);
});

test("the page follows an MCP client's conversation until the client closes it", async () => {
  const { box } = await coderScene([{ calls: [write('a.txt', 'one\n')] }, { text: 'Not allowed.' }]);
  const { ok } = await connect(box);
  const { conversation_id } = await ok('conversation_new');
  const page = await followOnPage(box, 'ready');
  expect(page.view.status).toMatchObject({ id: conversation_id, driver: 'an MCP client' });

  const { permission_requests } = await ok('conversation_prompt', { conversation_id, prompt: 'write it' });
  expect(permission_requests).toMatchObject([{ allowed: false }]);
  await expect.poll(page.texts).toEqual(['write it', 'Not allowed.']);
  await ok('conversation_close', { conversation_id });
  await expect.poll(() => page.rows).toMatchObject([{ status: 'stored' }]);
});

test('the page follows ask as its reply streams, and does not keep it from exiting', async () => {
  const { box } = await coderScene([{ text: 'So far', hang: true }]);
  const asking = box.muster(['ask', 'Why?']);
  onTestFinished(() => void asking.kill());
  const page = await followOnPage(box, 'running');
  await expect.poll(page.texts).toEqual(['Why?', 'So far']);
  expect(await page.refusalOf({ type: 'cancel' })).toMatch('run by muster ask');
  const [{ socket }] = listServed(box.paths.live);

  asking.kill('SIGINT');
  expect(await asking).toMatchObject({ exitCode: 130, stdout: 'So far' });
  expect(fs.existsSync(path.dirname(socket))).toBe(false);
});

test('ask works as usual when its socket cannot be served or listed', async () => {
  const { box } = await coderScene(() => ({ text: 'Because.' }));
  const usual = { exitCode: 0, stdout: 'Because.', stderr: expect.stringMatching(/^To go on: .*$/) };
  expect(await box.muster(['ask', 'Why?'], { env: { TMPDIR: '/dev/null/missing' } })).toMatchObject(usual);
  fs.writeFileSync(box.paths.live, 'not a folder');
  expect(await box.muster(['ask', 'Why?'])).toMatchObject(usual);
});
