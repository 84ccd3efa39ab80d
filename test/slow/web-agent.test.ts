import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { stopAgents } from '../../src/fleet/session/stop.ts';
import { sandbox } from '../support/sandbox.ts';
import { openPage, startWeb, TOKEN } from '../support/web.ts';

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** Keeps every byte that it is sent, with the terminal raw. At `!` it asks for the other arrow keys. */
const RECORDER = `#!/usr/bin/env node
process.stdin.setRawMode(true);
process.stdout.write('\\x1b[?2004h\\x1b[?1004h\\x1b[38;2;250;120;10morange\\x1b[0m <b>text</b>\\r\\n');
process.stdin.on('data', (bytes) => {
  require('node:fs').appendFileSync(process.env.SANDBOX + '/typed', bytes);
  if (bytes.includes('!')) process.stdout.write('\\x1b[?1hswitched');
});`;

async function openAgent(context, box, tab, input = {}) {
  const ada = await box.start('ada', { agents: 'recorder', ...input });
  const web = await startWeb(box);
  const { page, errors } = await openPage(context, web);
  await page.goto(`${web.origin}/#/agent/${ada.id}/${tab}`);
  return { ada, web, page, errors };
}

function recording(options) {
  const box = sandbox(options);
  box.program('recorder', RECORDER);
  const file = path.join(box.root, 'typed');
  fs.writeFileSync(file, '');
  return { box, typed: () => fs.readFileSync(file, 'utf8') };
}

test('the terminal shows the screen, and takes exactly what is typed', async (context) => {
  const { box, typed } = recording();
  const { ada, page, errors } = await openAgent(context, box, 'terminal', { prompt: '<img src=x> task' });
  const size = () => box.tmux('display-message', '-p', '-t', ada.session, '#{window_width}x#{window_height}');
  const before = size();
  const screen = page.locator('.xterm-rows');
  await eventually(() => screen.textContent()).toContain('orange <b>text</b>');
  expect(await screen.getByText('orange').evaluate((span) => getComputedStyle(span).color)).toBe(
    'rgb(250, 120, 10)',
  );
  expect(await page.locator('.agent-task summary').textContent()).toBe('<img src=x> task');

  const { keyboard } = page;
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  async function paste(text) {
    await page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await keyboard.press('ControlOrMeta+v');
  }
  await page.getByRole('button', { name: 'Type' }).press('Enter');
  const text = 'the quick brown fox; $(x) #{pane_id} C-c 0123456789';
  await keyboard.type(text);
  for (const key of [
    'ArrowUp',
    'Control+c',
    'Tab',
    'Shift+Tab',
    'Escape',
    'Control+Space',
    'Backspace',
    'Enter',
  ])
    await keyboard.press(key);
  await keyboard.insertText('日本語🙂');
  await paste('one\ntwo');
  const scroller = page.locator('.terminal-screen');
  await scroller.hover();
  await page.mouse.wheel(0, 200);
  await eventually(() => scroller.evaluate((element) => element.scrollTop)).toBeGreaterThan(0);
  await keyboard.type('!');
  await eventually(() => screen.textContent()).toContain('switched');
  await keyboard.press('ArrowUp');
  const sent = `${text}\x1b[A\x03\t\x1b[Z\x1b\0\x7f\r日本語🙂\x1b[200~one\rtwo\x1b[201~!\x1bOA`;
  await eventually(typed).toBe(sent);

  await paste('\x1b[201~rm -rf\r');
  await page.getByText('control character U+001B').waitFor();
  await page.getByRole('button', { name: 'Type again' }).click();
  await keyboard.press('F6');
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe('Type');

  await page.setViewportSize({ width: 390, height: 760 });
  await page.getByRole('button', { name: 'Esc', exact: true }).click();
  await eventually(typed).toBe(`${sent}\x1b`);
  expect(await page.locator('main').evaluate((main) => main.scrollWidth)).toBe(390);
  expect(size()).toBe(before);

  await stopAgents(box.context(), { names: ['ada'] });
  await page.getByText('ada is stopped').waitFor();
  await eventually(() => page.getByRole('log').textContent()).toContain('switched');
  expect(errors).toEqual([]);
});

