/**
 * Locks between muster processes. `state/locks.ts` has their names, and the order in which to take them.
 *
 * A lock is the folder `<file>.lock`, which contains one folder named for its holder. proper-lockfile provides the
 * heartbeat and the clean-up at exit. Its own takeover of a stale lock can admit two holders, so this file does the
 * takeover: only the holder that was judged stale can be moved out, and only once.
 *
 * A holder keeps its lock for as long as its process is alive, even if suspended. The heartbeat decides only for a
 * holder whose process can't be seen, because it is in another container or on another machine.
 */

import fs from 'node:fs';
import path from 'node:path';
import { errorCode, ignoring, MusterError } from './error.ts';
import { listIfExists, lstatIfExists, makePrivateDir, removeAll, uniqueId } from './files.ts';
import { findProcess, hasDied, isNearby, isThisProcess, newHolderName, parseHolder } from './lock-holder.ts';
import { poll } from './poll.ts';
import { endProcesses } from './processes.ts';

export type Lock = {
  /**
   * A folder that exists only while this process holds the lock. A file that is written here first can't be renamed
   * into place once the lock has been lost.
   */
  fence: string;
  isHeld(): boolean;
  release(): Promise<void>;
};

export type LockOptions = {
  /**
   * Take the lock even from a holder that is alive, once it has missed its heartbeat for this long. That is
   * safe only where every holder writes through the fence.
   */
  staleMs?: number;
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
  onWait?: (() => void) | undefined;
  /** Called once if the holder is suspended, because the wait then lasts until the user acts. */
  warn?: ((message: string) => void) | undefined;
};

export const STALE_MS = 30_000;
const HEARTBEAT_MS = 1000;
const NOTICE_MS = 500;
const TIMEOUT_MS = 120_000;
/** When a lock folder that names no holder becomes stale. This is proper-lockfile's own default. */
const ANONYMOUS_STALE_MS = 10_000;
const TAKEN = ['ENOTEMPTY', 'EEXIST'];

function isLive(name: string | undefined, age: number, staleMs: number | undefined): boolean {
  if (!name) return age < ANONYMOUS_STALE_MS;
  const holder = parseHolder(name);
  if (holder && hasDied(holder)) return false;
  if (age < (staleMs ?? STALE_MS)) return true;
  return staleMs === undefined && holder !== undefined && findProcess(holder) !== undefined;
}

function inspect(
  lockDir: string,
  staleMs: number | undefined,
): { holder: string | undefined; live: boolean; age: number } {
  // The holder is read before the age, so that a lock which changes hands between the two reads seems fresh.
  const [holder] = listIfExists(lockDir);
  const age = Date.now() - (lstatIfExists(lockDir)?.mtimeMs ?? 0);
  return { holder, live: isLive(holder, age, staleMs), age };
}

function evictHolder(lockDir: string, holder: string | undefined): void {
  if (holder) {
    const aside = `${lockDir}-${uniqueId()}`;
    ignoring(['ENOENT'], () => fs.renameSync(path.join(lockDir, holder), aside));
    removeAll(aside);
  }
  // If a new holder has moved in, the folder is not empty and stays.
  ignoring(['ENOENT', ...TAKEN], () => fs.rmdirSync(lockDir));
}

/** Takes the lock by renaming a folder with the holder inside it. The rename fails if the lock has a holder. */
function moveIn(lockDir: string, holder: string): void {
  const staged = `${lockDir}-${uniqueId()}`;
  try {
    makePrivateDir(path.join(staged, holder));
    fs.renameSync(staged, lockDir);
  } finally {
    removeAll(staged);
  }
}

function withCallback(action: (dir: string) => void) {
  return (dir: string, done: (error?: unknown) => void) => {
    try {
      action(dir);
    } catch (error) {
      return done(error);
    }
    done();
  };
}

/**
 * proper-lockfile gives a lock up when the folder's mtime is not the one that it last set. A former holder that wakes
 * in the middle of a heartbeat can cause that. With these file functions, it gives up only if the fence is gone.
 */
function heartbeatOf(fence: string) {
  let mtime = new Date();
  return {
    stat: (_: string, done: (error: unknown, stat: { mtime: Date }) => void) =>
      fs.stat(fence, (error) => done(error, { mtime })),
    utimes(dir: string, accessed: Date, modified: Date, done: fs.NoParamCallback) {
      fs.utimes(dir, accessed, modified, (error) => {
        if (!error) mtime = modified;
        done(error);
      });
    },
  };
}

const holderOf = (file: string) => parseHolder(listIfExists(`${file}.lock`)[0]);

export function isLocked(file: string): boolean {
  return inspect(`${file}.lock`, undefined).live;
}

export type HolderState = {
  pid: number;
  /** The process that took the lock has been found, by its pid and its start time, so it is safe to signal. */
  isOurs: boolean;
  isStopped: boolean;
  /** The time since its last heartbeat. */
  silentMs: number;
};

