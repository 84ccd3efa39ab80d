import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { linux } from '../../../src/base/system/linux.ts';
import { macos } from '../../../src/base/system/macos.ts';
import { sendNotice } from '../../../src/fleet/notices/send.ts';
import { sandbox } from '../../support/sandbox.ts';

const TRICKY = '#(touch x) #{pid} #[fg=red] ##[a] ## #S 5%d "$(touch x)" <b>&\\n é;';

function setUp(config = undefined) {
  const box = sandbox({ config });
  const record = 'printf "%s\\n" "$@" > "$SANDBOX/shown"';
  for (const name of ['notify-send', 'osascript']) box.program(name, `[ -z "$NO_DESKTOP" ] && ${record}`);
  box.program('gdbus', 'exit 1');
  const notice = {
    event: 'finished',
    checkout: box.repo.dir,
    headline: TRICKY,
    details: ['two\n\x1b[2Jlines'],
  };
  return {
    box,
    send: (env = {}) => sendNotice(box.context({ env: { ...box.env, ...env } }), notice),
    read: (file) => fs.readFileSync(path.join(box.root, file), 'utf8'),
  };
}

test('the notify command gets the text as it is, and replaces the desktop even when it fails', async () => {
  const { box, send, read } = setUp('notify: printf %s "$MUSTER_MESSAGE" > "$SANDBOX/heard"; exit $CODE\n');
  expect(await send({ CODE: '0' })).toBe('notify');
  expect(read('heard')).toBe(`${TRICKY} | shop | two lines`);
  await expect(send({ CODE: '3' })).rejects.toThrow('The notify command exited with 3.');
  expect(box.at(box.root).has('shown')).toBe(false);
});

test('the desktop is used if the config is broken, but not for a user who is elsewhere', async () => {
  const { send, read } = setUp('notify: [\n');
  expect(await send({ SSH_CONNECTION: '::1 1 ::1 22' })).toBe('nobody');
  expect(await send()).toBe('desktop');
  expect(read('shown')).toMatch(/^muster: shop\n#\(touch x\).*\ntwo lines\n$/m);
});

test("text is never markup for a Linux notifier, nor a part of macOS's script", () => {
  const [notifySend, gdbus] = linux.notifiers('muster: shop', '-u <a>&"\\n');
  expect(notifySend.slice(-3)).toEqual(['--', 'muster: shop', '-u &lt;a&gt;&amp;"\\\\n']);
  expect(gdbus).toContain('"-u &lt;a&gt;&amp;\\"\\\\n"');
  const [osascript] = macos().notifiers('muster: shop', TRICKY);
  expect(osascript.slice(-2)).toEqual(['muster: shop', TRICKY]);
  expect(osascript.slice(0, -2).join()).not.toContain('touch');
});

test('with no desktop, every attached tmux client shows the text as it is', async () => {
  const { box, send } = setUp();
  box.tmux('new-session', '-d', '-s', 'work', 'sleep 600');
  expect(await send({ NO_DESKTOP: '1' })).toBe('nobody');

  const terminals = ['one', 'two'];
  for (const name of terminals)
    box.tmux('-L', 'outer', 'new-session', '-d', '-s', name, '-x', '150', 'exec env -u TMUX tmux -u attach');
  await expect.poll(() => box.tmux('list-clients').split('\n')).toHaveLength(2);
  for (const name of terminals) {
    async function shown() {
      expect(await send({ NO_DESKTOP: '1' })).toBe('tmux');
      return box.tmux('-L', 'outer', 'capture-pane', '-p', '-t', name).trim();
    }
    await expect.poll(shown).toBe(`muster: ${TRICKY} | shop | two lines`);
  }
});
