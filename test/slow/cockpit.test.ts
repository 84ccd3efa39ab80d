import { expect, test } from 'vitest';
import { readIfExists } from '../../src/base/files.ts';
import { sandbox } from '../support/sandbox.ts';
import { inTerminal } from '../support/shell-pane.ts';
import { open } from '../support/stubs.ts';
import { installTaker, TAKER_CONFIG } from '../support/turn-taker.ts';

test('the cockpit sorts, previews, sends, attaches, checkpoints and kills', async () => {
  const box = sandbox({ config: TAKER_CONFIG });
  installTaker(box);
  await box.start('ann', { agents: 'taker', prompt: 'hold ann' });
  await box.start('bob', { agents: 'taker', prompt: 'ask' });
  await box.json(['wait', 'bob', '--until', 'waiting']);
  const pane = inTerminal(box, ['ls', '-w'], { height: 24 });
  await pane.shows(/› bob +taker +waiting.*\n {2}ann +taker +running.*\n── bob: screen ─+\nasks: Go on/);

  pane.press('Down');
  await pane.shows(/── ann: screen ─+\nworking on hold/);
  open(box, 'ann');
  await pane.shows(/› ann +taker +ready/);
  await expect.poll(() => pane.format('#{window_bell_flag}')).toBe('1');

  pane.press('s', 'write notes.txt', 'Enter');
  await pane.shows('Sent to ann.');
  pane.press('Tab');
  await pane.shows(/── ann: diff ─+\n.*\+notes.txt/s);

  pane.press('Enter');
  await expect.poll(() => box.tmux('list-clients', '-F', '#{session_name}')).toMatch(/-ann$/);
  pane.press('C-b', 'd');
  await pane.shows('› ann');

  pane.press('c', 'add notes', 'Enter');
  await pane.shows("Landed ann's work on main");
  expect(box.repo.git('log', '-1', '--format=%s')).toBe('add notes');

  pane.press('k');
  await pane.shows('Kill ann?');
  pane.press('y');
  await pane.shows('Killed ann.');
  pane.press('q');
  expect(await pane.ended()).toEqual({ exitCode: 0, modesRestored: true });
  expect(await box.json(['ls'])).toMatchObject([{ name: 'bob', status: 'waiting' }]);
});

test('the cockpit lists its keys, starts agents, opens the editor, syncs, compares and picks', async () => {
  const box = sandbox({ config: TAKER_CONFIG, env: { VISUAL: 'editor-stub' } });
  installTaker(box);
  box.program('editor-stub', 'echo "$1" > "$HOME/edited"');
  const pane = inTerminal(box, ['ls', '-w'], { height: 24 });
  await pane.shows('No agents.');
  pane.press('?');
  await pane.shows(/Keys.*Compare the attempts.*Quit/s);

  pane.press('x', 'n', 'write notes.txt', 'Enter', 'no-such-program', 'Enter');
  await pane.shows("Can't find the program no-such-program");
  pane.press('n');
  await pane.shows(/New task in \S+: write notes.txt/);
  pane.press('Enter', 'taker:2', 'Enter');
  await pane.shows(/ready.*\n.*ready/);
  const [, name] = /› (\w+)/.exec(pane.screen());

  pane.press('e');
  const { worktree } = (await box.json(['ls'])).find((agent) => agent.name === name);
  await expect.poll(() => readIfExists(`${box.home}/edited`)).toBe(`${worktree}\n`);
  await pane.shows(`› ${name}`);
  box.repo.git('commit', '--allow-empty', '-m', 'Move on');
  pane.press('u');
  await pane.shows(`Synced ${name} with main`);

  pane.press('v');
  await pane.shows(/── compare b1 .*\nRANK/);
  pane.press('p');
  await pane.shows(`Land ${name} and kill the rest of b1?`);
  pane.press('y');
  await pane.shows(new RegExp(`Landed ${name}'s work on main.*Killed `, 's'));
  expect(box.repo.has('notes.txt')).toBe(true);
  expect(await box.json(['ls'])).toMatchObject([{ name }]);
});
