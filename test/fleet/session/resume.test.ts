import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { diffAgent } from '../../../src/fleet/changes/diff.ts';
import { checkpoint } from '../../../src/fleet/checkpoint/checkpoint.ts';
import { killAgents } from '../../../src/fleet/kill/kill.ts';
import { prune } from '../../../src/fleet/kill/prune.ts';
import { listAgents } from '../../../src/fleet/list/list.ts';
import { sendMessage } from '../../../src/fleet/messages/send.ts';
import { readLogs } from '../../../src/fleet/session/logs.ts';
import { resumeAgents } from '../../../src/fleet/session/resume.ts';
import { stopAgents } from '../../../src/fleet/session/stop.ts';
import { portAnswers } from '../../../src/ports/probe.ts';
import { sandbox, writeFiles } from '../../support/sandbox.ts';
import { holdPort, installChat, installRecorder, screenOf } from '../../support/stubs.ts';

const SERVER = `node -e "require('net').createServer((s) => s.destroy()).listen(process.env.PORT)"`;

const statuses = async (box) => (await listAgents(box.context(), {})).map(({ status }) => status);

/** What the recorder's next launch for sarah is given. */
async function relaunch(box, recorded, action) {
  fs.rmSync(path.join(box.root, 'sarah.cwd'));
  await action();
  return recorded('sarah');
}

test("brings agents back after tmux dies, and takes no new server's pane for theirs", async () => {
  const box = sandbox();
  const recorded = installRecorder(box);
  const sarah = await box.start('sarah', { agents: 'recorder' });
  await recorded('sarah');
  sarah.write({ 'notes.txt': 'n\n' });
  const oldPane = box.tmux('list-panes', '-a', '-F', '#{pane_id}');
  box.tmux('kill-server');
  await expect.poll(() => box.tmux('new-session', '-dP', '-F#{pane_id}', '-smine', 'cat')).toBe(oldPane);
  expect(await statuses(box)).toEqual(['stopped']);

  const launch = await relaunch(box, recorded, async () =>
    expect((await box.muster(['resume'])).stdout).toBe('Resumed sarah, without its first prompt.'),
  );
  expect(launch).toMatchObject({ cwd: sarah.dir, args: [], starts: 2, env: { MUSTER_RESUMED: '1' } });
  expect(sarah.read('notes.txt')).toBe('n\n');
  expect(box.sessions()).toEqual([sarah.session, 'mine']);
});

test('leaves a live agent alone, and gives the first prompt again only when asked', async () => {
  const box = sandbox();
  const recorded = installRecorder(box);
  await box.start('sarah', { agents: 'recorder' });
  await recorded('sarah');
  expect(await resumeAgents(box.context(), { names: ['all'] })).toMatchObject([{ resumed: false }]);
  await stopAgents(box.context(), { names: ['sarah'] });
  const launch = await relaunch(box, recorded, () => resumeAgents(box.context(), { again: true }));
  expect(launch).toMatchObject({ args: ['a task'], starts: 2 });
});

test('restarts an exited program in its session, where tmux counts from 1', async () => {
  const box = sandbox();
  writeFiles(box.home, { '.tmux.conf': 'set -g base-index 1\nset -g pane-base-index 1\n' });
  const chat = installChat(box);
  box.program('once', '[ -n "$MUSTER_RESUMED" ] && exec chat; exit 7');
  const sarah = await box.start('sarah', { agents: 'once' });
  await expect.poll(() => statuses(box)).toEqual(['exited']);
  await resumeAgents(box.context(), {});
  await chat.ready(sarah);
  await sendMessage(box.context(), { name: 'sarah', message: 'go on' });
  await expect.poll(() => chat.heard(sarah)).toEqual(['go on']);
  expect(box.tmux('list-windows', '-a', '-F', '#{session_name} #{window_name}')).toBe(
    `${sarah.session} agent`,
  );
});

