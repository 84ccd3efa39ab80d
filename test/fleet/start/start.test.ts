import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sendMessage } from '../../../src/fleet/messages/send.ts';
import { readLogs } from '../../../src/fleet/session/logs.ts';
import { startAgents } from '../../../src/fleet/start/start.ts';
import { resolvePaths } from '../../../src/state/paths.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { installRecorder, NO_TRACES, needs, traces } from '../../support/stubs.ts';

const AWKWARD = `-n it's "quoted" $HOME $(touch made) \`touch made\` \\n #{pane_id} {prompt} $& é👩‍👩‍👧\x1b[2J\r\n\ttwo;\n\n`;

const start = (box, input, context) => startAgents(box.context(context), { prompt: 'a task', ...input });
const namesFrom = async (box, cwd) => (await listAgents(box.context({ cwd }), {})).map(({ name }) => name);

describe('what the program is given', () => {
  test('the prompt byte for byte, its worktree and its variables', async () => {
    const box = sandbox();
    const seenBy = installRecorder(box);
    const ann = await box.start('ann', { agents: 'recorder', prompt: AWKWARD });
    const { args, cwd, env } = await seenBy('ann');
    expect({ args, cwd }).toEqual({ args: [AWKWARD], cwd: ann.worktree });
    expect(env).toMatchObject({ MUSTER_AGENT: 'ann', MUSTER_WORKTREE: ann.worktree });
    expect(env).not.toHaveProperty('PORT');
    expect(fs.readFileSync(env.MUSTER_PROMPT_FILE, 'utf8')).toBe(AWKWARD);
    expect(ann.git('status', '--porcelain')).toBe('');
  });

  test('a 64 KB prompt and 30 KB of environment', async () => {
    const box = sandbox();
    const seenBy = installRecorder(box);
    const [prompt, BULK] = [AWKWARD.repeat(700), 'x'.repeat(30_000)];
    await box.start('ann', { agents: 'recorder', prompt }, { env: { ...box.env, BULK } });
    expect(await seenBy('ann')).toMatchObject({ args: [prompt], env: { BULK } });
  });

  test("the caller's environment, not the tmux server's, and never through arguments", async () => {
    const box = sandbox();
    const seenBy = installRecorder(box);
    execFileSync('tmux', ['new-session', '-d', 'idle'], { env: { ...box.env, DEMO: 'old', GONE: '1' } });
    const DEMO = `new-${path.basename(box.root)}`;
    await box.start('ann', { agents: 'recorder' }, { env: { ...box.env, DEMO } });
    const { env } = await seenBy('ann');
    expect([env.DEMO, env.GONE]).toEqual([DEMO, undefined]);
    expect(execFileSync('ps', ['-Aww', '-o', 'args']).toString()).not.toContain(DEMO);
    expect(box.tmux('list-panes', '-a', '-F', '#{pane_start_command}')).not.toContain(DEMO);
  });

  test('the command and variables of a program named in config', async () => {
    const box = sandbox({
      config: `agents:
  fast: {command: [recorder, "--task={prompt}", "{promptFile}", ""], env: {MODEL: top secret}}
  plain: {command: recorder --yes}`,
    });
    const seenBy = installRecorder(box);
    const { agents } = await start(box, { agents: 'fast,plain', name: 'ann', prompt: AWKWARD });
    const [fast, plain] = [await seenBy('ann'), await seenBy('ann-2')];
    expect(agents.map(({ program }) => program)).toEqual(['fast', 'plain']);
    expect(fast.args).toEqual([`--task=${AWKWARD}`, fast.env.MUSTER_PROMPT_FILE, '']);
    expect(plain.args).toEqual(['--yes', AWKWARD]);
    expect([fast.env.MODEL, plain.env.MODEL]).toEqual(['top secret', undefined]);
    expect(JSON.stringify(box.state())).not.toContain('top secret');
  });

  test('a prompt of 1 MiB, by file', async () => {
    const box = sandbox({ config: 'agents: {big: {command: [recorder, "{promptFile}"]}}' });
    const seenBy = installRecorder(box);
    const prompt = 'é'.repeat(512 * 1024);
    await box.start('ann', { agents: 'big', prompt });
    expect(fs.readFileSync((await seenBy('ann')).args[0], 'utf8') === prompt).toBe(true);
  });
});

