import pLimit from 'p-limit';
import type { Env } from '../base/env.ts';
import type { Ran } from '../base/run.ts';
import { shellWord } from '../base/text/words.ts';
import { nameInBar } from './bar.ts';
import { TAG_OPTION } from './panes.ts';
import { escapeFormat, isServerGone, type TmuxCommand, tmuxFailure, tryTmux } from './tmux.ts';

export type Window = {
  name: string;
  tag: string;
  cwd: string;
  /** The command has at least two words, because tmux would hand a single one to the user's shell. */
  argv: [string, string, ...string[]];
  /** A file that gets the end of the pane's raw output when the pane closes, even if the server is killed. */
  tailFile?: string | undefined;
  /** The name for the status bar of a session that is opened with this window. */
  owner?: string | undefined;
};

type Windows = [Window, ...Window[]];

type PrintedPanes = { opened: string[]; tagged: string[] };

const SIZE = ['-x', '160', '-y', '50'];
const START_ATTEMPTS = 3;
/** tmux accepts 16 KB in a call. This leaves room for the separators and escapes. */
const BATCH_BYTES = 12_000;
const TAIL_BYTES = 16_384;

/** Reduces text to letters, digits, `_` and `-`, which tmux and git both keep as they are. */
export function safeName(text: string): string {
  // tmux rewrites letters that are newer than its C library, and nearly all of those are past U+FFFF.
  return text.replace(/(?:[^\p{L}\p{N}_-]|[\u{10000}-\u{10ffff}])+/gu, '-').replace(/^-+|-+$/g, '');
}

function launchArguments({ name, cwd, argv }: Window): string[] {
  return ['-P', '-F', 'opened #{pane_id}', '-n', name, '-c', escapeFormat(cwd), '--', ...argv];
}

/** Pipes a pane's output to `tail`, which holds only the last bytes, and writes them when the pane closes. */
function keepTail(target: string, file: string): TmuxCommand {
  const command = `exec tail -c ${TAIL_BYTES} >${shellWord(file)}`;
  // tmux expands formats and strftime's codes in this command.
  return ['pipe-pane', '-t', target, escapeFormat(command).replaceAll('%', '%%')];
}

/**
 * Tags a new window's pane and sets its options. These commands go in the call that opens the window, so that they
 * apply even if its program ends at once.
 */
function settings(target: string, { tag, tailFile }: Window): TmuxCommand[] {
  return [
    ['set-option', '-p', '-t', target, TAG_OPTION, tag],
    ['set-option', '-p', '-t', target, 'remain-on-exit', 'on'],
    ['set-option', '-w', '-t', target, 'allow-rename', 'off'],
    ...(tailFile ? [keepTail(target, tailFile)] : []),
    ['display-message', '-p', '-t', target, 'tagged #{pane_id}'],
  ];
}

/**
 * The pane of each window that a call opened, and the pane that got its tag. Only these tell how far the call got,
 * because a user's hook that fails also sets the exit code.
 */
function printedPanes({ stdout }: Ran): PrintedPanes {
  const after = (word: string) => [...(stdout.match(new RegExp(`(?<=^${word} )%\\d+$`, 'gm')) ?? [])];
  return { opened: after('opened'), tagged: after('tagged') };
}

/**
 * A user's hook can split a new window before `settings` apply, so that the hook's pane gets them. This moves them to
 * the pane that muster opened.
 */
async function correctTags(env: Env, { opened, tagged }: PrintedPanes, windows: Window[]): Promise<void> {
  for (const [n, window] of windows.entries()) {
    const right = opened[n];
    const wrong = tagged[n];
    if (!right || !wrong || right === wrong) continue;
    const unset = [TAG_OPTION, 'remain-on-exit'].map((name) => ['set-option', '-pu', '-t', wrong, name]);
    const unpipe = window.tailFile ? [['pipe-pane', '-t', wrong]] : [];
    await tryTmux(env, [...unset, ...unpipe, ...settings(right, window)]);
  }
}

/** Appends a window to `session` (a target), leaving the current window selected. */
function addWindow(session: string, window: Window): TmuxCommand[] {
  const last = `${session}:{end}`;
  return [['new-window', '-d', '-a', '-t', last, ...launchArguments(window)], ...settings(last, window)];
}