test('stop frees the dev server, and resume starts it on the same port while that is free', async () => {
  const box = sandbox({ config: `devCommand: ${SERVER}\nportRange: 22000-22009\nports: [db]\n` });
  const { port, ports } = await box.start('sarah');
  await expect.poll(() => portAnswers(port)).toBe(true);
  await stopAgents(box.context(), { names: ['sarah'] });
  expect([await portAnswers(port), box.sessions()]).toEqual([false, []]);
  expect(await resumeAgents(box.context(), {})).toMatchObject([{ port }]);
  await expect.poll(() => portAnswers(port)).toBe(true);

  await stopAgents(box.context(), { names: ['sarah'] });
  await holdPort(port, '127.0.0.1');
  const [{ port: moved }] = await resumeAgents(box.context(), {});
  expect(box.warnings).toEqual([`Port ${port} is in use, so sarah now has ${moved}.`]);
  await expect.poll(() => listAgents(box.context(), {})).toMatchObject([{ port: moved, ports, dev: 'up' }]);
});

test('a stopped agent keeps its output, and can be diffed, landed and killed', async () => {
  const box = sandbox();
  box.program('talker', 'echo last words; exec sleep 600');
  const sarah = await box.start('sarah', { agents: 'talker' });
  sarah.write({ 'x.txt': 'x\n' });
  await expect.poll(() => screenOf(box, sarah)).toContain('last words');
  expect((await box.muster(['stop', 'all'])).stdout).toBe('Stopped sarah. Its work is kept.');
  expect((await readLogs(box.context(), { name: 'sarah' })).lines).toEqual(['last words']);
  expect((await diffAgent(box.context(), { name: 'sarah' })).added).toBe(1);
  expect((await checkpoint(box.context(), { name: 'sarah', kill: true })).kill.killed).toBe(true);
  expect(box.repo.read('x.txt')).toBe('x\n');
});

test('work from before a resume still counts as unlanded, whatever git status hides', async () => {
  const box = sandbox();
  box.repo.git('config', 'status.showUntrackedFiles', 'no');
  (await box.start('committed')).commit({ 'x.txt': 'committed\n' });
  (await box.start('untracked')).write({ 'x.txt': 'untracked\n' });
  await stopAgents(box.context(), { names: ['all'] });
  await resumeAgents(box.context(), {});
  const kills = await killAgents(box.context(), { names: ['all'] });
  expect(kills.map(({ snapshot }) => box.repo.git('show', `${snapshot}:x.txt`))).toEqual([
    'committed',
    'untracked',
  ]);
});

test('prune keeps an edit and a commit on a detached HEAD, and kill names where it saved each', async () => {
  const box = sandbox();
  (await box.start('edited')).write({ 'README.md': 'edited\n' });
  const detached = await box.start('detached');
  detached.git('switch', '--detach');
  detached.commit({ 'README.md': 'detached\n' });
  await stopAgents(box.context(), { names: ['all'] });
  const kept = { removed: false, reason: 'it has work that has not landed' };
  expect((await prune(box.context(), {})).agents).toMatchObject([kept, kept]);
  const refs = (await box.muster(['kill', 'all'])).stdout.match(/refs\/muster\/\S+/g);
  expect(refs.map((ref) => box.repo.git('show', `${ref}:README.md`))).toEqual(['edited', 'detached']);
});

test("an agent that can't be resumed says why, and holds up no other", async () => {
  const box = sandbox();
  const gone = box.program('gone', 'exec sleep 600');
  await box.start('sarah', { agents: 'gone' });
  const emily = await box.start('emily');
  await box.start('john');
  await stopAgents(box.context(), { names: ['all'] });
  for (const target of [gone, emily.dir]) fs.rmSync(target, { recursive: true });
  expect(await resumeAgents(box.context(), {})).toMatchObject([
    { resumed: false, problem: { message: `Can't find sarah's program, ${gone}.` } },
    { resumed: false, problem: { hint: expect.stringContaining('muster doctor') } },
    { resumed: true },
  ]);
});
