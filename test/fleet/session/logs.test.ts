import fc from 'fast-check';
import { expect, test } from 'vitest';
import { followLogs, newLines, readLogs } from '../../../src/fleet/session/logs.ts';
import { sandbox } from '../../support/sandbox.ts';
import { gate, open } from '../../support/stubs.ts';

const numbers = (n) => Array.from({ length: n }, (_, index) => String(index + 1));

test('lines that were appended are the new ones, even among repeats', () => {
  const lines = fc.array(fc.constantFrom('a', 'b', ''));
  fc.assert(
    fc.property(lines, lines, (old, added) => {
      expect(newLines(old, [...old, ...added])).toEqual(added);
    }),
  );
});

test('lines that scrolled away make no difference to what is new', () => {
  fc.assert(
    fc.property(fc.nat(30), fc.nat(30), fc.nat(30), (gone, kept, added) => {
      const all = numbers(gone + kept + added);
      expect(newLines(all.slice(0, gone + kept), all.slice(gone))).toEqual(all.slice(gone + kept));
    }),
  );
});

test('a line that was redrawn is given again, without those above it', () => {
  expect(newLines(['a', 'b', '10%'], ['a', 'b', '90%', 'c'])).toEqual(['90%', 'c']);
});

test('logs has the scrollback, with long lines whole and no colour, after the program has ended too', async () => {
  const box = sandbox();
  box.program('talker', `seq 300; printf '\\033[31m%0400d\\033[0m\\n' 7`);
  await box.start('ann', { agents: 'talker' });
  const lines = [...numbers(300), '7'.padStart(400, '0')];
  await expect.poll(() => readLogs(box.context(), { name: 'ann' })).toEqual({ name: 'ann', lines });
  expect((await box.muster(['logs', 'ann'])).stdout).toBe(lines.join('\n'));
  await expect(readLogs(box.context(), { name: 'ann', dev: true })).rejects.toThrow('ann has no dev server');
});

test('logs -f --dev prints each line once, and ends with the server', async () => {
  const box = sandbox({ config: `devCommand: seq 3; ${gate('more')}; seq 4 200\nportRange: 21310-21319` });
  await box.start('ann');
  const follower = box.muster(['logs', 'ann', '-f', '--dev']);
  follower.stdout.once('data', () => open(box, 'more'));
  expect(await follower).toMatchObject({ exitCode: 0, stdout: numbers(200).join('\n') });
});

test('following ends when the session is closed', async () => {
  const box = sandbox();
  box.program('talker', 'echo hello; exec sleep 600');
  const ann = await box.start('ann', { agents: 'talker' });
  const seen = [];
  for await (const lines of followLogs(box.context(), { name: 'ann' })) {
    seen.push(...lines);
    if (lines.length > 0) box.tmux('kill-session', '-t', `=${ann.session}`);
  }
  expect(seen).toEqual(['hello']);
});