function newSession(name: string, [first, ...rest]: Windows): TmuxCommand[] {
  const session = `=${name}`;
  return [
    ['new-session', '-d', '-s', name, ...SIZE, ...launchArguments(first)],
    ['set-option', '-t', `${session}:`, 'destroy-unattached', 'off'],
    // With this option on, the server would exit, and end every agent, as soon as nobody is attached.
    ['set-option', '-s', 'exit-unattached', 'off'],
    ...(first.owner ? nameInBar(`${session}:`, first.owner) : []),
    ...settings(`${session}:{start}`, first),
    ...rest.flatMap((window) => addWindow(session, window)),
  ];
}

/** A session that has been asked for. `settle` takes the promise of its outcome. */
type Wanted = {
  commands: TmuxCommand[];
  windows: Windows;
  attempts: number;
  settle(done: Promise<void>): void;
};

/** Takes from the front of `queue` as many sessions as fit in one call, and at least one. */
function takeBatch(queue: Wanted[]): Wanted[] {
  let bytes = 0;
  const over = queue.findIndex(({ commands }) => {
    bytes += Buffer.byteLength(commands.flat().join(' '));
    return bytes > BATCH_BYTES;
  });
  return queue.splice(0, over < 0 ? queue.length : Math.max(1, over));
}

/** Opens sessions in one call, and returns those that must be asked for again. */
async function openBatch(env: Env, batch: Wanted[]): Promise<Wanted[]> {
  const ran = await tryTmux(
    env,
    batch.flatMap(({ commands }) => commands),
  );
  const { opened, tagged } = printedPanes(ran);
  for (const [n, wanted] of batch.entries()) {
    const { windows, commands, settle } = wanted;
    if (tagged.length >= windows.length) {
      const panes = { opened: opened.splice(0, windows.length), tagged: tagged.splice(0, windows.length) };
      settle(correctTags(env, panes, windows));
      continue;
    }
    // A server whose last session just closed takes the call and then exits.
    if (isServerGone(ran) && ++wanted.attempts < START_ATTEMPTS) return batch.slice(n);
    settle(Promise.reject(tmuxFailure(commands, ran)));
    // tmux stopped at this session, so it has not seen the rest.
    return batch.slice(n + 1);
  }
  return [];
}

/**
 * Returns a function that opens a session. The sessions that are asked for while tmux is busy with a call share the
 * next one, and each still succeeds or fails by itself.
 */
export function sessionOpener(env: Env): (name: string, windows: Windows) => Promise<void> {
  const queue: Wanted[] = [];
  const inTurn = pLimit(1);
  async function drain(): Promise<void> {
    while (queue.length > 0) {
      const batch = takeBatch(queue);
      try {
        queue.unshift(...(await openBatch(env, batch)));
      } catch (error) {
        for (const { settle } of batch) settle(Promise.reject(error));
      }
    }
  }
  return (name, windows) =>
    new Promise((settle) => {
      queue.push({ commands: newSession(name, windows), windows, attempts: 0, settle });
      inTurn(drain);
    });
}

export const openSession = (env: Env, name: string, windows: Windows) => sessionOpener(env)(name, windows);

export async function openWindows(env: Env, sessionId: string, windows: Window[]): Promise<void> {
  const commands = windows.flatMap((window) => addWindow(sessionId, window));
  const ran = await tryTmux(env, commands);
  const panes = printedPanes(ran);
  if (panes.tagged.length !== windows.length) throw tmuxFailure(commands, ran);
  await correctTags(env, panes, windows);
}

/** Closes all the targets in one call. A target that has already gone doesn't stop the others. */
async function closeAll(env: Env, command: string, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await tryTmux(env, [['source-file', '-']], ids.map((id) => `${command} -t '${id}'\n`).join(''));
}

export const closeSessions = (env: Env, sessionIds: string[]) => closeAll(env, 'kill-session', sessionIds);

export const closePanes = (env: Env, paneIds: string[]) => closeAll(env, 'kill-pane', paneIds);
