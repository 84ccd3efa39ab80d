import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/base/processes.ts';
import { shellWord } from '../../src/base/text/words.ts';
import { chatScene } from '../support/chat.ts';
import { call, coderScene, shell } from '../support/coder.ts';
import { CLI } from '../support/sandbox.ts';
import { written } from '../support/stubs.ts';

const MODES = '#{alternate_on} #{mouse_any_flag} #{mouse_sgr_flag} #{cursor_flag} #{wrap_flag}';
const [TAKEN, RESTORED] = ['1 1 1 0 0', '0 0 0 1 1'];

/** The chat writes its process id, and throws outside any handler at SIGUSR2. */
const PRELOAD = `require('node:fs').writeFileSync(process.env.SANDBOX + '/pid', process.pid + '\\n');
process.on('SIGUSR2', () => { throw new Error('a fault'); });`;
const prefix = `printf %s ${shellWord(PRELOAD)} > "$SANDBOX/preload.cjs"; NODE_OPTIONS="-r $SANDBOX/preload.cjs"`;
const pidOf = async (box) => Number(await written(path.join(box.root, 'pid')));

test.each([
  ['/exit', ({ chat }) => chat.send('/exit'), 0],
  ['Ctrl+D', ({ chat }) => chat.press('C-d'), 0],
  ['SIGTERM', ({ pid }) => process.kill(pid, 'SIGTERM'), 130],
  ['SIGHUP', ({ pid }) => process.kill(pid, 'SIGHUP'), 0],
  ['an uncaught error', ({ pid }) => process.kill(pid, 'SIGUSR2'), 1],
])('the terminal is restored after %s', async (_, leave, exitCode) => {
  const { chat, box } = await chatScene([], { prefix, height: 40 });
  expect(chat.format(MODES)).toBe(TAKEN);
  leave({ chat, pid: await pidOf(box) });
  expect(await chat.ended()).toEqual({ exitCode, modesRestored: true });
  expect(chat.format(MODES)).toBe(RESTORED);
  expect(chat.screen()).toContain(exitCode === 1 ? 'Error: a fault' : 'before');
});

