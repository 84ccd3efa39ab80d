import { expect, test } from 'vitest';
import { isLocked } from '../../src/base/lock.ts';
import { createConversation } from '../../src/coder/conversations/store.ts';
import { openInteractive } from '../../src/conversation/open.ts';
import { startAcp } from '../support/acp-client.ts';
import { chatScene } from '../support/chat.ts';
import { call, coderScene, shell, write } from '../support/coder.ts';
import { MODEL_KEY, startModel } from '../support/model-server.ts';
import { sandbox } from '../support/sandbox.ts';
import { leadOf } from '../support/team.ts';
import { openPage, startWeb } from '../support/web.ts';

async function say(page, message) {
  await page.getByLabel('Message', { exact: true }).fill(message);
  await page.keyboard.press('Enter');
}

/** The page, at a conversation. */
async function show(context, box, id) {
  const web = await startWeb(box);
  const opened = await openPage(context, web);
  await opened.page.goto(`${web.origin}/#/conversations/${id}`);
  return { web, ...opened };
}

async function openShared(context, box) {
  const live = await openInteractive(box.context(), { cwd: box.repo.dir });
  context.onTestFinished(() => live.close());
  return live;
}

test('the page shares a terminal chat, and starts and takes up its own', async (context) => {
  const text =
    'Done <b>raw</b> [bad](javascript:x)\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n```js\nconst a = 1;\n\n// <i>\n```';
  const script = [{ calls: [write('a.txt', 'one\n')] }, { text }, { text: 'first' }, { text: 'second' }];
  const { box, chat } = await chatScene(script, { files: { 'src/a': '' } });
  const web = await startWeb(box);
  const { page, errors } = await openPage(context, web);
  await page.goto(`${web.origin}/#/conversations`);
  await page.getByText('Untitled').click();
  await say(page, 'write it');
  await chat.shows('Allow this?');
  chat.type('y');
  await chat.shows('Enter confirms');
  await page.getByRole('button', { name: 'Once' }).click();
  await chat.shows('Done');
  chat.type('\r');
  await chat.shows('no longer open, so nothing was sent');
  await page.getByText('Done <b>raw</b> bad').waitFor();
  expect(await page.locator('.markdown :is(a, b)').count()).toBe(0);
  await page.locator('.markdown .hljs-keyword').getByText('const').waitFor();
  expect(await page.locator('.markdown pre').textContent()).toBe('const a = 1;\n\n// <i>');
  expect(box.repo.read('a.txt')).toBe('one\n');

  await page.getByRole('button', { name: 'New conversation' }).click();
  await page.getByLabel('Folder').fill('s');
  await page.keyboard.press('Tab');
  await expect.poll(() => page.getByLabel('Folder').inputValue()).toBe(`${box.repo.dir}/src/`);
  await page.getByRole('button', { name: 'Up' }).click();
  await page.getByRole('button', { name: 'src/' }).click();
  await expect.poll(() => page.getByLabel('Folder').inputValue()).toBe(`${box.repo.dir}/src/`);
  await page.keyboard.press('Enter');
  await page.locator('textarea:focus').waitFor();
  await page.getByText('open here').waitFor();
  await say(page, 'hello');
  await page.getByText('first', { exact: true }).waitFor();

  await web.close();
  await startWeb(box, { port: web.port });
  await page.getByText('stored: a message opens it').waitFor();
  expect(isLocked(box.paths.lock(`conversation-${page.url().split('/').at(-1)}`))).toBe(false);
  await say(page, 'again');
  await expect.poll(() => page.locator('.message-reply').allTextContents()).toEqual(['first', 'second']);
  expect(errors).toEqual([]);
});

test('a restart in the middle of a reply doubles nothing over either transport, and a worker opens', async (context) => {
  const { box } = await coderScene(({ messages }) => ({
    text: `on ${messages.at(-1).text.slice(-6)}`,
    hang: true,
  }));
  const live = await openShared(context, box);
  let web = await startWeb(box);
  const { page, errors } = await openPage(context, web);
  await page.goto(`${web.origin}/#/conversations/${live.coder.id}`);
  const replies = () => expect.poll(() => page.locator('.message-reply').allTextContents());
  const expected = [];
  for (const transport of ['socket', 'events']) {
    live.prompt(transport);
    expected.push(`on ${transport}`);
    await replies().toEqual(expected);
    await web.close();
    await page.locator('[data-link=offline]').waitFor();
    live.rename(`renamed over ${transport}`);
    web = await startWeb(box, { port: web.port });
    await page.getByRole('heading', { name: `renamed over ${transport}` }).waitFor();
    await replies().toEqual(expected);
    await page.getByRole('button', { name: 'Cancel' }).click();
    await expect.poll(() => live.view().status.isBusy).toBe(false);
    expected.splice(
      0,
      Infinity,
      ...live.view().items.flatMap(({ type, text }) => (type === 'assistant' ? text : [])),
    );
    await page.getByLabel('Message', { exact: true }).fill('a draft');
    await page.routeWebSocket(/.*/, (socket) => socket.close());
    await page.reload();
    expect(await page.getByLabel('Message', { exact: true }).inputValue()).toBe('a draft');
  }

  await (await leadOf(box, live.coder.id)).start('ann', 'builtin', 'coupon');
  await page.getByRole('navigation', { name: 'Team' }).getByRole('link').click();
  await replies().toEqual(['on coupon']);
  await page.getByRole('link', { name: 'Open its Agent view' }).waitFor();
  expect(errors).toEqual([]);
});

