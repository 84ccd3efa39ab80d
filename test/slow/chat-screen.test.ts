import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { chatScene } from '../support/chat.ts';
import { shell, write } from '../support/coder.ts';

const TABLE = '| Item | 价格 |\n| --- | --- |\n| Tea | 3 |';
const numbered = (word, n) => Array.from({ length: n }, (_, i) => `${word} ${i + 1}.`).join('\n');
const lastMessage = (model) => model.requests.at(-1).messages.findLast(({ role }) => role === 'user').text;

test('draws a turn as cards above the composer, at 80x24 and after a resize to 160x50', async () => {
  const reply = `**Done**\n\n${TABLE}\n\n\x1b]2;title\x07 &#27;[2J [here](https://example.com/a)`;
  const { chat } = await chatScene([{ calls: [write('README.md', 'tea shop\n')] }, { text: reply }]);
  chat.send('Name the shop');
  await chat.shows(/Allow this\?.*│ \+tea shop/s);
  chat.send('y');
  await chat.shows('here (https://example.com/a)');
  await chat.idle();

  for (const [width, height] of [
    [80, 24],
    [160, 50],
  ]) {
    chat.resize(width, height);
    await chat.shows(`╰${'─'.repeat(width - 2)}╯`);
    const lines = chat.screen().split('\n');
    expect(lines).toHaveLength(height);
    expect(lines.at(-3)).toBe('>');
    expect(lines.at(-1)).toMatch(/openai\/scripted · build · context \d+% · cost \? · ○ no web page/);
    expect(chat.screen()).toMatch(/│ -shop +│\n│ \+tea shop +│/);
    expect(chat.screen()).toContain('│ │ Tea  │ 3    │');
    expect(chat.screen()).toContain('^[]2;title^G ^[[2J');
  }
  expect(chat.screen('-e')).toContain('\x1b[32m+tea shop');
  expect(chat.format('#{pane_title}')).not.toBe('title');
  chat.press('C-c');
  expect(await chat.ended()).toEqual({ exitCode: 0, modesRestored: true });
});

test('the composer takes lines, CJK, pastes, files and history, and hides a key', async () => {
  const files = { 'src/cart total.ts': 'export const secretSum = 1;\n', 'src/other.ts': '' };
  const { chat, model } = await chatScene(() => ({ text: `reply ${model.requests.length}` }), { files });
  chat.type('你好🙂\n');
  chat.paste('a\tb\r\x1b[31mred');
  await chat.shows('> 你好🙂\n  a␉b\n  ^[[31mred');
  chat.press('Enter');
  await chat.shows('reply 1');
  expect(lastMessage(model)).toBe('你好🙂\na\tb\n^[[31mred');

  chat.type('see @crtot');
  await chat.shows('→ src/cart total.ts');
  chat.press('Tab', 'Enter');
  await chat.shows('reply 2');
  expect(lastMessage(model)).toContain('secretSum');

  chat.type('/key openai sk-typed');
  chat.press('Home', 'Delete');
  chat.paste('-pasted-0123456789');
  await chat.shows(`> /key openai ${'•'.repeat(26)}`);
  chat.press('Enter');
  await chat.shows('Stored the key');
  chat.press('Up');
  await chat.shows('> see @"src/cart total.ts"');

  chat.press('C-c');
  chat.type('/clr');
  await chat.shows('→ /clear');
  chat.press('Enter', 'Enter');
  await chat.hides('reply 2');
});

test('typing never answers a request, which can be read whole and answered with a draft kept', async () => {
  const command = `touch ran\n${numbered('echo', 40)}`;
  const { chat, repo } = await chatScene([{ calls: [shell(command)] }, { text: 'Finished' }]);
  chat.send('go');
  await chat.shows('│ touch ran');
  await chat.shows('more below');
  chat.press('Enter', 'Enter');
  chat.send('and yes');
  await chat.shows('queued: and yes');
  chat.type('my draft');
  chat.press('NPage', 'NPage');
  await chat.shows('│ echo 40.');
  expect(fs.existsSync(path.join(repo.dir, 'ran'))).toBe(false);

  chat.press('C-r');
  await chat.shows('[y once]');
  chat.press('Enter');
  await chat.shows('Finished');
  expect(fs.existsSync(path.join(repo.dir, 'ran'))).toBe(true);
  expect(chat.screen()).toContain('> my draft');
});

test('the view stays where it was scrolled to while a reply comes, and Ctrl+C cancels', async () => {
  const gate = {};
  const { chat, model } = await chatScene(async () => {
    if (model.requests.length === 1) return { text: numbered('old', 60) };
    await new Promise((resolve) => Object.assign(gate, { resolve }));
    return { text: numbered('new', 60), hang: true };
  });
  chat.send('one');
  await chat.shows('old 60.');
  chat.send('two');
  await expect.poll(() => model.requests.length).toBe(2);
  await chat.shows('│ two');
  chat.press('PPage');
  chat.wheelUp();
  await chat.shows(/^│ old 26\./);
  gate.resolve();
  await chat.shows('writing');
  expect(chat.screen()).toMatch(/^│ old 26\./);

  chat.press('Escape');
  await chat.shows('new 60.');
  chat.press('C-c');
  await chat.shows('Cancelled.');
});