describe('the choice of program', () => {
  test('is claude by default, or what defaultAgents says', async () => {
    const box = sandbox();
    box.program('claude', 'exec sleep 600');
    const programs = async (input) => (await start(box, input)).agents.map(({ program }) => program);
    expect(await programs({})).toEqual(['claude']);
    box.repo.write({ 'muster.yaml': 'defaultAgents: idle:2' });
    expect(await programs({})).toEqual(['idle', 'idle']);
    expect(await programs({ agents: 'random:1' })).toEqual(['idle']);
  });

  test('can be a path from where the user stands, with a space in it', async () => {
    const box = sandbox();
    const seenBy = installRecorder(box);
    const cwd = path.join(box.repo.dir, 'tools');
    fs.mkdirSync(cwd);
    fs.renameSync(path.join(box.root, 'bin/recorder'), path.join(cwd, 'my agent'));
    await box.start('ann', { agents: './my agent' }, { cwd });
    expect((await seenBy('ann')).args).toEqual(['a task']);
  });
});

test.each([
  ['a missing program', { agents: 'idle,nowhere' }, "Can't find the program nowhere"],
  ['a mistyped program', { agents: 'fsat' }, 'did you mean fast?'],
  ['a file that is not executable', { agents: './README.md' }, 'not an executable'],
  ['a script with CRLF line ends', { agents: 'crlf' }, 'LF line ends'],
  ['too many agents', { agents: 'idle:257' }, 'limit of 256'],
  ['a blank prompt', { prompt: ' \n' }, 'empty'],
  ['a prompt with a NUL', { prompt: 'a\0b' }, 'NUL'],
  ['a prompt over 1 MiB', { prompt: `${'é'.repeat(512 * 1024)}x` }, 'limit of 1 MiB'],
  ['a prompt too long for an argument', { prompt: 'x'.repeat(128 * 1024) }, '{promptFile}'],
  ['the name "all"', { name: 'All' }, 'reserved'],
  ['a name that is a path', { name: '../up' }, "can't be an agent's name"],
  ['a mistyped base', { base: 'mian' }, 'did you mean main?'],
  ['a base that looks like a flag', { base: '--all' }, 'is no branch'],
  ['a bad config', { config: 'README.md' }, 'README.md, line 1'],
])('%s is refused before anything is made', async (_, input, says) => {
  const box = sandbox({ config: 'agents: {fast: {command: idle}}' });
  box.program('crlf', '#!/bin/sh\r\nsleep 600\r\n');
  const error = await start(box, { agents: 'idle', ...input }).catch((thrown) => thrown);
  expect(error.kind).toBe('usage');
  expect(`${error.message} ${error.details.hint}`).toContain(says);
  expect(traces(box)).toEqual(NO_TRACES);
});

test('a name in use is refused here, and free in a clone of the same name and commit', async () => {
  const box = sandbox();
  const ann = await box.start('ann');
  await expect(box.start('ANN')).rejects.toThrow('already named ann');
  const cwd = path.join(box.root, 'copy/shop');
  box.repo.git('clone', '--quiet', '.', cwd);
  const twin = await box.start('ann', {}, { cwd });
  expect(box.sessions().sort()).toEqual([ann.session, twin.session].sort());
  expect(twin.worktree).not.toBe(ann.worktree);
});

