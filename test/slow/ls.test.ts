import fs from 'node:fs';
import { execa } from 'execa';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';

const MODES = '#{alternate_on} #{cursor_flag} #{wrap_flag}';

test('with no agents, ls says how to start one, and --json gives an empty array', async () => {
  const box = sandbox();
  expect(await box.muster(['ls'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('muster prompt'),
  });
  expect(await box.json(['l', '-config', 'uzi.yaml', '--a'])).toEqual([]);
});

test('the table fits the width, and -a adds the project', async () => {
  const box = sandbox();
  (await box.start('ann', { prompt: '日本語 '.repeat(100) })).write({ 'a.txt': '1\n' });
  const lines = (await box.muster(['ls', '-a'], { env: { COLUMNS: '60' } })).stdout.split('\n');
  expect(lines).toEqual([
    expect.stringMatching(/^AGENT +MODEL +STATUS +DIFF +ADDR +PROJECT +PROMPT$/),
    expect.stringMatching(/^ann +idle +\w+ +\+1\/-0 +- +shop +日本語.*…$/),
  ]);
  expect(stringWidth(lines[1])).toBeLessThanOrEqual(60);
});

test('control characters in a prompt reach neither the table nor the JSON', async () => {
  const box = sandbox();
  const prompt = 'a\x1b]0;title\x07\x9b2J\r\nb';
  await box.start('ann', { prompt });
  const [table, json] = await Promise.all([box.muster(['ls']), box.muster(['ls', '--json'])]);
  expect(table.stdout).toContain('a^[]0;title^G<U+009B>2J b');
  expect((table.stdout + json.stdout).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(json.stdout)[0].prompt).toBe(prompt);
});

test('a terminal gets colour, unless NO_COLOR is set', async () => {
  const box = sandbox();
  await box.start('ann');
  const [coloured, plain] = ['', 'NO_COLOR=1'].map((prefix) => inTerminal(box, ['ls'], { prefix }));
  await Promise.all([coloured.ended(), plain.ended()]);
  expect(coloured.screen('-e')).toContain('\x1b[32m+0');
  expect(plain.screen('-e')).toContain('+0/-0');
  expect(plain.screen('-e')).not.toContain('\x1b');
});

test('watching shows new agents and their work, and follows a resize', async () => {
  const box = sandbox();
  const terminal = inTerminal(box, ['ls', '-w']);
  await terminal.shows('q quits');
  const ann = await box.start('ann', { prompt: `${'word '.repeat(8)}end` });
  await terminal.shows(/ann .*\+0\/-0.* end\n/);
  ann.write({ 'a.txt': '1\n2\n' });
  await terminal.shows('+2/-0');
  await box.start('bob');
  await box.start('cat');

  terminal.resize(50, 3);
  await terminal.shows(/^ +AGENT.*\n› ann .*…\n\? keys +q quits.*$/);
  terminal.resize(100, 20);
  await terminal.shows(/^ +AGENT.*\n› ann .* end\n +bob .*\n +cat .*\n── ann: screen/);
});

test.each([
  ['q', 0],
  ['C-c', 130],
])('%s ends the watch and restores the terminal', async (key, exitCode) => {
  const box = sandbox();
  const terminal = inTerminal(box, ['l', '--w']);
  await terminal.shows('q quits');
  expect(terminal.format(MODES)).toBe('1 0 0');
  terminal.press(key);
  expect(await terminal.ended()).toEqual({ exitCode, modesRestored: true });
  expect([terminal.format(MODES), terminal.screen()]).toEqual(['0 1 1', `before\nafter ${exitCode}`]);
});

test('watching reports a damaged state file, and goes on once it is repaired', async () => {
  const box = sandbox();
  await box.start('ann');
  const terminal = inTerminal(box, ['ls', '-w'], { width: 200 });
  await terminal.shows('ann');
  const whole = fs.readFileSync(box.paths.state);
  fs.appendFileSync(box.paths.state, 'junk');
  await terminal.shows(/› ann .*\n.*state.json is damaged/s);
  fs.writeFileSync(box.paths.state, whole);
  await terminal.shows('q quits');
});

test('watching into a pipe never gets in the way of 200 commits, or rewrites the index', async () => {
  const box = sandbox();
  box.program('busy', 'while :; do echo .; sleep 0.3; done');
  const ann = await box.start('ann', { agents: 'busy' });
  const watcher = box.muster(['ls', '-w', '--json']);
  let output = '';
  watcher.stdout.on('data', (chunk) => {
    output += chunk;
  });
  const added = () => JSON.parse(output.split('\n').at(-2))[0].added;
  await expect.poll(added).toBe(0);

  const commits = 'for n in $(seq 200); do echo $n >> n.txt; git add n.txt; git commit -qm $n; done';
  const { stderr } = await execa('sh', ['-ec', commits], { cwd: ann.dir, env: box.env, extendEnv: false });
  expect([stderr, ann.git('rev-list', '--count', 'main..')]).toEqual(['', '200']);
  await expect.poll(added).toBe(200);

  const index = ann.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  const identity = () => [fs.statSync(index).ino, fs.statSync(index).mtimeMs];
  const before = identity();
  // The same content with a new time is what tempts git to refresh an index.
  ann.write({ 'README.md': 'shop\n', 'new.txt': '1\n' });
  await expect.poll(added).toBe(201);
  expect(identity()).toEqual(before);
  watcher.kill('SIGINT');
  expect(await watcher).toMatchObject({ exitCode: 130, stderr: '' });
}, 120_000);
