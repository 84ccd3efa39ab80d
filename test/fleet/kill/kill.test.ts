import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../../../src/base/processes.ts';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { portAnswers } from '../../../src/ports/probe.ts';
import { undoWhole } from '../../support/removal.ts';
import { CLI, sandbox } from '../../support/sandbox.ts';
import { ALLOWS_ANY_NAME } from '../../support/stubs.ts';

const kill = async (box, name, force = false) =>
  (await killAgents(box.context(), { names: [name], force }))[0];

function leftovers(box) {
  return {
    sessions: box.sessions(),
    records: Object.keys(box.state().agents),
    branches: box.repo.git('branch', '--format=%(refname:short)'),
    worktrees: box.repo.git('worktree', 'list').split('\n').length,
    folders: [...fs.readdirSync(box.paths.worktrees), ...fs.readdirSync(box.paths.agents)],
  };
}
const NOTHING = { sessions: [], records: [], branches: 'main', worktrees: 1, folders: [] };

describe('saving work', () => {
  test('committed, staged, unstaged and untracked work outlasts git gc', async () => {
    const box = sandbox();
    box.repo.git('config', 'status.showUntrackedFiles', 'no');
    const sarah = await box.start('sarah');
    const commit = sarah.commit({ 'committed.txt': 'c\n' });
    sarah.write({ 'README.md': 'staged\n' });
    sarah.git('add', '.');
    sarah.write({ 'README.md': 'unstaged\n', 'deep/untracked.txt': 'u\n' });
    const accent = Buffer.from('é', ALLOWS_ANY_NAME ? 'latin1' : 'utf8');
    fs.writeFileSync(Buffer.concat([Buffer.from(`${sarah.dir}/latin`), accent]), 'odd name\n');

    const { stdout } = await box.muster(['kill', 'sarah']);
    const [ref] = /refs\/muster\/\S+/.exec(stdout);
    box.repo.git('reflog', 'expire', '--expire=now', '--all');
    box.repo.git('gc', '--prune=now');
    const show = (spec) => box.repo.git('show', ref + spec);
    expect([':README.md', '^2:README.md', ':deep/untracked.txt'].map(show)).toEqual([
      'unstaged',
      'staged',
      'u',
    ]);
    expect(box.repo.git('ls-tree', '--name-only', ref)).toContain(
      ALLOWS_ANY_NAME ? 'latin\\351' : 'latin\\303\\251',
    );
    expect(box.repo.git('rev-parse', `${ref}^`)).toBe(commit);
    expect(leftovers(box)).toEqual(NOTHING);
    await expect.poll(() => fs.readdirSync(box.paths.trash)).toEqual([]);
  });

  test('a clean worktree with commits is not taken for landed', async () => {
    const box = sandbox();
    const commit = (await box.start('sarah')).commit({ 'x.txt': 'x\n' });
    expect(box.repo.git('rev-parse', (await kill(box, 'sarah')).snapshot)).toBe(commit);
  });

  test('keeps both a detached HEAD and the branch that it left', async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    const onBranch = sarah.commit({ 'x.txt': 'x\n' });
    sarah.git('switch', '--detach', 'HEAD~1');
    const detached = sarah.commit({ 'y.txt': 'y\n' });
    const { snapshot } = await kill(box, 'sarah');
    expect(box.repo.git('rev-list', snapshot).split('\n')).toEqual(
      expect.arrayContaining([onBranch, detached]),
    );
  });

  test.each(['--assume-unchanged', '--skip-worktree'])('keeps an edit that %s hides', async (flag) => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    sarah.git('update-index', flag, 'README.md');
    sarah.write({ 'README.md': 'hidden\n' });
    expect(box.repo.git('show', `${(await kill(box, 'sarah')).snapshot}:README.md`)).toBe('hidden');
  });

  test('keeps what the program writes as it is ended', async () => {
    const box = sandbox();
    box.program('tidy', `trap 'echo last > last.txt; exit' TERM; : > ready; while :; do sleep 0.1; done`);
    const sarah = await box.start('sarah', { agents: 'tidy' });
    await expect.poll(() => sarah.has('ready')).toBe(true);
    expect(box.repo.git('show', `${(await kill(box, 'sarah')).snapshot}:last.txt`)).toBe('last');
  });

  test('a checkpoint that the user has since dropped counts as unlanded', async () => {
    const box = sandbox();
    (await box.start('sarah')).write({ 'x.txt': 'x\n' });
    await checkpoint(box.context(), { name: 'sarah' });
    box.repo.git('reset', '--hard', 'HEAD~1');
    expect(box.repo.git('show', `${(await kill(box, 'sarah')).snapshot}:x.txt`)).toBe('x');
  });

  test('needs no git identity', async () => {
    const box = sandbox();
    (await box.start('sarah')).write({ 'x.txt': 'x\n' });
    fs.writeFileSync(
      path.join(box.home, '.gitconfig'),
      '[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n',
    );
    expect(await kill(box, 'sarah')).toMatchObject({ killed: true, snapshot: expect.any(String) });
  });

  test('saves the branch of a worktree that was deleted by hand', async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    const commit = sarah.commit({ 'x.txt': 'x\n' });
    fs.rmSync(sarah.dir, { recursive: true });
    expect(await listAgents(box.context(), {})).toMatchObject([
      { added: null, detail: 'its worktree is missing' },
    ]);
    expect(box.repo.git('rev-parse', (await kill(box, 'sarah')).snapshot)).toBe(commit);
    expect(leftovers(box)).toEqual(NOTHING);
  });

  test('keeps what was staged in a worktree that was deleted by hand', async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    sarah.write({ 'x.txt': 'x\n' });
    sarah.git('add', '.');
    fs.rmSync(sarah.dir, { recursive: true });
    expect((await kill(box, 'sarah')).kept.git).toEqual(['what it had staged']);
    await undoWhole(box);
    expect(sarah.git('show', ':x.txt')).toBe('x');
  });

  test('never deletes a folder that is no longer the worktree', async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    sarah.write({ '.git': null, 'x.txt': 'x\n' });
    expect(await kill(box, 'sarah')).toMatchObject({ killed: false });
    expect(await kill(box, 'sarah', true)).toMatchObject({ killed: true, left: [sarah.dir] });
    expect(sarah.read('x.txt')).toBe('x\n');
  });
});

