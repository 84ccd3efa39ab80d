/**
 * An agent's event log. A record is the ASCII record separator (RS), then the event's name, its time in seconds and a
 * JSON payload with spaces between them, and RS again. JSON can't hold a raw RS, so a half-written record never spoils
 * the next.
 */

import fs from 'node:fs';
import * as z from 'zod';
import { ignoring } from '../base/error.ts';
import { parseJson, readTail, writeAtomic } from '../base/files.ts';
import { agentFile } from '../state/agent-files.ts';
import hookScript from './hook.sh?raw';
import { withOwnPathsOnly } from './sandboxed/reported-paths.ts';

export type HookEvent = { name: string; at: number; payload: unknown };

const RS = '\x1e';
const MOST_LOG_BYTES = 256 * 1024 * 1024;

/** This variable holds the path of the hook script, so that a hook's command is the same text for every agent. */
export const HOOK_VARIABLE = 'MUSTER_HOOK';

export const eventLog = (dir: string) => agentFile(dir, 'events');

/** Where a full-screen program, whose pane has no scrollback, may keep this launch's output as plain text. */
export const transcriptFile = (dir: string) => agentFile(dir, 'transcript');

/** The shell command for a program's hook. With `bare`, the payload is not kept. */
export const hookCommand = (name: string, bare = false) =>
  `/bin/sh "$${HOOK_VARIABLE}" ${name}${bare ? ' bare' : ''}`;

/** Writes the hook script into an agent's folder, and returns its path, which is the value for HOOK_VARIABLE. */
export function installHook(dir: string): string {
  const script = agentFile(dir, 'hook.sh');
  writeAtomic(script, hookScript);
  return script;
}

export function appendEvent(dir: string, name: string, payload: unknown): void {
  const record = `${RS}${name} ${Date.now() / 1000} ${JSON.stringify(payload)}${RS}\n`;
  fs.appendFileSync(eventLog(dir), record, { mode: 0o600 });
}

export function parseEvents(log: string): HookEvent[] {
  const pieces = log.split(RS);
  return pieces.flatMap((piece, n) => {
    const [head, name, seconds] = /^(\S+) ([\d.]+) /.exec(piece) ?? [];
    if (!head || !name || !pieces[n + 1]?.startsWith('\n')) return [];
    return [{ name, at: Number(seconds) * 1000, payload: parseJson(z.unknown(), piece.slice(head.length)) }];
  });
}

/** The program can make its own log unreadable or endless, and that must not hide the other agents. */
export function readEvents(dir: string): HookEvent[] {
  const log = eventLog(dir);
  const text = fs.existsSync(log) ? ignoring(['EACCES'], () => readTail(log, MOST_LOG_BYTES).text) : '';
  return withOwnPathsOnly(dir, parseEvents(text ?? ''));
}

export function sinceLaunch(history: readonly HookEvent[]): readonly HookEvent[] {
  return history.slice(
    Math.max(
      0,
      history.findLastIndex(({ name }) => name === 'launch'),
    ),
  );
}

/** When the launch began, given the events of that launch alone. */
export const launchTime = (events: readonly HookEvent[]) => events[0]?.at ?? 0;

export const countEvents = (events: readonly HookEvent[], name: string) =>
  events.filter((event) => event.name === name).length;

/** The events of each launch, oldest first. */
export function launchesIn(history: readonly HookEvent[]): (readonly HookEvent[])[] {
  const starts = history.flatMap(({ name }, n) => (name === 'launch' ? n : []));
  return starts.map((start, n) => history.slice(start, starts[n + 1]));
}

/** The payloads of the events called `name` that fit `schema`, oldest first. */
export function payloadsOf<T>(events: readonly HookEvent[], name: string, schema: z.ZodType<T>): T[] {
  return events.flatMap((event) => {
    const parsed = event.name === name ? schema.safeParse(event.payload) : undefined;
    return parsed?.success ? [parsed.data] : [];
  });
}