test('no line reaches a program with a part missing, and no comment passes to an equal line', async (context) => {
  const { box, typed } = recording();
  box.program('reader', 'echo reading; exec cat >>"$SANDBOX/typed"');
  const { ada, page, errors } = await openAgent(context, box, 'terminal', { agents: 'reader' });
  const { keyboard } = page;
  const screen = () => page.locator('.xterm-rows').textContent();
  const typeAgain = () => page.getByRole('button', { name: 'Type again' }).click();
  await eventually(screen).toContain('reading');
  await page.getByRole('button', { name: 'Type' }).click();
  await keyboard.type('rm -rf ');
  await eventually(screen).toContain('rm -rf');
  await keyboard.type('.');
  await eventually(screen).toContain('rm -rf .');
  await page.route('**/api/type', (route) => route.abort());
  await keyboard.type('/build/');
  await page.getByText("it isn't known whether").waitFor();
  await page.unroute('**/api/type');
  await keyboard.type('*\n');
  await page.getByRole('link', { name: 'Diff' }).click();
  await page.getByText('No changes yet').waitFor();
  await page.goBack();
  const notSent = async () => (await page.locator('.held-input dd').allTextContents()).join('');
  await eventually(notSent).toBe('/build/*⏎');
  await eventually(screen).toContain('rm -rf .');
  await typeAgain();
  await keyboard.type('/build/*\n');
  await eventually(typed).toBe('rm -rf ./build/*\n');

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  for (const lengths of [[6000], [3000, 3000]]) {
    for (const length of lengths) {
      await page.evaluate((text) => navigator.clipboard.writeText(text), 'x'.repeat(length));
      await keyboard.press('ControlOrMeta+v');
    }
    await keyboard.press('Enter');
    await page.getByText('would cut a line at').waitFor();
    await typeAgain();
  }
  await keyboard.press('Enter');
  await eventually(typed).toBe(`rm -rf ./build/*\n${'x'.repeat(3000)}\n`);

  ada.write({ 'a.js': 'f(() => {\n  return total;\n});\nf(() => {\n  return total;\n});\n' });
  await page.getByRole('link', { name: 'Diff' }).click();
  await page.getByLabel('Comment on line 5').click();
  await page.getByLabel('Comment', { exact: true }).fill('Round it.');
  ada.write({ 'a.js': 'f(() => {\n  return total;\n});\nf(() => {\n  return sum;\n});\n' });
  await page.getByText('Its line has changed').waitFor();
  await page.getByRole('button', { name: 'Send to ada' }).click();
  await eventually(typed).toContain('a.js:5 (as it was; it has changed since)');
  expect(errors).toEqual([]);
});

