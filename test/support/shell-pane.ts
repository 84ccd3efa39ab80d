import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { shellWord } from '../../src/base/text/words.ts';
import { CLI } from './sandbox.ts';
import { written } from './stubs.ts';

/**
 * Runs the built command on a real terminal: a pane of a second private tmux server, or with
 * `server: 'default'` of the one that the sandbox's agents are on.
 */
export function inTerminal(box, args, { width = 100, height = 20, server = 'outer', prefix = '' } = {}) {
  const dir = fs.mkdtempSync(path.join(box.root, 'pane-'));
  const session = path.basename(dir);
  const file = (name) => path.join(dir, name);
  const script = `cd ${shellWord(box.repo.dir)}
trap : INT
echo before
stty -g > ${shellWord(file('before'))}
${prefix} ${[process.execPath, CLI, ...args].map(shellWord).join(' ')}
code=$?
stty -g > ${shellWord(file('after'))}
echo "after $code"
exec sleep 600`;
  fs.writeFileSync(file('script'), script);
  const tmux = (...words) => box.tmux('-L', server, ...words);
  const size = ['-x', String(width), '-y', String(height)];
  const id = tmux('new-session', '-dP', '-F', '#{pane_id}', '-s', session, ...size, 'sh', file('script'));
  const screen = (...flags) => tmux('capture-pane', '-p', ...flags, '-t', id);
  return {
    session,
    screen,
    shows: (text) => expect.poll(() => screen(), { interval: 50 }).toMatch(text),
    press: (...keys) => tmux('send-keys', '-t', id, ...keys),
    format: (format) => tmux('display-message', '-p', '-t', id, format),
    resize: (columns, rows) => tmux('resize-window', '-t', id, '-x', String(columns), '-y', String(rows)),
    async ended() {
      await this.shows(/after \d+/);
      return {
        exitCode: Number(/after (\d+)/.exec(screen())[1]),
        modesRestored: (await written(file('after'))) === (await written(file('before'))),
      };
    },
  };
}
