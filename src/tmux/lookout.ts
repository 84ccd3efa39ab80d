/**
 * Lists muster's panes again and again from a single tmux client, with the server keeping the time. Starting a client
 * for each listing would be most of the cost of watching idle agents.
 *
 * Control mode would do the same, but its client must attach to a session, where the user's hooks and status line
 * would take it for a person.
 */
import { spawn } from 'node:child_process';
import type { Env } from '../base/env.ts';
import { onLines } from '../base/lines.ts';
import { LIST_PANES, type Pane, parsePane, TAG_OPTION } from './panes.ts';
import { tmuxArguments, tmuxPlace } from './tmux.ts';

/**
 * The client ends by itself after this many listings, or with the server. It is never killed, because the server
 * would then keep its remaining commands in memory for good.
 */
const LISTINGS = 24;
const END = 'end';
const MAX_LINE_BYTES = 1024 * 1024;

type Listeners = {
  onPanes(panes: Pane[]): void;
  /** The client has ended or couldn't start. It gives no reason, which `listPanes` would. */
  onEnd(): void;
};

/** Starts the client, which lists the panes at once and then every `everyMs`. Returns a function that lets it go. */
export function postLookout(env: Env, everyMs: number, { onPanes, onEnd }: Listeners): () => void {
  const listing = [
    [...LIST_PANES, '-f', `#{${TAG_OPTION}}`],
    ['display-message', '-p', END],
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

  let panes: Pane[] = [];
  onLines(
    client.stdout.on('error', () => {}),
    MAX_LINE_BYTES,
    (line) => {
      const pane = parsePane(line);
      if (pane) panes.push(pane);
      if (line !== END) return;
      onPanes(panes);
      panes = [];
    },
  );
  return () => {
    client.stdout.destroy();
    client.off('close', onEnd).unref();
  };
}
