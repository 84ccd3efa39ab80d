import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { diagnose } from '../../../src/fleet/doctor/doctor.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sendMessage } from '../../../src/fleet/messages/send.ts';
import { resumeAgents } from '../../../src/fleet/session/resume.ts';
import { importUzi } from '../../../src/fleet/setup/import-uzi.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { installRecorder, screenOf } from '../../support/stubs.ts';

const uziDir = (box) => path.join(box.home, '.local/share/uzi');

/** Leaves what `uzi prompt` does, but for the session. */
function uziAgent(box, name, fields = {}, repo = box.repo) {
  const hash = repo.git('rev-parse', '--short', 'HEAD');
  const [session, branch] = [`agent-shop-${hash}-${name}`, `${name}-shop-${hash}-1798199801-0`];
  const [worktree, file] = [
    path.join(uziDir(box), 'worktrees', branch),
    path.join(uziDir(box), 'state.json'),
  ];
  repo.git('worktree', 'add', '-b', branch, worktree);
  const record = {
    git_repo: 'git@example.com:shop.git',
    branch_from: 'main',
    branch_name: branch,
    prompt: 'build a todo app',
    worktree_path: worktree,
    model: 'idle',
    created_at: '2026-12-25T11:56:42.558877721Z',
    updated_at: '2026-12-25T11:56:42.558877721Z',
    ...fields,
  };
  const others = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
  writeFiles(uziDir(box), {
    'state.json': JSON.stringify({ ...others, [session]: record }),
    [`worktree/${session}/tree`]: repo.git('branch', '--show-current'),
  });
  return { session, ...box.at(worktree) };
}

test("adopts an agent with its real base, once, and leaves Uzi's file as it is", async () => {
  const box = sandbox();
  const recorded = installRecorder(box);
  box.repo.git('switch', '-c', 'feature');
  box.repo.commit({ 'feature.txt': 'f\n' });
  const sarah = uziAgent(box, 'sarah', { model: 'recorder --yes' });
  sarah.commit({ 'x.txt': 'x\n' });
  const original = box.at(uziDir(box)).read('state.json');

  expect((await box.muster(['import-uzi'], { cwd: box.home })).stdout).toBe(
    `Imported sarah (${sarah.session}).`,
  );
  expect(await importUzi(box.context(), {})).toMatchObject([{ name: null, reason: 'muster already has it' }]);
  expect(await listAgents(box.context(), {})).toMatchObject([
    {
      status: 'stopped',
      base: 'feature',
      added: 1,
      repository: box.repo.dir,
      createdAt: '2026-12-25T11:56:42Z',
    },
  ]);
  await resumeAgents(box.context(), {});
  expect(await recorded('sarah')).toMatchObject({ cwd: sarah.dir, args: ['--yes'] });
  expect((await checkpoint(box.context(), { name: 'sarah', kill: true })).files).toEqual(['x.txt']);
  expect([sarah.has('.'), box.at(uziDir(box)).read('state.json')]).toEqual([false, original]);
});

test('adopts a running session, never types at its shell, and sees the program end', async () => {
  const box = sandbox();
  const sarah = uziAgent(box, 'sarah');
  const type = (...keys) => box.tmux('send-keys', '-t', `=${sarah.session}:agent`, ...keys);
  box.tmux('new-session', '-d', '-s', sarah.session, '-n', 'agent', '-c', sarah.dir, 'sh', '-i');
  type(`sh -c 'echo at$((1))work; exec cat'`, 'Enter');
  await expect.poll(() => screenOf(box, sarah)).toContain('at1work');
  await importUzi(box.context(), {});
  const status = async () => (await listAgents(box.context(), {}))[0].status;
  expect(await status()).toMatch(/running|unknown/);
  await expect(sendMessage(box.context(), { name: 'sarah', message: 'hi' })).rejects.toThrow("Uzi's shell");
  type('C-d');
  await expect.poll(status).toBe('exited');
  expect(await resumeAgents(box.context(), {})).toMatchObject([{ resumed: true, prompted: false }]);
});

test('skips what it must with the reason, renames a namesake, and doctor finds a shared port', async () => {
  const box = sandbox();
  await box.start('sarah');
  uziAgent(box, 'sarah', { port: 22190 });
  uziAgent(box, 'emily', { port: 22190, model: 'uninstalled' });
  fs.rmSync(uziAgent(box, 'gone').dir, { recursive: true });
  uziAgent(box, 'broken', { branch_name: 7 });
  uziAgent(box, 'main', { worktree_path: box.repo.dir });
  expect((await importUzi(box.context(), {})).map(({ name, reason }) => name ?? reason)).toEqual([
    'sarah-2',
    'emily',
    'its worktree is gone',
    "its record is not in Uzi's form",
    `${box.repo.dir} is not a linked git worktree`,
  ]);
  expect((await diagnose(box.context(), {})).filter(({ level }) => level === 'problem')).toMatchObject([
    { subject: 'emily', message: 'has the same port as sarah-2, 22190' },
  ]);
});

test("in a bare repository, takes none of Uzi's worktrees for the user's checkout", async () => {
  const box = sandbox();
  const [bare, mine] = [box.at(path.join(box.root, 'bare.git')), box.at(path.join(box.root, 'mine'))];
  box.repo.git('clone', '--bare', '.', bare.dir);
  bare.git('worktree', 'add', mine.dir, 'main');
  uziAgent(box, 'amy', {}, mine);
  await importUzi(box.context({ cwd: box.home }), {});
  expect(await listAgents(box.context(), { all: true })).toMatchObject([{ repository: mine.dir }]);
});

test('names a state file that is missing or damaged', async () => {
  const box = sandbox({ files: { 'cut.json': '{"agent-' } });
  await expect(importUzi(box.context(), {})).rejects.toThrow(`no state file at ${uziDir(box)}/state.json`);
  await expect(importUzi(box.context(), { file: 'cut.json' })).rejects.toThrow(
    'cut.json is not a JSON object',
  );
});
