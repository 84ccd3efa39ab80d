import { expect, test } from 'vitest';
import { findService } from '../../src/fleet/service/presence.ts';
import { CLI, sandbox, writeFiles } from '../support/sandbox.ts';
import { installTaker, TAKER_CONFIG } from '../support/turn-taker.ts';

/** `ann` works, `bob` asks and `cy` is ready. */
async function threeAgents(tmuxConf = '') {
  const box = sandbox({ config: TAKER_CONFIG, env: { SHELL: '/bin/sh' } });
  installTaker(box);
  box.program('muster', `exec "${process.execPath}" "${CLI}" "$@"`);
  writeFiles(box.home, { '.tmux.conf': tmuxConf, '.config/muster/config.yaml': 'notify: exit 0\n' });
  for (const [name, prompt] of Object.entries({ ann: 'hold ann', bob: 'ask', cy: 'hello' }))
    await box.start(name, { agents: 'taker', prompt });
  await box.json(['wait', 'bob', 'cy', '--until', 'waiting,ready']);
  return box;
}

/** A terminal of 80 by 24 that is attached to the user's own session, `mine`, on the agents' server. */
async function sitDown(box) {
  const outer = (...words) => box.tmux('-L', 'outer', '-f', '/dev/null', ...words);
  // The shell is named, because tmux's own is a login shell, which would lose the sandbox's PATH.
  box.tmux('new-session', '-d', '-s', 'mine', '-c', box.repo.dir, 'sh');
  outer(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    'env',
    '-u',
    'TMUX',
    'tmux',
    '-u',
    'attach',
    '-t',
    'mine',
  );
  const shows = (text) => expect.poll(() => outer('capture-pane', '-p'), { interval: 50 }).toMatch(text);
  await shows('[mine]');
  return { shows, press: (...keys) => outer('send-keys', ...keys) };
}

test('status counts the same with and without the service, here and elsewhere', async () => {
  const empty = sandbox();
  expect(await empty.muster(['status'])).toMatchObject({ exitCode: 0, stdout: '', stderr: '' });
  expect(await empty.json(['status'])).toMatchObject({ needsYou: 0, working: 0 });

  const box = await threeAgents();
  const line = '1 needs you · 1 ready · 1 working';
  const status = async (cwd, ...flags) =>
    (await box.muster(['status', ...flags], { cwd, reject: true })).stdout;
  const blog = box.newRepository('blog').dir;
  const everywhere = () =>
    Promise.all([
      status(box.repo.dir),
      status(box.home),
      status(`${blog}/.git`),
      status(blog),
      status(blog, '-a'),
    ]);
  await expect.poll(() => findService(box.paths)?.card).toBeDefined();
  await expect.poll(everywhere).toEqual([line, line, line, '', line]);
  await box.muster(['service', 'stop']);
  expect(await everywhere()).toEqual([line, line, line, '', line]);
});

test('the lines for tmux.conf give the status, next and a cockpit from which detaching returns', async () => {
  const box = await threeAgents();
  writeFiles(box.home, { lines: (await box.muster(['tmux'])).stdout });
  for (const _ of [1, 2]) box.tmux('source-file', `${box.home}/lines`);
  expect(box.tmux('show-options', '-gv', 'status-right').match(/muster status/g)).toHaveLength(1);
  const { shows, press } = await sitDown(box);
  await shows('1 needs you · 1 ready · 1 working');

  press('C-b', 'A');
  await shows('› bob');
  press('Enter');
  await shows('[bob] C-b d back');
  press('C-b', 'd');
  await shows('› bob');
  press('q');
  await shows(/^[^›│]*$/);

  press('C-b', 'N');
  await shows('[bob] C-b L back');
  press('C-b', 'N');
  await shows('[cy] C-b L back');
});

test("detaching returns to a cockpit in a pane, and the user's own bar and keys are kept", async () => {
  const box = await threeAgents(`set -g status-left '[#S] #[bold]100%% #{?pid,a#,b,} '
set -g status-left-length 60
set -g status-right ''
set -g prefix C-a
unbind d
bind , detach-client
`);
  const session = box.sessions().find((name) => name.endsWith('-bob'));
  const settings = box.tmux('show-options', '-g');
  expect(box.tmux('display-message', '-p', '-t', `${session}:`, '#{T:status-left}')).toBe(
    `[bob] [${session}] #[bold]100% a,b`,
  );
  const { shows, press } = await sitDown(box);
  press('muster ls -w', 'Enter');
  for (const _ of [1, 2]) {
    await shows('› bob');
    press('Enter');
    await shows(`\n[bob] C-a , back [${session}] 100% a,b`);
    press('C-a', ',');
  }
  await shows(/› bob.*\[mine\]/s);
  expect(box.tmux('show-options', '-g')).toBe(settings);
});
