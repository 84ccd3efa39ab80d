/**
 * This folder is how a command finds, starts and asks the background service, which is in src/service/. It loads no
 * package, because `ls` goes through it before anything else. This file says whether a service is there.
 *
 * The process that holds the service's lock is the service. It also writes a card, which says how to reach it.
 */

import fs from 'node:fs';
import { ignoring } from '../../base/error.ts';
import { lstatIfExists, readIfExists, writeAtomic } from '../../base/files.ts';
import { type HolderState, inspectHolder } from '../../base/lock.ts';
import type { BuildStamp } from '../../base/pack.ts';
import { poll } from '../../base/poll.ts';
import { isAlive } from '../../base/processes.ts';
import { serviceLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';

const VERSION = 1;
/** A service that is not ready this long after it was started is taken to have failed, unless its process lives. */
const START_MS = 5000;
/** How long a live process gets to become ready, on a machine that the agents keep busy. */
const SLOW_START_MS = 30_000;

/** Every release reads these fields, to decide whether to replace the service, so they must keep their names. */
export type Card = {
  pid: number;
  socket: string;
  build: BuildStamp;
  viewpoint: string;
  /** Its TMUX_TMPDIR. */
  tmuxDir?: string | undefined;
  startedAt: string;
};

export type Presence = HolderState & {
  /** It is missing while the service is starting, or if it has no socket. */
  card: Card | undefined;
};

export function writeCard(paths: Paths, card: Card): void {
  writeAtomic(paths.serviceCard, JSON.stringify({ version: VERSION, ...card }));
}

function readCard(paths: Paths): Card | undefined {
  try {
    const card = JSON.parse(readIfExists(paths.serviceCard) ?? '');
    const texts = [card.socket, card.viewpoint, card.startedAt, card.build.id, card.build.version];
    return texts.every((text) => typeof text === 'string') ? card : undefined;
  } catch {
    return undefined;
  }
}

function readHolder(paths: Paths): HolderState | undefined {
  try {
    return inspectHolder(serviceLock(paths));
  } catch {
    // No service can have a lock that is unreadable, and no command may fail for want of one.
    return undefined;
  }
}

/** Returns undefined if no service is running. */
export function findService(paths: Paths): Presence | undefined {
  const holder = readHolder(paths);
  if (!holder) return undefined;
  const card = readCard(paths);
  return { ...holder, card: card?.pid === holder.pid ? card : undefined };
}

/** Reads the mark that a start leaves until the service is ready. The mark holds the pid of the new process. */
function lastStart(paths: Paths): 'over' | 'under way' | 'failed' {
  const mark = lstatIfExists(paths.serviceStarting);
  if (!mark) return 'over';
  const ageMs = Math.abs(Date.now() - mark.mtimeMs);
  if (ageMs < START_MS) return 'under way';
  const pid = Number(readIfExists(paths.serviceStarting));
  return ageMs < SLOW_START_MS && pid > 0 && isAlive(pid) ? 'under way' : 'failed';
}

export const isStarting = (paths: Paths) => lastStart(paths) === 'under way';

export const hasFailedToStart = (paths: Paths) => lastStart(paths) === 'failed';

/** Ages the mark of a start, if there is one, so that nobody goes on waiting for that service. */
export const noteFailedStart = (paths: Paths) =>
  ignoring(['ENOENT'], () => fs.utimesSync(paths.serviceStarting, 0, 0));

/** Like `findService`, but it first waits for one that a command has just started. */
export async function awaitService(paths: Paths): Promise<Presence | undefined> {
  await poll(() => !isStarting(paths), { timeoutMs: SLOW_START_MS, everyMs: 25 });
  return findService(paths);
}
