import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { lastMeaningfulLine } from '../../src/team/last-screen-line.ts';
import { watchTeam } from '../../src/team/watch-team.ts';
import { watchWorker } from '../../src/team/watch-worker.ts';
import { startReplay } from '../support/codex-replay.ts';
import { requestedChange } from '../support/requested-change.ts';
import { sandbox } from '../support/sandbox.ts';
import { collect, leadOf } from '../support/team.ts';

const RULE = '─'.repeat(40);

test.each([
  ['one\ntwo words\n> \n\n', 'two words'],
  [`Reading a.ts\n\n${RULE}\n❯ \n${RULE}\n  ? for shortcuts\n`, 'Reading a.ts'],
  ['Ran the tests\n\n› Ask anything\n\n  100% context left\n', 'Ran the tests'],
  ['gave up\n\nPane is dead (status 1)\n', 'gave up'],
  ['\n\n', ''],
])('the step on the screen %j is %j', (screen, step) => {
  expect(lastMeaningfulLine(screen)).toBe(step);
});

test.each([
  ['claude', 'Tomfoolering…'],
  ['codex', 'Working (0s'],
  ['gemini', 'Thinking...'],
  ['opencode', '▣  Build'],
])('the step of %s at work has %j', (program, words) => {
  const file = new URL(`../fixtures/programs/${program}/working.txt`, import.meta.url);
  expect(lastMeaningfulLine(fs.readFileSync(file, 'utf8'))).toContain(words);
});

test("an outside worker's row, screen and diff follow it, and another lead sees none of it", async () => {
  const box = sandbox({ config: 'agents: {talker: {command: [talker]}}' });
  box.program('talker', 'echo reading the code; exec cat');
  const watching = (conversation) =>
    collect(box, (ctx, listener) => watchTeam(ctx, { cwd: box.repo.dir, conversation }, listener));
  const [teams, others] = [watching('c1'), watching('c2')];
  const lead = await leadOf(box);
  const ann = await lead.start('ann', 'talker', 'fix\nit');
  const activity = collect(box, (ctx, listener) => watchWorker(ctx, 'ann', listener));
  await expect
    .poll(() => teams.at(-1)?.members)
    .toMatchObject([
      { kind: 'worker', id: 'ann', program: 'talker', task: 'fix it', step: 'reading the code' },
    ]);

  ann.write({ 'a.txt': 'new\n' });
  await lead.run('message_worker', { name: 'ann', message: 'carry on' });
  await expect
    .poll(() => activity.at(-1))
    .toEqual({
      type: 'screen',
      screen: expect.stringContaining('carry on'),
      diff: expect.stringContaining('+new'),
    });
  expect(await lead.run('read_worker', { name: 'ann', what: 'log' })).toContain('reading the code');

  expect(await lead.run('dismiss_workers', { names: ['ann'] })).toContain(
    'Its work is saved as refs/muster/',
  );
  await expect.poll(() => teams.at(-1)).toEqual({ members: [], requests: [] });
  for (const [n, team] of teams.entries()) expect(team).not.toEqual(teams[n - 1]);
  expect(others).toEqual([]);
});

test("an outside worker's request comes with its folder and its patch, or else its screen", async () => {
  const box = sandbox();
  const lead = await leadOf(box);
  const ann = await startReplay(box, 'ann', () => lead.start('ann', 'codex'));
  const { worktree } = await ann.show('patch');
  const teams = collect(box, (ctx, listener) =>
    watchTeam(ctx, { cwd: box.repo.dir, conversation: 'c1' }, listener),
  );
  await expect
    .poll(() => teams.at(-1)?.requests)
    .toMatchObject([{ worker: 'ann', folder: worktree, patch: expect.stringContaining('in side.txt\n+hi') }]);
  await ann.show('command');
  expect(await requestedChange(box, 'ann')).toEqual({ screen: expect.stringContaining('touch one.txt') });

  // With no hook, only the screen tells of this edit.
  const edit = path.resolve(import.meta.dirname, '../fixtures/programs/claude/edit.txt');
  box.program('claude', `case $1 in --help | --version) exit ;; esac; cat '${edit}'; exec sleep 600`);
  await lead.start('bob', 'claude');
  await expect
    .poll(() => teams.at(-1).requests.find(({ worker }) => worker === 'bob')?.screen)
    .toContain('make this edit to e.txt');
});
