import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/base/processes.ts';
import { listAgents } from '../../src/fleet/list/list.ts';
import { runCommand } from '../../src/fleet/session/run.ts';
import { sandbox } from '../support/sandbox.ts';
import { written } from '../support/stubs.ts';

const windows = (box) => box.tmux('list-windows', '-a', '-F', '#{window_name}').split('\n');
const REPORT_PID = 'echo $$ > "$SANDBOX/tmp"; mv "$SANDBOX/tmp" "$SANDBOX/pid"; exec sleep 600';

test('run shows each output and exit code, and keeps the windows unless told to delete them', async () => {
  const box = sandbox();
  await box.start('ann');
  (await box.start('bob')).write({ broken: '' });
  const command = 'printf "\\033[31m$MUSTER_AGENT\\b\\n"; echo err >&2; [ ! -e broken ] || exit 3';
  const expected = { exitCode: 1, stdout: 'ann: exit 0\nann^H\nerr\nbob: exit 3\nbob^H\nerr' };
  expect(await box.muster(['r', '-delete', '-config', 'uzi.yaml', command])).toMatchObject(expected);
  expect(windows(box)).toEqual(['agent', 'agent']);
  expect(await box.muster(['run', command])).toMatchObject(expected);
  expect(windows(box)).toEqual(['agent', 'run', 'agent', 'run']);
});

test.each([
  [['echo', '--json', '-n', '--delete'], '--json -n --delete\n'],
  [['printf', '[%s]', 'two words', ''], '[two words][]'],
  [['/bin/echo', "it's", 'f(x)', '"q"', '#1', 'a;b|c', 'a\\b'], 'it\'s f(x) "q" #1 a;b|c a\\b\n'],
  [
    ['echo', 'one', '&&', 'echo', '$MUSTER_AGENT', '*.md', '2>&1', '|', 'tr', 'a', 'A'],
    'one\nAnn README.md\n',
  ],
  [['echo one | tr o O', '--agent', 'ann', '--delete'], 'One\n'],
])('run %j prints %j', async (words, output) => {
  const box = sandbox();
  await box.start('ann');
  expect(await box.json(['run', ...words])).toEqual([{ name: 'ann', exitCode: 0, output }]);
});

test('only the named agents run it, and no more at once than asked', async () => {
  const box = sandbox();
  await box.start('a', { agents: 'idle:4' });
  const command = 'mkdir "$SANDBOX/turn" && sleep 0.2 && rmdir "$SANDBOX/turn"';
  const results = await runCommand(box.context(), { command, names: ['a', 'a-3', 'a-4', 'a'], jobs: 1 });
  expect(results).toMatchObject(['a', 'a-3', 'a-4'].map((name) => ({ name, exitCode: 0 })));
});

test('agents run it at the same time', async () => {
  const box = sandbox();
  await box.start('a', { agents: 'idle:2' });
  const command = 'cd "$SANDBOX"; touch $MUSTER_AGENT; until [ -e a ] && [ -e a-2 ]; do sleep 0.05; done';
  expect(await runCommand(box.context(), { command })).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
});

test('it waits neither for input nor for a background child', async () => {
  const box = sandbox();
  await box.start('ann');
  expect(await runCommand(box.context(), { command: 'cat; sleep 600 & echo done' })).toMatchObject([
    { exitCode: 0, output: 'done\n' },
  ]);
});

test('of a huge output the end is given, and the rest is kept in a file', async () => {
  const box = sandbox();
  await box.start('ann');
  const [{ output, log }] = await runCommand(box.context(), {
    command: 'printf "%01100000d" 7',
    delete: true,
  });
  expect([output.length, output.at(-1), fs.statSync(log).size]).toEqual([1024 * 1024, '7', 1_100_000]);
});

test('a stopped agent runs it and stays stopped; one with no worktree is reported', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  fs.rmSync((await box.start('bob')).worktree, { recursive: true });
  box.tmux('kill-session', '-t', `=${ann.session}`);
  expect(await runCommand(box.context(), { command: 'pwd' })).toMatchObject([
    { exitCode: 0, output: `${ann.worktree}\n` },
    { exitCode: null, problem: { message: expect.stringContaining('bob has no worktree') } },
  ]);
  expect((await listAgents(box.context(), {}))[0].status).toBe('stopped');
});

test('several commands at once can run in a stopped agent', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  box.tmux('kill-session', '-t', `=${ann.session}`);
  const runs = ['1', '2', '3', '4'].map((n) =>
    runCommand(box.context(), { command: `printf ${n}`, delete: true }),
  );
  expect((await Promise.all(runs)).flat().map(({ output, problem }) => problem ?? output)).toEqual([
    '1',
    '2',
    '3',
    '4',
  ]);
});

test('a window that the user closes ends the wait, with no exit code', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  const running = runCommand(box.context(), { command: REPORT_PID });
  await written(path.join(box.root, 'pid'));
  box.tmux('kill-window', '-t', `=${ann.session}:run`);
  expect(await running).toMatchObject([{ exitCode: null }]);
});

test('Ctrl+C ends the command, even one that ignores a hangup, and leaves the agent', async () => {
  const box = sandbox();
  await box.start('ann');
  const running = box.muster(['run', `trap '' HUP; ${REPORT_PID}`]);
  const pid = Number(await written(path.join(box.root, 'pid')));
  running.kill('SIGINT');
  expect((await running).exitCode).toBe(130);
  expect(windows(box)).toEqual(['agent']);
  expect(isAlive(pid)).toBe(false);
});

test('run with no agents fails', async () => {
  await expect(runCommand(sandbox().context(), { command: 'true' })).rejects.toThrow('no agents here');
});
