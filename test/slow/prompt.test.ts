import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { gate, installRecorder, NO_TRACES, open, traces, written } from '../support/stubs.ts';

test('prompt says what it started and from where, with progress on stderr', async () => {
  const box = sandbox();
  const { exitCode, stdout, stderr } = await box.muster([
    'prompt',
    'Add',
    'a cart',
    '--agents=idle:2',
    '--name',
    'Ann',
  ]);
  const [headline, heading, ...rows] = stdout.split('\n');
  expect(exitCode).toBe(0);
  expect(headline).toBe(`Started 2 agents from main (${box.repo.git('rev-parse', '--short=7', 'HEAD')})`);
  expect(heading.split(/ +/)).toEqual(['AGENT', 'MODEL', 'STATUS', 'DIFF', 'ADDR', 'PROMPT']);
  expect(rows).toEqual([expect.stringMatching(/^ann .* Add a cart$/), expect.stringMatching(/^ann-2 /)]);
  expect(stderr).toContain('(2/2)');
});

test('--json gives the fields of the contract', async () => {
  const box = sandbox();
  const hash = box.repo.git('rev-parse', '--short=7', 'HEAD');
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  const [agent] = await box.json(['prompt', '--agents', 'idle', '--name=ann', 'a task']);
  expect(agent).toMatchObject({
    name: 'ann',
    program: 'idle',
    status: expect.stringMatching(/^(starting|running|unknown)$/),
    batch: 'b1',
    branch: expect.stringMatching(`^ann-shop-${hash}-\\d{10}$`),
    base: 'main',
    worktree: path.join(box.paths.worktrees, agent.branch),
    session: `agent-shop-${hash}-ann`,
    port: null,
    url: null,
    added: null,
    removed: null,
    exitCode: null,
    prompt: 'a task',
    createdAt: time,
    updatedAt: time,
  });
  expect(await box.json(['ls'])).toEqual([
    {
      ...agent,
      status: expect.any(String),
      outcome: expect.any(String),
      added: 0,
      removed: 0,
      behind: 0,
      conflicts: [],
      lastMessage: expect.toBeOneOf([null, expect.any(String)]),
      updatedAt: time,
    },
  ]);
});

test.each([
  [['p', '-agents', 'idle:1', 'one', 'two'], 1, 'one two'],
  [['pro', '-agents=idle:1,idle:2', 'task'], 3, 'task'],
  [['prompt', 'task', '--agents', 'idle', '--agents=idle'], 2, 'task'],
  [['prompt', '--agents=idle', '- fix this\n- and that'], 1, '- fix this\n- and that'],
  [['prompt', '--agents=idle', '--force is ignored, fix it'], 1, '--force is ignored, fix it'],
  [['prompt', '--agents=idle', '--', 'explain', '-agents', '--json'], 1, 'explain -agents --json'],
])('%j starts %i', async (args, count, prompt) => {
  const agents = await sandbox().json(args);
  expect(agents.map((agent) => agent.prompt)).toEqual(Array(count).fill(prompt));
});

test('--file reads the prompt from a file or from standard input, byte for byte', async () => {
  const box = sandbox();
  const seenBy = installRecorder(box);
  const text = '  "quoted" $(touch x) é\r\n\n';
  box.repo.write({ 'docs/task.md': text });
  const prompt = ['prompt', '--agents=recorder', '--name'];
  await box.json([...prompt, 'ann', '--file', 'task.md'], { cwd: path.join(box.repo.dir, 'docs') });
  await box.json([...prompt, 'bob', '--file', '-'], { input: text });
  expect([(await seenBy('ann')).args, (await seenBy('bob')).args]).toEqual([[text], [text]]);
});

test('--config and --base are taken from the command line', async () => {
  const box = sandbox({ config: 'defaultAgents: echoer' });
  box.repo.git('tag', 'v1');
  box.repo.commit({ 'other.yaml': 'defaultAgents: idle' });
  const [agent] = await box.json(['prompt', '-config', 'other.yaml', '--base', 'v1', 'task']);
  expect(agent).toMatchObject({ program: 'idle', base: 'v1' });
  expect(box.at(agent.worktree).has('other.yaml')).toBe(false);
});