test("the terminal's messages and answers show in every tab, and the first answer wins", async (context) => {
  const asking = (name) => [{ calls: [shell(`touch ${name}`)] }, { text: `past ${name}` }];
  const { box, chat } = await chatScene([...asking('one'), ...asking('two')]);
  const { page, errors } = await show(context, box, '');
  await page.getByText('Untitled').click();
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await tab.getByText('shared with a terminal').waitFor();
  await chat.shows('● web page open');

  await chat.send('typed in the terminal');
  await chat.shows('Allow this?');
  for (const each of [page, tab]) {
    await each.locator('.message-user').getByText('typed in the terminal').waitFor();
    await each.locator('.conversation-request').getByText('touch one', { exact: true }).waitFor();
  }
  await expect.poll(() => page.title()).toBe('(1) muster');
  // The page says yes, but the terminal's no arrives first, and the next request is open by then.
  await page.route('**/api/steerConversation', async (route) => {
    await chat.send('n');
    await tab.getByText('past one').waitFor();
    await say(tab, 'again');
    await tab.locator('.conversation-request').getByText('touch two', { exact: true }).waitFor();
    await route.continue();
  });
  await page.getByRole('button', { name: 'Once' }).click();
  await page.getByText('That request is no longer open.').waitFor();
  expect([box.repo.has('one'), box.repo.has('two')]).toEqual([false, false]);

  await chat.shows(/Allow this\?.*touch two/s);
  await chat.send('y');
  await page.getByText('past two').waitFor();
  expect(await page.locator('.conversation-request').count()).toBe(0);
  expect([box.repo.has('one'), box.repo.has('two')]).toEqual([false, true]);
  await expect.poll(() => page.title()).toBe('muster');
  expect(errors).toEqual([]);
});

test('a request shows all of a change, and says when its end is out of view', async (context) => {
  const long = `${'x'.repeat(5000)} the end`;
  const { box } = await coderScene([{ calls: [write('a.js', `${long}\n${'let a;\n'.repeat(50)}`)] }]);
  const live = await openShared(context, box);
  const { page } = await show(context, box, live.coder.id);
  live.prompt('write');
  const request = page.locator('.conversation-request');
  await request.locator('.hljs-keyword').first().waitFor();
  expect(await request.locator('.is-added code').first().textContent()).toBe(long);
  const saysMore = () =>
    request.getByText('Scroll to read the rest').evaluate((line) => {
      const { x, y } = line.getBoundingClientRect();
      return document.elementFromPoint(x + 5, y + 5) === line;
    });
  expect(await saysMore()).toBe(true);
  await request.getByRole('button', { name: 'Once' }).scrollIntoViewIfNeeded();
  expect(await saysMore()).toBe(false);
});

