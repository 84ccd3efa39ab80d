// Makes the README's recording: it types the demo's main commands into a real terminal, and keeps what that shows.
// Usage: npm run demo:record
import fs from 'node:fs';
import path from 'node:path';
import { TASK } from '../../examples/scripted-agent/attempts.mjs';
import { CHECKOUT, withScratch } from '../scratch.mjs';
import { animate } from './animate.mjs';
import { PROGRAMS, setUp } from './steps.mjs';

const FILE = path.join(CHECKOUT, 'docs/images/demo.svg');
const SIZE = { columns: 100, rows: 32 };
const TYPED_AT_ONCE = 6;
const TYPING_MS = 110;
const AT_PROMPT = /\n\$$/;

/** A shell in a pane of a tmux server of its own. Each frame lasts as long as it takes to read, and not to appear. */
async function openTerminal({ run, waitFor }) {
  const tmux = (...words) => run(['tmux', '-u', '-L', 'camera', '-f', '/dev/null', ...words]);
  const size = ['-x', `${SIZE.columns}`, '-y', `${SIZE.rows}`];
  const unset = ['TMUX', 'NO_COLOR', 'COLUMNS'].flatMap((name) => ['-u', name]);
  await tmux('new-session', '-d', ...size, 'env', ...unset, 'PS1=$ ', 'FORCE_COLOR=1', 'sh');
  const shows = (pattern) => waitFor(pattern, async () => pattern.test(await tmux('capture-pane', '-p')));
  const frames = [];
  const keep = async (ms) => frames.push({ screen: await tmux('capture-pane', '-p', '-e'), ms });
  return {
    frames,
    shows,
    keep,
    press: (...keys) => tmux('send-keys', ...keys),
    /** Types a command on an empty screen, and runs it. */
    async type(command) {
      await tmux('send-keys', 'clear', 'Enter');
      await shows(/^\$$/);
      for (let end = 0; end < command.length; end += TYPED_AT_ONCE)
        frames.push({ screen: `$ ${command.slice(0, end)}`, ms: TYPING_MS });
      await tmux('send-keys', '-l', command, ';', 'send-keys', 'Enter');
    },
    close: () => tmux('kill-server'),
  };
}

async function play({ type, press, shows, keep }, { json, waitFor }) {
  await type(`muster prompt --agents=${PROGRAMS.join(',')} '${TASK}'`);
  await shows(/Started 3 agents.*\n\$$/s);
  await keep(3500);

  const isDone = ({ status, dev }) => status === 'ready' && dev === 'up';
  await waitFor('the agents', async () => (await json(['ls'])).every(isDone));
  await type('muster ls -w');
  await shows(/\+\d+\/.*: screen ─.*Finished/s);
  await keep(3500);
  await press('Down', 'Tab');
  await shows(/: diff ─.*@@/s);
  await keep(3500);
  await press('q');
  await shows(AT_PROMPT);

  await type('muster pick');
  await shows(/Landed .*\n\$$/s);
  await keep(9000);
  await type('muster undo');
  await shows(AT_PROMPT);
  await keep(4000);
}

await withScratch(async (scratch) => {
  await setUp({ ...scratch, say() {} });
  await scratch.muster(['trust', '--yes']);
  const terminal = await openTerminal(scratch);
  await play(terminal, scratch).finally(terminal.close);
  fs.writeFileSync(FILE, animate(terminal.frames, SIZE));
  console.log(`Wrote ${path.relative(CHECKOUT, FILE)}`);
});