test.each([
  [['prompt'], /prompt is empty/],
  [['prompt', '--agnets=idle', 'task'], /unknown option.*\nhint: did you mean --agents\?/],
  [['promt', 'task'], /unknown command.*\nhint: did you mean prompt\?/],
  [['prompt', '--file', 'README.md', 'task'], /both text and --file/],
  [['prompt', '--file', 'nope.md'], /nope.md: there is no such file/],
  [['prompt', '--file', '/dev/zero'], /limit of 1 MiB/],
  [['prompt', '--config', 'nope.yaml', 'task'], /nope.yaml: there is no such file/],
])('%j exits 2 and makes nothing', async (args, message) => {
  const box = sandbox();
  expect(await box.muster(args)).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(traces(box)).toEqual(NO_TRACES);
});

test('an agent that fails is rolled back whole, the others stay, and the exit code says so', async () => {
  const box = sandbox();
  const hook = box.program('hook', 'case $PWD in */ann-2-*) echo "no room" >&2; exit 1; esac');
  fs.copyFileSync(hook, path.join(box.repo.dir, '.git/hooks/post-checkout'));
  const { exitCode, stdout, stderr } = await box.muster([
    'prompt',
    '--json',
    '--agents=idle:3',
    '--name=ann',
    'task',
  ]);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/error: ann-2 did not start, and was rolled back.*\n {2}no room/);
  expect(JSON.parse(stdout).map(({ name }) => name)).toEqual(['ann', 'ann-3']);
  for (const [kind, left] of Object.entries(traces(box))) expect(left, kind).toHaveLength(2);
});

test('Ctrl+C during a start exits 130, and leaves no agent half made', async () => {
  const box = sandbox();
  const hook = box.program('hook', `touch "$SANDBOX/waiting"; ${gate('hook')}`);
  fs.copyFileSync(hook, path.join(box.repo.dir, '.git/hooks/post-checkout'));
  const command = box.muster(['prompt', '--agents=idle:2', 'task'], { detached: true });
  await written(path.join(box.root, 'waiting'));
  // To the whole group, as a terminal sends it.
  process.kill(-command.pid, 'SIGINT');
  open(box, 'hook');
  expect((await command).exitCode).toBe(130);
  const whole = Object.values(box.state().agents).filter(({ phase }) => phase === 'live');
  for (const [kind, left] of Object.entries(traces(box))) expect(left, kind).toHaveLength(whole.length);
});

test('a start that is killed halfway is settled by the next command', async () => {
  const box = sandbox({ files: { '.gitattributes': '*.txt filter=slow\n', 'a.txt': 'a' } });
  box.repo.git('config', 'filter.slow.smudge', `touch "$SANDBOX/waiting"; ${gate('filter')}; cat`);
  const command = box.muster(['prompt', '--agents=idle', '--name=ann', 'task'], { detached: true });
  await written(path.join(box.root, 'waiting'));
  expect(await box.json(['ls'])).toMatchObject([{ status: 'starting' }]);
  process.kill(-command.pid, 'SIGKILL');
  await command;
  open(box, 'filter');
  expect((await box.start('ann')).read('a.txt')).toBe('a');
  for (const [kind, left] of Object.entries(traces(box))) expect(left, kind).toHaveLength(1);
});

test('eight commands at once from a remote branch give eight agents, and leave the git config alone', async () => {
  const box = sandbox();
  box.repo.git('remote', 'add', 'origin', box.newRepository('upstream').dir);
  box.repo.git('fetch', '--quiet');
  const config = box.repo.read('.git/config');
  await Promise.all(
    Array.from({ length: 8 }, () => box.json(['prompt', '--agents=idle', '--base=origin/main', 'task'])),
  );
  for (const [kind, made] of Object.entries(traces(box))) expect(made, kind).toHaveLength(8);
  expect(box.repo.read('.git/config')).toBe(config);
});

test("from a git hook, the hook's GIT_DIR and GIT_INDEX_FILE misdirect nothing", async () => {
  const box = sandbox();
  const seenBy = installRecorder(box);
  box.repo.write({ 'staged.txt': 'mine\n' });
  box.repo.git('add', '.');
  const env = { GIT_DIR: `${box.repo.dir}/.git`, GIT_INDEX_FILE: `${box.repo.dir}/.git/index` };
  await box.json(['prompt', '--agents=recorder', '--name=ann', 'task'], { env });
  expect((await seenBy('ann')).env).not.toHaveProperty('GIT_DIR');
  expect(box.repo.git('status', '--porcelain')).toBe('A  staged.txt');
});