describe('rolling back', () => {
  test('a checkout filter that is missing is named', async () => {
    const box = sandbox({ files: { '.gitattributes': '*.bin filter=lfs\n', 'a.txt': 'a', 'z.bin': 'z' } });
    box.repo.git('config', 'filter.lfs.process', '/nowhere/git-lfs filter-process');
    box.repo.git('config', 'filter.lfs.required', 'true');
    const { agents, failures } = await start(box, { agents: 'idle:2' });
    expect(agents).toEqual([]);
    expect(failures.map(({ problem }) => problem.output)).toEqual(
      Array(2).fill(expect.stringContaining('git-lfs')),
    );
    expect(traces(box)).toEqual(NO_TRACES);
  });

  test('a tmux that refuses the session is quoted', async () => {
    const box = sandbox();
    box.program('tmux', 'case "$*" in *new-session*) echo "no more ptys" >&2; exit 1; esac');
    const { failures } = await start(box, { agents: 'idle' });
    expect(failures).toMatchObject([{ problem: { output: 'no more ptys\n' } }]);
    fs.rmSync(path.join(box.root, 'bin/tmux'));
    expect(traces(box)).toEqual(NO_TRACES);
  });
});

describe("the user's tmux and shell", () => {
  test.each([
    'set -g base-index 1\nset -g pane-base-index 1\nset -g renumber-windows on',
    'set -g destroy-unattached on',
    'set -g default-command "exit 1"\nset -g remain-on-exit off',
    'set-hook -g after-new-session "split-window idle"',
    'set-hook -g after-new-window "split-window idle"',
    'not a command',
  ])('%j changes nothing', async (settings) => {
    const box = sandbox({ config: 'devCommand: echo serving; exec idle\nportRange: 21100-21109' });
    writeFiles(box.home, { '.tmux.conf': `${settings}\n` });
    box.program('reader', 'read line; echo "got $line"; exit 4');
    const ann = await box.start('ann', { agents: 'reader' });
    await sendMessage(box.context(), { name: 'ann', message: 'hello' });
    await expect
      .poll(() => listAgents(box.context(), {}))
      .toMatchObject([{ status: 'exited', exitCode: 4, dev: 'starting' }]);
    const logs = async (dev) => (await readLogs(box.context(), { name: ann.name, dev })).lines;
    await expect.poll(() => logs(false)).toContain('got hello');
    await expect.poll(() => logs(true)).toEqual(['serving']);
  });

  test('start-up files that wait for a key hold up none of ten agents', async () => {
    const box = sandbox({ env: { SHELL: '/bin/bash' } });
    const seenBy = installRecorder(box);
    const slow = 'touch "$HOME/sourced"; sleep 3; read -n 1\n';
    writeFiles(box.home, { '.bashrc': slow, '.bash_profile': slow });
    const { agents } = await start(box, { agents: 'recorder:10', prompt: AWKWARD });
    const seen = await Promise.all(agents.map(({ name }) => seenBy(name)));
    expect(seen).toMatchObject(Array(10).fill({ args: [AWKWARD], starts: 1 }));
    expect(fs.existsSync(path.join(box.home, 'sourced'))).toBe(false);
  });

  test.for(['fish', 'zsh'])('with %s as the default shell the prompt is exact', async (shell, context) => {
    const box = sandbox({ env: { SHELL: needs(context, shell) } });
    const seenBy = installRecorder(box);
    await box.start('ann', { agents: 'recorder', prompt: AWKWARD });
    expect(box.tmux('show-options', '-gv', 'default-shell')).toBe(box.env.SHELL);
    expect((await seenBy('ann')).args).toEqual([AWKWARD]);
  });

  test('repositories whose names tmux would rewrite each get a session that is found again', async () => {
    const box = sandbox();
    const folders = ['my.app', 'my_app', '.dotfiles', 'a b:#{c};', '日本'].map(
      (name) => box.newRepository(name).dir,
    );
    const agents = await Promise.all(folders.map((cwd) => box.start('ann', {}, { cwd })));
    expect(box.sessions().sort()).toEqual(agents.map(({ session }) => session).sort());
    for (const [n, cwd] of folders.entries()) {
      await killAgents(box.context({ cwd }), { names: ['ann'] });
      expect(box.sessions().sort()).toEqual(
        agents
          .slice(n + 1)
          .map(({ session }) => session)
          .sort(),
      );
    }
  });

  test('a data folder with awkward characters, and a locale that is not UTF-8', async () => {
    const box = sandbox({ env: { LANG: 'C' } });
    const seenBy = installRecorder(box);
    const paths = resolvePaths({ ...box.env, XDG_DATA_HOME: path.join(box.root, "dätä #{x} 'y' $z;") });
    const zoe = await box.start('zoë', { agents: 'recorder' }, { paths });
    expect((await seenBy('zoë')).cwd).toBe(zoe.worktree);
    expect(await listAgents(box.context({ paths }), {})).toMatchObject([
      { session: zoe.session, status: expect.stringMatching(/running|unknown/) },
    ]);
  });
});

