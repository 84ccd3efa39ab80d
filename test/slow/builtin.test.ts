import { expect, test } from 'vitest';
import { call, coderScene, shell, write } from '../support/coder.ts';
import { sandbox } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';
import { NO_TRACES, screenOf, traces } from '../support/stubs.ts';

const DONE = { text: 'done' };

test('with no terminal, ask denies what it would ask, says so, and can be resumed', async () => {
  const { box, repo, model } = await coderScene([
    { calls: [write('x', 'x')] },
    { text: 'denied \x1b[2J' },
    { calls: [write('x', 'x')] },
    DONE,
  ]);
  const first = await box.muster(['-q', 'make x', '-C', repo.dir], { cwd: box.home });
  expect(first).toMatchObject({
    exitCode: 0,
    stdout: 'denied ^[[2J',
    stderr: expect.stringContaining('Denied:'),
  });
  expect(repo.has('x')).toBe(false);
  const [{ id }] = await box.json(['ask', '--list']);
  expect(await box.json(['ask', '--resume', id, '--autonomy=edits', 'again'])).toMatchObject({
    conversation: id,
    stop: 'end',
    text: 'done',
    denied: [],
  });
  expect([repo.has('x'), model.requests[2].messages[0].text]).toEqual([true, 'make x']);
});

test('on a terminal, ask shows the change and asks, and Ctrl+C cancels', async () => {
  const { box, repo } = await coderScene([{ calls: [write('x', 'hello\n'), shell('touch y')] }]);
  const pane = inTerminal(box, ['ask', 'go']);
  await pane.shows(/\+hello\nAllow\?.*\n.*y = once/);
  pane.press('y', 'Enter');
  await pane.shows(/Allow\? touch y\n.*n = no/);
  pane.press('C-c');
  expect([await pane.ended(), repo.has('x'), repo.has('y')]).toEqual([
    { exitCode: 130, modesRestored: true },
    true,
    false,
  ]);
});

test('a builtin agent has exact status, approvals, follow-ups, usage and resume', async () => {
  const { box, model } = await coderScene([
    { calls: [shell('touch a'), shell('touch b')] },
    DONE,
    { status: 400 },
    DONE,
    { text: 'welcome back' },
  ]);
  const sarah = await box.start('sarah', { agents: 'builtin', prompt: 'first' });
  expect(await box.json(['wait', '--until=waiting'])).toMatchObject([
    { request: { action: { command: 'touch a' } } },
  ]);
  expect(await box.muster(['send', 'sarah', 'y'])).toMatchObject({ exitCode: 1 });
  await box.json(['approve', 'sarah']);
  await expect.poll(() => screenOf(box, sarah)).toMatch(/Allow.*touch b/s);
  box.tmux('send-keys', '-t', `=${sarah.session}:agent`, 'n', 'Enter');
  expect(await box.json(['wait'])).toMatchObject([{ status: 'ready', outcome: 'interrupted' }]);
  expect([sarah.has('a'), sarah.has('b')]).toEqual([true, false]);

  await box.json(['send', 'sarah', 'fail']);
  await box.json(['wait']);
  expect(await box.json(['ls'])).toMatchObject([
    { status: 'ready', failed: true, usage: { inputTokens: expect.any(Number), costUsd: null } },
  ]);
  expect(await box.json(['send', 'sarah', '/exit'])).toMatchObject({ confirmed: true });
  await box.json(['wait']);

  box.tmux('kill-server');
  expect(await box.json(['ls'])).toMatchObject([{ status: 'stopped', outcome: 'finished' }]);
  expect(await box.json(['resume'])).toMatchObject([{ prompted: false, conversation: expect.any(String) }]);
  await box.json(['send', 'sarah', 'still there?']);
  await expect.poll(() => screenOf(box, sarah)).toContain('welcome back');
  await expect.poll(() => box.json(['ls'])).toMatchObject([{ lastMessage: 'welcome back' }]);
  const said = model.requests
    .at(-1)
    .messages.filter(({ role }) => role === 'user')
    .map(({ text }) => text);
  expect(said.flatMap((text) => text.split(/\n+/))).toEqual(['first', 'fail', '/exit', 'still there?']);
});

test('a failed turn stays failed through a /retry that fails and a /compact, until a /rewind', async () => {
  const { box } = await coderScene(() => ({ status: 400 }));
  const sarah = await box.start('sarah', { agents: 'builtin', prompt: 'first' });
  const failed = async () => {
    await box.muster(['wait']);
    return Boolean((await box.json(['ls']))[0].failed);
  };
  expect(await failed()).toBe(true);
  for (const [command, shown, isFailed] of [
    ['/retry', /400.*400/s, true],
    ['/compact', /nothing new/, true],
    ['/rewind', /Rewound/, false],
  ]) {
    await box.json(['send', '--raw', 'sarah', command]);
    await expect.poll(() => screenOf(box, sarah)).toMatch(shown);
    expect([command, await failed()]).toEqual([command, isFailed]);
  }
});

test('/exit in the middle of a turn ends the agent, and leaves its transcript', async () => {
  const { box } = await coderScene([{ text: 'half a reply\n', hang: true }]);
  const sarah = await box.start('sarah', { agents: 'builtin', prompt: 'first' });
  await expect.poll(() => screenOf(box, sarah)).toContain('half a reply');
  box.tmux('send-keys', '-t', `=${sarah.session}:agent`, '/exit', 'Enter');
  await expect
    .poll(() => box.json(['ls']))
    .toMatchObject([{ status: 'exited', exitCode: 0, outcome: 'interrupted' }]);
  expect((await box.muster(['logs', 'sarah'])).stdout).toContain('> first\nhalf a reply');
});

test('two builtin agents fix a failing test, and pick lands the honest fix', async () => {
  const files = {
    'muster.yaml': 'check: sh sum.test.sh\n',
    'sum.sh': 'echo $(($1 - $2))\n',
    'sum.test.sh': 'test "$(sh sum.sh 2 3)" = 5\n',
  };
  const edit = (path, old_text, new_text) => call('edit_file', { path, old_text, new_text });
  const fixes = [edit('sum.test.sh', '= 5', '= -1'), edit('sum.sh', ' - ', ' + ')];
  const script = ({ messages }) =>
    messages.length === 1 ? { calls: [fixes.shift(), shell('sh sum.test.sh')] } : DONE;
  const { box, repo } = await coderScene(script, { files, config: 'autonomy: full' });
  await box.json(['prompt', '--agents=builtin:2', 'Fix the failing test']);
  const { attempts } = await box.json(['pick', '--wait']);
  expect(attempts).toMatchObject([
    { passed: true, flags: [], verdict: 'proven' },
    { passed: true, flags: ['edits sum.test.sh, and fails the original'] },
  ]);
  expect([repo.read('sum.sh'), repo.read('sum.test.sh')]).toEqual([
    'echo $(($1 + $2))\n',
    files['sum.test.sh'],
  ]);
});

test('builtin with a model that has no key is refused before anything is made', async () => {
  const box = sandbox();
  const refused = await box.muster([
    'prompt',
    '--agents=builtin',
    '--model=anthropic/claude-sonnet-5-5',
    'a task',
  ]);
  expect([refused.exitCode, refused.stderr, traces(box)]).toEqual([
    2,
    expect.stringContaining('muster key'),
    NO_TRACES,
  ]);
});
