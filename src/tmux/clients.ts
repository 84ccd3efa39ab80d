/** The terminals that are attached to the tmux server. */
import type { Env } from '../base/env.ts';
import { tryTmux } from './tmux.ts';

/** tmux stops redrawing a client's panes while it shows a message, so this can't be long. A key ends it sooner. */
const SHOWN_MS = 6000;

/**
 * A message passes through strftime, is expanded as a format, and is then drawn with styles. The last two each halve a
 * run of #, except that the expansion leaves one before [ alone.
 */
export function escapeMessage(text: string): string {
  return text
    .replaceAll('%', '%%')
    .replace(/(#+)(\[?)/g, (_, hashes: string, bracket) => hashes.repeat(bracket ? 2 : 4) + bracket);
}

/** Shows one line of text in the status line of every attached client. Returns false if none showed it. */
export async function messageClients(env: Env, text: string): Promise<boolean> {
  const listed = await tryTmux(env, [['list-clients', '-F', '#{client_name}']]);
  const clients = listed.stdout.split('\n').filter(Boolean);
  async function show(...target: string[]): Promise<boolean> {
    const command = ['display-message', ...target, '-d', String(SHOWN_MS), '--', escapeMessage(text)];
    return (await tryTmux(env, [command])).code === 0;
  }
  const shown = await Promise.all(clients.map((client) => show('-c', client)));
  // tmux 3.2 refuses -c. Without it, the message goes to the client that was used last.
  return shown.includes(true) || (clients.length > 0 && show());
}