test('comments follow the diff, outlast a reload, and reach the agent as one message', async (context) => {
  const { box, typed } = recording({
    files: { 'cart.js': 'const a = 1;\nconst b = 2;\n', 'old.txt': 'kept\n' },
  });
  const { ada, page, errors } = await openAgent(context, box, 'diff');
  await page.getByText('No changes yet').waitFor();
  const cart = 'const a = 1;\nconst b = "<script>";\n';
  ada.write({
    ...{ 'cart.js': cart, 'old.txt': null, 'new.txt': 'kept\n', 'logo.png': '\0\x01' },
    ...{ '<i>\n.txt': 'unix\ndos\r\n', 'long.txt': 'line\n'.repeat(50_000) },
  });
  const file = (name) => page.locator('.diff-file', { has: page.locator('summary', { hasText: name }) });
  await file('cart.js').locator('.is-added .hljs-string', { hasText: '"<script>"' }).waitFor();
  await file('old.txt → new.txt').getByText('Its contents are the same').waitFor();
  await file('logo.png').getByText('A binary').waitFor();
  await eventually(() => file('"<i>\\n.txt"').locator('.is-added').allTextContents()).toEqual([
    'unix',
    'dosCR',
  ]);
  await file('long.txt').evaluate((details) => details.toggleAttribute('open', true));
  await file('long.txt').getByText('49001 more lines').waitFor();

  const { keyboard } = page;
  await file('cart.js').locator('summary').focus();
  for (const key of ['Tab', 'ArrowDown', 'Enter']) await keyboard.press(key);
  await page.getByLabel('Comment', { exact: true }).waitFor();
  await keyboard.type('Keep this.');
  await keyboard.press('Control+Enter');
  await page.locator('.line-comment-text').waitFor();
  for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key);
  await page.getByLabel('Comment', { exact: true }).waitFor();
  await keyboard.type('Not a ');
  ada.write({ 'cart.js': `// one\n// two\n${cart}` });
  await file('cart.js').getByText('// two').waitFor();
  await keyboard.type('string.');

  await page.reload();
  const under = file('cart.js').locator('.is-added:has-text("<script>") + .line-comment .line-comment-text');
  expect(await under.textContent()).toBe('Not a string.');
  await page.getByRole('button', { name: 'Send to ada' }).click();
  await page.getByText('Sent 2 comments to ada').waitFor();
  await eventually(typed).toBe(
    '\x1b[200~Please address these review comments on your changes.\n\n' +
      'cart.js:2 (a line that you removed)\n> const b = 2;\nKeep this.\n\n' +
      'cart.js:4\n> const b = "<script>";\nNot a string.\x1b[201~\r',
  );
  expect(await page.locator('.line-comment').count()).toBe(0);

  await stopAgents(box.context(), { names: ['ada'] });
  await file('cart.js').getByLabel('Comment on line 1').click();
  await page.getByLabel('Comment', { exact: true }).fill('Too late.');
  await page.getByRole('button', { name: 'Send to ada' }).click();
  await page.getByText('nothing was sent').waitFor();
  expect(await page.getByLabel('Comment', { exact: true }).inputValue()).toBe('Too late.');
  expect(errors).toEqual([]);
});

const APP = `require('node:http').createServer((_, response) => {
  response.setHeader('content-type', 'text/html');
  response.end('<h1>The shop</h1><a target="_top" href="/away">Away</a>');
}).listen(process.env.PORT, '127.0.0.1', () => console.log('listening <b>now</b>'));`;

test('the app runs in a frame that is kept from the page, and the checks run on request', async (context) => {
  const config = `devCommand: node app.cjs\nportRange: 24310-24390\ncheck: 'cat verdict.txt; grep -q good verdict.txt'\n`;
  const { box } = recording({ files: { 'app.cjs': APP }, config });
  const { ada, page, errors } = await openAgent(context, box, 'app');
  const heading = page.frameLocator('iframe').getByText('The shop');
  await heading.waitFor();
  await eventually(() => page.getByRole('log').textContent()).toContain('listening <b>now</b>');

  const address = page.url();
  await page.frameLocator('iframe').getByText('Away').click({ noWaitAfter: true });
  const seen = await heading.evaluate(() => {
    const attempt = (action) => {
      try {
        return String(action());
      } catch (error) {
        return error.name;
      }
    };
    return {
      own: attempt(() => JSON.stringify([document.referrer, location.href])),
      storage: attempt(() => top.localStorage.length),
      moved: attempt(() => top.location.replace('/away')),
      opened: attempt(() => open('/away')),
    };
  });
  expect(seen).toEqual({
    own: `["","${ada.url}/"]`,
    storage: 'SecurityError',
    moved: 'SecurityError',
    opened: 'null',
  });
  expect(page.url()).toBe(address);
  expect(await page.content()).not.toContain(TOKEN);

  ada.write({ 'verdict.txt': 'bad <u>news</u>\n' });
  await page.getByRole('link', { name: 'Checks' }).click();
  await page.getByText('Not checked yet').waitFor();
  await page.getByRole('button', { name: 'Run the checks' }).click();
  await page.getByText('failed (1)').waitFor();
  await page.reload();
  expect(await page.getByRole('log').textContent()).toBe('bad <u>news</u>');
  ada.write({ 'verdict.txt': 'good\n' });
  await page.getByText('Not checked yet').waitFor();
  await page.getByRole('button', { name: 'Run the checks' }).click();
  await page.getByText('passed', { exact: true }).waitFor();
  ada.write({ 'verdict.txt': 'worse\n' });
  await page.getByText('no longer holds').waitFor();
  expect(errors).toEqual([]);
});
