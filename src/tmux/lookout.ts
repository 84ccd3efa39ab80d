/**
 * Lists muster's panes again and again from a single tmux client, with the server keeping the time. Starting a client
 * for each listing would be most of the cost of watching idle agents.
 *
 * Control mode would do the same, but its client must attach to a session, where the user's hooks and status line
 * would take it for a person.
 */
import { spawn } from 'node:child_process';
import type { Env } from '../base/env.ts';
import { LIST_PANES, type Pane, parsePanes, TAG_OPTION } from './panes.ts';
import { tmuxArguments, tmuxPlace } from './tmux.ts';

/**
 * The client ends by itself after this many listings, or with the server. It is never killed, because the server
 * would then keep its remaining commands in memory for good. Many more would pass tmux's limit of 16 KB for a call.
 */
const LISTINGS = 48;
const END_LINE = /^end\n/m;

type Listeners = {
  /** It is given the same array again if nothing has changed. */
  onPanes(panes: Pane[]): void;
  /** The client has ended or couldn't start. It gives no reason, which `listPanes` would. */
  onEnd(): void;
};

/** Starts the client, which lists the panes at once and then every `everyMs`. Returns a function that lets it go. */
export function postLookout(env: Env, everyMs: number, { onPanes, onEnd }: Listeners): () => void {
  const listing = [
    [...LIST_PANES, '-f', `#{${TAG_OPTION}}`],
    ['display-message', '-p', 'end'],
  ];
  // Without a command, `run-shell` only waits, and starts no shell.
  const next = [['run-shell', '-d', String(everyMs / 1000)], ...listing];
  const commands = [...listing, ...Array.from({ length: LISTINGS - 1 }, () => next).flat()];
  const client = spawn('tmux', tmuxArguments(commands), {
    ...tmuxPlace(env),
    stdio: ['ignore', 'pipe', 'ignore'],
    // Ctrl+Z must not stop the client too, or a server that is told to exit would wait for it.
    detached: true,
  });
  // A client that couldn't start closes too.
  client.on('error', () => {}).on('close', onEnd);

  let unread = '';
  let last = { text: '', panes: [] as Pane[] };
  client.stdout.setEncoding('utf8').on('error', () => {});
  client.stdout.on('data', (chunk: string) => {
    const listings = (unread + chunk).split(END_LINE);
    unread = listings.pop() ?? '';
    // Earlier listings in the same chunk are out of date.
    const text = listings.at(-1);
    if (text === undefined) return;
    if (text !== last.text) last = { text, panes: parsePanes(text) };
    onPanes(last.panes);
  });
  return () => {
    client.stdout.destroy();
    client.off('close', onEnd).unref();
  };
}