describe('the base', () => {
  test('is the branch where the user stands, without their uncommitted edits', async () => {
    const box = sandbox();
    box.repo.git('switch', '--create', 'feature');
    const commit = box.repo.commit({ 'feature.txt': '1' });
    box.repo.write({ 'feature.txt': 'edited' });
    const ann = await box.start('ann');
    expect([ann.base, ann.git('rev-parse', 'HEAD'), ann.read('feature.txt')]).toEqual([
      'feature',
      commit,
      '1',
    ]);
  });

  test('is the commit on a detached HEAD', async () => {
    const box = sandbox();
    const first = box.repo.git('rev-parse', 'HEAD');
    box.repo.commit({ 'later.txt': '' });
    box.repo.git('checkout', '--detach', first);
    expect((await box.start('ann')).git('rev-parse', 'HEAD')).toBe(first);
    expect(await listAgents(box.context(), {})).toMatchObject([{ base: first.slice(0, 7), added: 0 }]);
  });

  test('needs a first commit, but no remote and no branch named main', async () => {
    const box = sandbox({ files: {} });
    box.repo.git('switch', '--create', 'trunk');
    await expect(box.start('ann')).rejects.toMatchObject({
      details: { hint: expect.stringContaining('commit first') },
    });
    box.repo.commit({ 'a.txt': '' });
    await box.start('ann');
    expect(await listAgents(box.context(), {})).toMatchObject([{ base: 'trunk', added: 0 }]);
  });

  test('from deep in another worktree is that worktree, and the agent shows everywhere', async () => {
    const box = sandbox();
    const side = box.at(path.join(box.root, 'side'));
    box.repo.git('worktree', 'add', '-b', 'side', side.dir);
    const commit = side.commit({ 'src/deep/a.txt': '' });
    const deep = path.join(side.dir, 'src/deep');
    const ann = await box.start('ann', {}, { cwd: deep });
    expect([ann.git('rev-parse', 'HEAD'), path.dirname(ann.worktree)]).toEqual([commit, box.paths.worktrees]);
    expect(ann.session).toMatch(/^agent-shop-/);
    for (const cwd of [deep, box.repo.dir, ann.worktree]) expect(await namesFrom(box, cwd)).toEqual(['ann']);
  });
});

test("from an agent's worktree the config is the user's, not the agent's copy", async () => {
  const box = sandbox({ config: 'defaultAgents: idle' });
  const ann = await box.start('ann');
  ann.commit({ 'muster.yaml': 'defaultAgents: echoer' });
  expect((await start(box, {}, { cwd: ann.worktree })).agents).toMatchObject([
    { program: 'idle', base: ann.branch },
  ]);
});

test('files kept in Git LFS are checked out whole', async (context) => {
  needs(context, 'git-lfs');
  const box = sandbox();
  box.repo.git('lfs', 'install', '--local');
  box.repo.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'big.bin': 'the content' });
  expect(box.repo.git('show', 'HEAD:big.bin')).toContain('oid sha256:');
  expect((await box.start('ann')).read('big.bin')).toBe('the content');
});
