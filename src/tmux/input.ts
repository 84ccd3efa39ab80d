import type { Env } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { uniqueId } from '../base/files.ts';
import { run } from '../base/run.ts';
import { system } from '../base/system/index.ts';
import type { Pane } from './panes.ts';
import { isServerGone, type TmuxCommand, tmuxFailure, tryTmux } from './tmux.ts';

/** How tmux before 3.7 refuses `paste-buffer -S`: 3.2 prints the usage, and later ones name the flag. */
const LACKS_RAW_FLAG = /usage: paste-buffer|unknown flag -S/;

/**
 * The commands that paste a loaded buffer and delete it. They print `dead` or `off` where the pane can't take it.
 * tmux itself tests that at the last moment, because pasting to a dead pane can crash the server, and a pane whose
 * input is off drops the text without an error.
 */
function pasteCommands(pane: Pane, buffer: string, flags: string): TmuxCommand[] {
  const paste = `paste-buffer ${flags} -r -d -b ${buffer} -t ${pane.id}`;
  const discard = `delete-buffer -b ${buffer} ; display-message -p -t ${pane.id} '#{?pane_dead,dead,off}'`;
  return [
    // In copy mode tmux would leave out the paste brackets.
    ['copy-mode', '-q', '-t', pane.id],
    ['if-shell', '-F', '-t', pane.id, '#{||:#{pane_dead},#{pane_input_off}}', discard, paste],
  ];
}

/**
 * Writes to a pane's program, and says whether it was there to receive it. Unlike send-keys, a paste never
 * reads text as key names and isn't copied to synchronised panes.
 *
 * From 3.7, tmux spells control characters out (Esc as `^[`) unless it is given -S, which older ones refuse.
 * So -S is left out only when the server has just refused it. `tmux -V` can't tell: a server outlives an upgrade.
 */
async function write(env: Env, pane: Pane, bytes: string, flags: string): Promise<boolean> {
  const buffer = `muster-${uniqueId()}`;
  const commands = [['load-buffer', '-b', buffer, '-'], ...pasteCommands(pane, buffer, `-S ${flags}`)];
  let ran = await tryTmux(env, commands, bytes);
  if (LACKS_RAW_FLAG.test(ran.stderr)) ran = await tryTmux(env, pasteCommands(pane, buffer, flags));
  const refusal = ran.stdout.trim();
  if (refusal === 'off') {
    throw new MusterError('failed', "That pane's input is turned off in tmux, so nothing was sent.", {
      hint: `turn it on: tmux select-pane -e -t ${pane.id}`,
    });
  }
  if (ran.code === 0) return refusal !== 'dead';
  if (isServerGone(ran)) return false;
  // The buffer is deleted so that the user's next paste doesn't insert this text.
  await tryTmux(env, [['delete-buffer', '-b', buffer]]);
  if (/can't find pane|no current|pane has exited/.test(ran.stderr)) return false;
  throw tmuxFailure(commands, ran);
}

/** Pastes text. If the program asked for bracketed paste, it gets that, so that line breaks don't submit the text. */
export const paste = (env: Env, pane: Pane, text: string) => write(env, pane, text, '-p');

/** Sends bytes as if they had been typed. */
export const type = (env: Env, pane: Pane, keys: string) => write(env, pane, keys, '');

export const KEYS = { enter: '\r', escape: '\x1b', down: '\x1b[B', up: '\x1b[A' };

/** Throws unless a line of this many bytes reaches the program whole. Only a terminal in line mode has a limit. */
export async function checkLineFits(env: Env, pane: Pane, bytes: number): Promise<void> {
  if (bytes <= system.longestLine) return;
  const [stty, ...args] = system.terminalSettings(pane.tty);
  const { stdout } = await run({ cwd: '/', env }, stty, args);
  if (!/(^|\s)icanon/.test(stdout)) return;
  throw new MusterError(
    'failed',
    `The program reads line by line, and its terminal would cut a line at ${system.longestLine} bytes.`,
    { hint: 'break the message into shorter lines' },
  );
}