/** Describes the holder of a lock, or returns undefined if the lock is free to take. */
export function inspectHolder(file: string): HolderState | undefined {
  const { holder: name, live, age } = inspect(`${file}.lock`, undefined);
  const holder = live ? parseHolder(name) : undefined;
  const found = holder && findProcess(holder);
  return holder && { pid: holder.pid, isOurs: !!found, isStopped: found?.isStopped ?? false, silentMs: age };
}

/** Ends the process `pid` if it is the one that took this lock, and says whether that process is now gone. */
export async function endHolder(file: string, pid: number): Promise<boolean> {
  const holder = holderOf(file);
  if (holder?.pid !== pid) return true;
  // A suspended process can't act on SIGTERM until it runs again.
  if (findProcess(holder)?.isStopped) ignoring(['ESRCH'], () => process.kill(pid, 'SIGCONT'));
  const left = await endProcesses((table) =>
    table.filter((entry) => entry.pid === pid && findProcess(holder)),
  );
  return left.length === 0;
}

/** Throws unless this process still holds the lock. Call it before acting on what was found out under the lock. */
export function confirmLock(file: string): void {
  const holder = holderOf(file);
  if (holder && isThisProcess(holder)) return;
  throw new MusterError(
    'failed',
    'This command lost its lock, as happens when it is suspended and a command in another container or on another machine takes it for dead. It went no further.',
    { hint: 'run it again' },
  );
}

function describeSuspension(file: string): string | undefined {
  const holder = holderOf(file);
  if (!holder || !findProcess(holder)?.isStopped) return undefined;
  return `Waiting for a muster command that is suspended (pid ${holder.pid}). Bring it back with fg or kill -CONT ${holder.pid}, or end it.`;
}

function stillHeld(file: string): MusterError {
  const holder = holderOf(file);
  const who = holder ? ` (pid ${holder.pid}${isNearby(holder) ? '' : ` on ${holder.hostName}`})` : '';
  const hint =
    holder && findProcess(holder)?.isStopped
      ? `it is suspended: bring it back with fg or kill -CONT ${holder.pid}, or end it, then try again`
      : 'let it finish or end it, then try again';
  return new MusterError('timeout', `Another muster command${who} still holds ${file}.lock.`, { hint });
}

/**
 * Node ignores SIGXFSZ, so that a write beyond `ulimit -f` fails with an error that can be reported. proper-lockfile
 * undoes that: it listens for the signal and dies of it, unless the process has another listener.
 */
process.on('SIGXFSZ', () => {});

export async function tryLock(file: string, staleMs?: number): Promise<Lock | undefined> {
  const { default: lockfile } = await import('proper-lockfile');
  const lockDir = `${file}.lock`;
  const current = inspect(lockDir, staleMs);
  if (current.live) return undefined;
  evictHolder(lockDir, current.holder);

  const holder = newHolderName();
  const fence = path.join(lockDir, holder);
  const leave = () => evictHolder(lockDir, holder);
  try {
    const release = await lockfile.lock(fence, {
      lockfilePath: lockDir,
      realpath: false,
      stale: Number.MAX_SAFE_INTEGER,
      update: HEARTBEAT_MS,
      onCompromised: leave,
      fs: {
        mkdir: withCallback((dir) => moveIn(dir, holder)),
        rmdir: withCallback(leave),
        rmdirSync: leave,
        ...heartbeatOf(fence),
      },
    });
    const isHeld = () => fs.existsSync(fence);
    // proper-lockfile refuses to release a lock that was lost, which is no error here.
    return { fence, isHeld, release: () => release().catch(leave) };
  } catch (error) {
    if (['ELOCKED', ...TAKEN].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export async function acquireLock(file: string, options: LockOptions = {}): Promise<Lock> {
  const { staleMs, timeoutMs = TIMEOUT_MS, signal, onWait, warn } = options;
  let notice: NodeJS.Timeout | undefined;
  async function attempt(): Promise<Lock | undefined> {
    const lock = await tryLock(file, staleMs);
    // The notice is timed from the first refusal, because a slow attempt is no sign of another holder.
    if (!lock && onWait) notice ??= setTimeout(onWait, NOTICE_MS);
    return lock;
  }
  const watch =
    warn &&
    setInterval(() => {
      const suspension = describeSuspension(file);
      if (!suspension) return;
      clearInterval(watch);
      warn(suspension);
    }, NOTICE_MS);
  try {
    const lock = await poll(attempt, { timeoutMs, everyMs: 40, signal });
    if (!lock) throw stillHeld(file);
    return lock;
  } finally {
    clearTimeout(notice);
    clearInterval(watch);
  }
}

export async function withLock<T>(
  file: string,
  action: (lock: Lock) => T | Promise<T>,
  options?: LockOptions,
): Promise<T> {
  const lock = await acquireLock(file, options);
  try {
    return await action(lock);
  } finally {
    await lock.release();
  }
}

/** Runs an action that takes several locks as it goes. Each lock that it passes to `hold` is released when it ends. */
export async function holdingLocks<T>(action: (hold: (lock: Lock) => void) => Promise<T>): Promise<T> {
  const locks: Lock[] = [];
  try {
    return await action((lock) => locks.push(lock));
  } finally {
    await Promise.all(locks.map((lock) => lock.release()));
  }
}
