import { expect, test } from 'vitest';
import { isAlive } from '../../../src/base/processes.ts';
import { sandbox } from '../../support/sandbox.ts';
import { toolbox } from '../../support/toolbox.ts';

function terminal(box = sandbox(), options = {}) {
  const tools = toolbox(box, options);
  const run = (input, context) => tools.call('run_terminal', input, context);
  const background = async (command, context) =>
    Number(/pid (\d+)/.exec(await run({ command: `${command} & echo pid $!` }, context))[1]);
  return { ...tools, box, run, background };
}

test('runs a command, with its output in order and its exit code', async () => {
  const { box, run, prepare } = terminal();
  expect(await run({ command: 'cat; cat README.md; echo oops >&2; echo end; exit 3' })).toBe(
    'error: shop\noops\nend\n[exit code 3]',
  );
  const { action } = await prepare('run_terminal', { command: 'touch made', action: 'start' });
  expect(action).toEqual({ type: 'shell', command: 'touch made', cwd: box.repo.dir });
  expect(box.repo.has('made')).toBe(false);
  expect(await run({ command: 'true', cwd: '..' })).toContain('outside the work folder');
});

test('of a flood it keeps the start and the end', async () => {
  const text = await terminal().run({ command: 'seq 200000' });
  expect(text).toMatch(
    /^1\n2\n.*\[1256895 characters cut here; to see them, .*].*\n200000\n\[exit code 0]$/s,
  );
  expect(text.length).toBeLessThan(33_000);
});

test("a background child doesn't hold up the answer, and ends with the conversation", async () => {
  const { background, close } = terminal();
  const pids = [
    await background('while :; do echo tick; sleep 1; done'),
    await background('env -i sleep 600'),
  ];
  expect(pids.map(isAlive)).toEqual([true, true]);
  await close();
  expect(pids.map(isAlive)).toEqual([false, false]);
});

test('a timeout or a cancel kills the command', async () => {
  const { box, run } = terminal();
  expect(await run({ command: 'sleep 600', timeout_seconds: 0.05 })).toMatch(/^error: \[killed after 0.05 s/);
  const turn = new AbortController();
  const answer = run({ command: 'sleep 600 & echo $! > p; mv p pid; wait' }, { signal: turn.signal });
  await expect.poll(() => box.repo.has('pid')).toBe(true);
  turn.abort();
  expect(await answer).toContain('[cancelled, and killed]');
  expect(isAlive(Number(box.repo.read('pid')))).toBe(false);
});

test('start, read, wait, kill and release', async () => {
  const { box, run } = terminal();
  const start = async (command) => {
    const [, id] = /terminal_id (\w+)/.exec(await run({ action: 'start', command }));
    return (action, more) => run({ action, terminal_id: id, ...more });
  };
  const job = await start('echo first; until [ -e go ]; do sleep 0.05; done; echo second');
  await expect.poll(() => job('read')).toMatch(/^first\n\[still running/);
  expect(await job('wait', { timeout_seconds: 0.01 })).toMatch(/^\[still running/);
  box.repo.write({ go: '' });
  expect(await job('wait')).toBe('second\n[exit code 0]');
  const server = await start('exec sleep 600');
  expect(await server('kill')).toBe('[ended by SIGTERM]');
  expect(await server('release')).toBe('[ended by SIGTERM]');
  expect(await server('read')).toContain('error: There is no terminal');
});

test("after a restart it ends one turn's processes, and no others", async () => {
  const { box, background } = terminal();
  const pids = [
    await background('sleep 600', { turn: 'm1' }),
    await background('sleep 600', { turn: 'm10' }),
    await terminal(box, { id: 'c2' }).background('sleep 600', { turn: 'm1' }),
  ];
  expect(await toolbox(box).releaseTerminals(['m1'])).toBe(1);
  expect(pids.map(isAlive)).toEqual([false, true, true]);
});