test("the Team panel opens a child and a worker, and answers a worker's request", async (context) => {
  const replies = {
    delegate: { calls: [call('spawn_agent', { task: 'look around' })] },
    'look around': { text: 'the child has looked' },
    'write b': { calls: [write('b.txt', 'b\n'.repeat(60))] },
  };
  const { box } = await coderScene(
    ({ messages }) => {
      const { role, text } = messages.at(-1);
      const asked = role === 'user' && Object.keys(replies).find((words) => text.endsWith(words));
      return replies[asked] ?? { text: 'finished' };
    },
    { config: 'agents: {talker: {command: [talker]}}' },
  );
  const live = await openShared(context, box);
  const { page, errors } = await show(context, box, live.coder.id);
  const choose = (name) => page.getByRole('navigation', { name: 'Team' }).getByRole('link', { name }).click();
  const replied = () => expect.poll(() => page.locator('.message-reply').allTextContents());
  await say(page, 'delegate');
  await choose('child 1');
  await replied().toEqual(['the child has looked']);
  await page.getByRole('link', { name: 'Back to the lead' }).click();
  await replied().toEqual(['finished']);

  const lead = await leadOf(box, live.coder.id, { autonomy: 'ask' });
  box.program('talker', 'echo on my screen; exec sleep 600');
  (await lead.start('ann', 'talker')).write({ 'a.txt': 'in my diff\n' });
  await choose(/^ann/);
  await page.locator('.worker-screen pre').getByText('on my screen').waitFor();
  await page.locator('.worker-screen .is-added').getByText('in my diff').waitFor();

  const workers = [
    await lead.start('bob', 'builtin', 'write b'),
    await lead.start('cat', 'builtin', 'write b'),
  ];
  const requests = page.locator('.conversation-request');
  await choose(/^bob/);
  await expect.poll(() => requests.count()).toBe(2);
  await requests.first().getByRole('button', { name: 'Once' }).click();
  await expect.poll(() => requests.count()).toBe(1);
  expect(await requests.evaluate(({ parentElement }) => parentElement.scrollTop)).toBe(0);
  await requests.getByRole('button', { name: 'Once' }).click();
  await replied().toEqual(['finished']);
  await expect.poll(() => workers.map((worker) => worker.has('b.txt'))).toEqual([true, true]);
  expect(errors).toEqual([]);
});

test('2,000 messages open at their end, and a reader of earlier ones is left in place', async (context) => {
  const { box } = await coderScene([{ text: 'a new reply' }]);
  const stored = await createConversation(box.paths, box.repo.dir);
  for (let n = 1; n <= 2000; n++) {
    const message = { id: `m${n}`, role: n % 2 ? 'user' : 'assistant', text: `number ${n}.`, toolCalls: [] };
    stored.append({ type: 'message', message });
  }
  await stored.release();
  const { web, page } = await show(context, box, stored.header.id);
  const card = (n) => page.locator('.transcript').getByText(`number ${n}.`);
  const top = async (n) => Math.round((await card(n).boundingBox()).y);
  expect(await top(2000)).toBeLessThan(page.viewportSize().height);
  expect(await page.locator('.message-user, .message-reply').count()).toBe(150);

  await page.getByRole('button', { name: 'Show earlier (1850)' }).click();
  await card(1701).waitFor();
  const before = await top(1851);
  const input = { id: stored.header.id, request: { type: 'prompt', text: 'more' } };
  await web.post('steerConversation', { input });
  await page.getByText('a new reply').waitFor();
  await page.getByRole('button', { name: 'Cancel' }).waitFor({ state: 'detached' });
  expect(Math.abs((await top(1851)) - before)).toBeLessThan(5);
});

test('a missing conversation, and a missing key, each say what to do', async (context) => {
  const model = await startModel([{ text: 'now I can' }]);
  const box = sandbox({ env: { ANTHROPIC_BASE_URL: model.url } });
  const { page } = await show(context, box, 'nothing');
  await page.getByText('There is no conversation nothing.').waitFor();
  await page.getByRole('link', { name: 'All conversations' }).click();
  await page.getByText('No conversations yet').waitFor();
  await page.getByRole('button', { name: 'New conversation' }).click();
  await page.getByRole('button', { name: 'Start' }).click();
  const banner = page.locator('.composer').getByRole('alert');
  expect(await banner.innerText()).toMatch(/model.*muster key/s);

  await page.getByRole('heading', { name: 'Untitled' }).click();
  await box.muster(['key', 'anthropic'], { input: MODEL_KEY, reject: true });
  await page.getByLabel('Message', { exact: true }).click();
  await banner.waitFor({ state: 'detached' });
  await say(page, 'hello');
  await page.getByText('now I can').waitFor();
});

test("an editor's conversation is shown with its request, and with nothing to steer it by", async (context) => {
  const { box } = await coderScene([{ calls: [write('a.txt', 'one\n')] }]);
  const acp = await startAcp(box);
  acp.answer = () => new Promise(() => {});
  const session = await acp.open();
  const turn = session.prompt('write it');
  const { page, errors } = await show(context, box, session.sessionId);
  await page.getByText('run by an ACP client: read only').waitFor();
  await page.getByText('Only an ACP client can answer this.').waitFor();
  expect(
    await page.locator('.conversation :is(textarea, select), .conversation-request button').count(),
  ).toBe(0);
  await session.cancel();
  expect(await turn).toMatchObject({ stopReason: 'cancelled' });
  await page.getByText('The agent asks').waitFor({ state: 'detached' });
  await acp.end();
  expect(errors).toEqual([]);
});