test('the chat ends when its terminal goes away', async () => {
  const { chat, box } = await chatScene([{ text: 'Working', hang: true }], { prefix });
  const pid = await pidOf(box);
  chat.send('go');
  await chat.shows('Working');
  chat.tmux('kill-server');
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test('Ctrl+Z gives the shell its terminal, and fg brings the draft back at the new size', async () => {
  const { box, repo } = await coderScene([]);
  box.tmux('new-session', '-d', '-x', '80', '-y', '24', '-c', repo.dir, 'bash', '--norc');
  const screen = () => box.tmux('capture-pane', '-p');
  box.tmux('send-keys', `${shellWord(process.execPath)} ${shellWord(CLI)} chat`, 'Enter');
  await expect.poll(screen).toContain('web page');
  box.tmux('send-keys', 'draft', 'C-z');
  await expect.poll(screen).toContain('Stopped');
  expect(box.tmux('display', '-p', MODES)).toBe(RESTORED);
  box.tmux('resize-window', '-x', '100', '-y', '30');
  box.tmux('send-keys', 'fg', 'Enter');
  await expect.poll(screen).toContain(`${'─'.repeat(100)}\n> draft`);
  expect(box.tmux('display', '-p', MODES)).toBe(TAKEN);
});

test('with no shell to resume it, Ctrl+Z does nothing; NO_COLOR draws no colour', async () => {
  const { chat } = await chatScene([{ text: '# Title\n\n`code`' }], { prefix: 'NO_COLOR=1' });
  chat.press('C-z');
  chat.send('go');
  await chat.shows('│ code');
  expect(chat.screen('-e')).not.toMatch(/\[(\d+;)*(3[0-8]|9[0-7])m/);
});

test("a copy passes through tmux's default settings to the terminal outside", async () => {
  const { chat, box } = await chatScene([{ text: 'first line\nsecond 你好 line' }]);
  // This server stands for the user's terminal: it keeps what it is sent by OSC 52.
  const terminal = (...words) => box.tmux('-L', 'terminal', ...words);
  const attach = ['env', '-u', 'TMUX', 'TERM=xterm-256color', 'tmux', '-u', '-L', 'outer', 'attach'];
  terminal('start-server', ';', 'set', '-s', 'set-clipboard', 'on', ';', 'new-session', '-d', ...attach);
  await expect.poll(() => terminal('capture-pane', '-p')).toContain('web page');
  expect(chat.tmux('show', '-sv', 'set-clipboard')).toBe('external');
  chat.send('go');
  await chat.shows('second');
  await chat.idle();

  chat.press('C-y');
  await expect.poll(() => terminal('show-buffer')).toBe('first line\nsecond 你好 line');
  const [column, row] = chat.find('first line');
  chat.drag([column + 6, row], [column + 10, row + 1]);
  await expect.poll(() => terminal('show-buffer')).toBe('line\nsecond 你好');
});

test('outside tmux a copy is sent by OSC 52', async () => {
  const { chat } = await chatScene([{ text: 'the reply' }], { prefix: 'env -u TMUX' });
  chat.tmux('set', '-s', 'set-clipboard', 'on');
  chat.send('go');
  await chat.shows('the reply');
  chat.press('C-y');
  await expect.poll(() => chat.tmux('show-buffer')).toBe('the reply');
  await chat.shows("Offered 9 characters to the terminal's clipboard.");
});

test('the Team panel lists workers and children, and a click or Ctrl+T opens one', async () => {
  const start = call('start_workers', {
    tasks: [{ prompt: 'Add coupons', name: 'sarah', program: 'writer' }],
  });
  const script = [
    { calls: [call('spawn_agent', { task: 'Look for bugs' }), start] },
    { reasoning: 'Where might they be?', calls: [shell('echo looked')] },
    { text: 'No bugs found' },
    { text: 'Delegated' },
  ];
  const { chat, box, repo } = await chatScene(script, {
    config: 'autonomy: full\nagents:\n  writer: { command: writer }\n',
  });
  box.program('writer', 'echo coupon > new.txt; echo "on my screen"; exec sleep 600');
  chat.send('go');
  await chat.shows('Delegated');
  await chat.shows(/│ sarah +\w+ +on my screen/);

  chat.drag(chat.find('child 1'));
  await chat.shows(/child 1 · builtin · done.*Where might they be\?.*│ looked.*No bugs found/s);
  chat.press('Escape');
  await chat.shows('Delegated');

  chat.resize(160, 50);
  await chat.shows(/╮╭─ Team/);
  chat.press('C-t');
  chat.send('sar');
  await chat.shows(/─ Screen.*│ on my screen.*─ Diff.*│ \+coupon/s);
  expect(fs.existsSync(path.join(repo.dir, 'new.txt'))).toBe(false);
});

test("a worker's request is answered in the chat, and one answered elsewhere goes away", async () => {
  const lead = [
    { calls: [call('start_workers', { tasks: [{ prompt: 'Work', name: 'sarah' }] })] },
    { text: 'Led' },
  ];
  const worker = [{ calls: [shell('echo one')] }, { calls: [shell('echo two')] }, { text: 'Worked' }];
  const { chat, box } = await chatScene(({ messages }) =>
    (messages[0].text === 'go' ? lead : worker).shift(),
  );
  chat.send('go');
  await chat.shows('Allow this?');
  chat.send('y');
  await chat.shows(/sarah asks.*echo one/s);
  chat.send('n');
  await chat.shows(/sarah asks.*echo two/s);
  expect((await box.muster(['approve', 'sarah'])).exitCode).toBe(0);
  await chat.hides('sarah asks');
  await chat.shows(/│ sarah +ready/);
  chat.drag(chat.find('sarah  ready'));
  await chat.shows(/denied: run echo one.*✓ run echo two.*Worked/s);
});

test('a request leaves a reader where they are, and is shown before it can be answered', async () => {
  const gate = {};
  const { chat } = await chatScene(async ({ messages }) => {
    if (messages.length === 1) return { text: `top line${'\n\nmore'.repeat(30)}\n\nlast line` };
    if (messages.length > 3) return { text: 'Finished' };
    await new Promise((resolve) => Object.assign(gate, { resolve }));
    return { calls: [shell('echo asked')] };
  });
  chat.send('one');
  await chat.shows('last line');
  chat.send('two');
  await expect.poll(() => gate.resolve).toBeDefined();
  chat.press('C-Home');
  await chat.shows('top line');
  gate.resolve();
  await chat.shows('y once');
  expect(chat.screen()).toContain('top line');

  chat.send('y');
  await chat.shows(/Allow this\?.*echo asked.*\[y once\]/s);
  chat.press('Enter');
  await chat.shows('Finished');
});

test('the palette runs a command and keeps the draft', async () => {
  const { chat } = await chatScene([]);
  chat.type('my draft');
  chat.press('C-p');
  chat.send('autono');
  await chat.shows('→ ask');
  chat.send('full');
  await chat.shows('> my draft');
  await chat.shows(/web page.*full/);
});
