import { expect, test } from 'vitest';
import { openInteractive } from '../../src/conversation/open.ts';
import { coderScene, write } from '../support/coder.ts';
import { leadOf } from '../support/team.ts';
import { openPage, startWeb } from '../support/web.ts';

const PHONE = { viewport: { width: 375, height: 667 } };
const LINES = Array.from({ length: 80 }, (_, n) => `export const line${n + 1} = ${n + 1};\n`).join('');

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** Whether a tap on the middle of the element would reach it, without any scrolling. */
const isInReach = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

/** A model that gives the reply for the words with which the user's message ends. */
const replying = (replies) => {
  return ({ messages }) => {
    const { role, text } = messages.at(-1);
    const asked = role === 'user' && Object.keys(replies).find((words) => text.endsWith(words));
    return replies[asked] ?? { text: 'finished' };
  };
};

async function say(page, message) {
  await page.getByLabel('Message', { exact: true }).fill(message);
  await page.keyboard.press('Enter');
}

test('on a phone, a request says who asks and where, and shows its whole change before its answers', async (context) => {
  const { box } = await coderScene(
    replying({
      'write long': { calls: [write('long.js', LINES)] },
      'write three': { calls: ['one.js', 'two.js', 'three.js'].map((name) => write(name, LINES)) },
      'no key': { status: 401 },
    }),
  );
  const live = await openInteractive(box.context(), { cwd: box.repo.dir });
  context.onTestFinished(() => live.close());
  const lead = await leadOf(box, live.coder.id, { autonomy: 'ask' });
  const ann = await lead.start('ann', 'builtin', 'write three');
  await lead.start('bob', 'builtin', 'no key');
  const web = await startWeb(box);
  const { page, errors } = await openPage(context, web, PHONE);
  const button = (name) => page.getByRole('button', { name, exact: true });

  const inFleet = page.getByRole('group', { name: 'ann asks' });
  await inFleet.getByText('line80').waitFor();
  await inFleet.getByText(ann.worktree_path).waitFor();
  await page.getByText('Incorrect API key').waitFor();
  await inFleet.evaluate((element) => element.scrollIntoView());
  await eventually(() => isInReach(inFleet.getByText('Scroll to read the rest'))).toBe(true);
  expect(await isInReach(button('Approve'))).toBe(false);
  await button('Approve').click();
  await inFleet.getByText('write two.js').waitFor();
  expect(ann.read('one.js')).toBe(LINES);

  await page.goto(`${web.origin}/#/conversations/${live.coder.id}`);
  const team = page.getByRole('navigation', { name: 'Team' });
  await team.getByRole('link', { name: /^bob/ }).locator('.tone-bad', { hasText: 'failed' }).waitFor();
  await say(page, '/key openai sk-not-for-the-model');
  await page.getByText('work only in the terminal chat').waitFor();
  await say(page, 'write long');
  const requests = page.locator('.conversation-request');
  const askers = () => eventually(() => requests.locator('h3, .request-folder').allTextContents());
  const [ofLead, ofAnn] = [
    ['The lead asks', `in ${box.repo.dir}`],
    ['ann asks', `in ${ann.worktree_path}`],
  ];
  await askers().toEqual([...ofLead, ...ofAnn]);
  for (const part of [button('Send'), button('Cancel'), page.getByText('Scroll to read the rest').first()])
    await eventually(() => isInReach(part)).toBe(true);
  expect((await page.locator('.transcript').boundingBox()).height).toBeGreaterThan(50);

  const chosen = page.getByRole('heading', { name: 'ann', exact: true });
  await team.getByRole('link', { name: /^ann/ }).click();
  await page.reload();
  await chosen.waitFor();
  await askers().toEqual([...ofAnn, ...ofLead]);
  await page.goBack();
  await askers().toEqual([...ofLead, ...ofAnn]);

  const no = requests.first().getByRole('button', { name: 'No' });
  await no.evaluate((element) => element.scrollIntoView({ block: 'end' }));
  const last = await requests.first().getByText('line80').boundingBox();
  expect(last.y + last.height).toBeLessThan((await no.boundingBox()).y);
  expect(await isInReach(requests.getByText('The lead asks'))).toBe(true);
  await no.click();
  const denied = page.locator('.message-call');
  await denied.getByText('denied').click();
  expect(await denied.locator('pre').innerText()).toBe('The answer was no, so it was not run.');
  await page.getByText('finished').waitFor();

  await live.close();
  await page.getByText('stored: a message opens it').waitFor();
  await button('For this conversation').click();
  await eventually(() => ann.has('three.js')).toBe(true);
  expect(errors).toEqual([]);
});

test('an error, a reply that broke off and an unsent message outlast the closing of their conversation', async (context) => {
  const { box } = await coderScene(
    replying({
      'is full': { text: 'Tom &amp; Jerry, `&amp;`, &#38;lt; &#x202e;' },
      slowly: { text: 'half a reply', hang: true },
      'no key': { status: 401 },
    }),
  );
  const web = await startWeb(box);
  const { result: id } = await (
    await web.post('openConversation', { input: { folder: box.repo.dir } })
  ).json();
  const { page, errors } = await openPage(context, web);
  await page.goto(`${web.origin}/#/conversations/${id}`);
  const transcript = page.locator('.transcript');
  await say(page, '/tmp is full');
  await transcript.getByText('Tom & Jerry, &amp;, &lt; ').waitFor();
  expect(await transcript.innerText()).not.toContain('\u202e');

  await say(page, 'slowly');
  await transcript.getByText('half a reply').waitFor();
  await say(page, '/api is down too');
  await page.getByText('queued: /api is down too').waitFor();
  await page.getByRole('button', { name: 'Cancel' }).click();
  await transcript.getByText('was not sent').waitFor();
  await say(page, 'no key');
  await transcript.getByRole('alert').getByText('401').waitFor();
  const row = page.getByRole('navigation', { name: 'Conversations' }).locator('.badge');
  await eventually(() => row.innerText()).toBe('failed');
  const shown = await transcript.innerText();

  await page.getByRole('button', { name: 'Close' }).click();
  await page.getByText('stored: a message opens it').waitFor();
  await page.reload();
  await eventually(() => transcript.innerText()).toBe(shown);
  await eventually(() => row.innerText()).toBe('failed');
  expect(errors).toEqual([]);
});