describe('repositories inside the worktree', () => {
  async function withSubmodule() {
    const box = sandbox();
    const library = box.newRepository('library');
    box.repo.git('config', '--global', 'protocol.file.allow', 'always');
    box.repo.git('submodule', 'add', library.dir, 'vendor/lib');
    box.repo.git('commit', '-m', 'add library');
    const sarah = await box.start('sarah');
    sarah.git('submodule', 'update', '--init');
    return { box, sarah, inner: box.at(path.join(sarah.dir, 'vendor/lib')) };
  }

  test('an untouched submodule goes with it', async () => {
    const { box } = await withSubmodule();
    expect(await kill(box, 'sarah')).toMatchObject({ killed: true, snapshot: null });
    expect(leftovers(box)).toEqual(NOTHING);
    expect(box.repo.read('vendor/lib/README.md')).toBe('shop\n');
  });
});

describe('processes', () => {
  test("ends all that the agent started, and not the user's shell in its folder", async () => {
    const box = sandbox({ config: 'devCommand: sleep 600\nportRange: 21900-21910\n' });
    box.program(
      'spawner',
      `#!/usr/bin/env node
      const { spawn } = require('node:child_process');
      const listener = "require('node:net').createServer().listen(process.env.PORT)";
      const stubborn = "trap '' HUP TERM; : > stubborn; while :; do sleep 1; done";
      const children = [
        spawn(process.execPath, ['-e', listener], { detached: true, stdio: 'ignore' }),
        spawn('/bin/sh', ['-c', stubborn], { stdio: 'ignore' }),
        spawn('/bin/sleep', ['600'], { detached: true, env: {}, stdio: 'ignore' }),
      ];
      require('node:fs').writeFileSync('pids', JSON.stringify(children.map((child) => child.pid)));`,
    );
    const sarah = await box.start('sarah', { agents: 'spawner' });
    const john = await box.start('john');
    const shell = execa('sleep', ['600'], { cwd: sarah.dir, env: box.env, reject: false });
    await expect
      .poll(async () => sarah.has('stubborn') && sarah.has('pids') && portAnswers(sarah.port))
      .toBe(true);
    const pids = JSON.parse(sarah.read('pids'));

    await kill(box, 'sarah');
    expect(pids.filter(isAlive)).toEqual([]);
    expect([isAlive(shell.pid), box.sessions()]).toEqual([true, [john.session]]);
    expect((await box.start('emma')).port).toBe(sarah.port);
  });

  test('an agent can kill itself', async () => {
    const box = sandbox();
    box.program('quitter', `echo x > x.txt; node '${CLI}' kill "$MUSTER_AGENT"`);
    await box.start('sarah', { agents: 'quitter' });
    await expect.poll(() => leftovers(box)).toEqual(NOTHING);
    expect(
      box.repo.git('show', `${box.repo.git('for-each-ref', '--format=%(refname)', 'refs/muster')}:x.txt`),
    ).toBe('x');
  });

  test("leaves a session alone that only has the agent's name", async () => {
    const box = sandbox();
    const sarah = await box.start('sarah');
    box.tmux('new-session', '-d', '-s', 'other', 'sleep', '600');
    box.tmux('kill-session', '-t', `=${sarah.session}`, ';', 'rename-session', '-t', '=other', sarah.session);
    await kill(box, 'sarah');
    expect(box.sessions()).toEqual([sarah.session]);
  });
});

describe('scope', () => {
  test('one wrong name kills nobody', async () => {
    const box = sandbox();
    await box.start('sarah');
    await box.start('john');
    const result = await box.muster(['kill', 'john', 'sara']);
    expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('did you mean sarah?') });
    expect(box.sessions()).toHaveLength(2);
  });

  test('"all" is this repository, and reset is every one, after asking', async () => {
    const box = sandbox();
    const blog = box.newRepository('blog');
    await box.start('sarah');
    (await box.start('sarah', {}, { cwd: blog.dir })).write({ 'x.txt': 'x\n' });
    await box.json(['kill', 'all']);
    expect(await box.json(['ls', '-a'])).toMatchObject([{ repository: blog.dir }]);

    expect(await box.muster(['reset'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('--yes'),
    });
    const { stdout } = await box.muster(['re', '--yes'], { cwd: box.home });
    expect(stdout).toContain('Left in place');
    expect(blog.git('show', `${/refs\/muster\/sarah\S+/.exec(stdout)}:x.txt`)).toBe('x');
    expect(leftovers(box)).toEqual(NOTHING);
  });
});
