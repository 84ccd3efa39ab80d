/**
 * This folder tells when git's view of a worktree may have changed, so that git needn't be asked while it hasn't.
 * This file owns the system's file events, and knows when their silence proves that nothing happened.
 *
 * On Linux, all of a process's watches share one ordered queue, which a change joins before its system call returns.
 * Other systems promise no such order, so their events are only hints.
 */

import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../../base/error.ts';
import { makePrivateDir, readIfExists, uniqueId } from '../../base/files.ts';
import { system } from '../../base/system/index.ts';

/** `isRename` is true if the entry was made, removed or moved, and false if it was only written to. */
type OnEvent = (name: string, isRename: boolean) => void;

export type WatchLimits = {
  isOrdered: boolean;
  /** The most folders that this process watches. */
  watches: number;
  /** How many events the system's queue holds before it drops new ones. */
  queue: number;
};

export type FileEvents = ReturnType<typeof createFileEvents>;

const MARKER_TIMEOUT_MS = 250;

/** Half of the user's watches are left for their editor and other tools. */
export function systemLimits(): WatchLimits {
  const setting = (name: string) => Number(readIfExists(`/proc/sys/fs/inotify/${name}`));
  return {
    isOrdered: system.ordersFileEvents,
    watches: (setting('max_user_watches') || 8192) / 2,
    queue: setting('max_queued_events') || 16_384,
  };
}

/** Markers are written in `markerDir`, which must be muster's own. `onLoss` is called if events may have been lost. */
export function createFileEvents(markerDir: string, onLoss: () => void, limits = systemLimits()) {
  const retired: fs.FSWatcher[] = [];
  const awaited = new Map<string, () => void>();
  let stopMarkers: (() => void) | undefined;
  let allowance = limits.watches;
  let held = 0;
  let burst = 0;
  let losses = 0;

  function noteLoss(): void {
    losses++;
    onLoss();
  }

  /**
   * Node doesn't pass on the system's notice of an overflow. But it empties the queue in one turn of the event loop,
   * so a full queue shows as a burst. The threshold is low, because other watchers' events are not counted.
   */
  function countEvent(): void {
    if (burst++ > 0) return;
    setImmediate(() => {
      const isSuspect = burst >= limits.queue / 4;
      burst = 0;
      if (isSuspect) noteLoss();
    });
  }

  /** Closing a watch queues an event that nobody sees, so only a few are closed in each turn. */
  function closeRetired(): void {
    for (const watcher of retired.splice(0, Math.ceil(limits.queue / 16))) watcher.close();
    if (retired.length > 0) setImmediate(closeRetired);
  }

  function open(folder: string, onEvent: OnEvent): () => void {
    let isOpen = true;
    const watcher = fs.watch(folder, { persistent: false, recursive: !limits.isOrdered }, (type, name) => {
      countEvent();
      if (isOpen) onEvent(name ?? '', type === 'rename');
    });
    watcher.on('error', noteLoss);
    held++;
    return () => {
      if (!isOpen) return;
      isOpen = false;
      held--;
      if (retired.push(watcher) === 1) setImmediate(closeRetired);
    };
  }

  /**
   * Watches a folder's entries, or where events are only hints, all that is below it. Returns a function that stops
   * the watch, or undefined if there is no watch to spare. Throws if the folder can't be read.
   */
  function watch(folder: string, onEvent: OnEvent): (() => void) | undefined {
    if (held >= allowance) return undefined;
    try {
      return open(folder, onEvent);
    } catch (error) {
      if (errorCode(error) !== 'ENOSPC' && errorCode(error) !== 'EMFILE') throw error;
      // The user has run out of watches. Everything is watched afresh within half as many, which frees the rest.
      allowance = Math.floor(held / 2);
      noteLoss();
      return undefined;
    }
  }

  /** Makes and deletes a file, and says whether its event arrived. */
  function sendMarker(): Promise<boolean> {
    const name = uniqueId();
    return new Promise<boolean>((resolve) => {
      if (!stopMarkers) makePrivateDir(markerDir);
      stopMarkers ??= open(markerDir, (seen) => awaited.get(seen)?.());
      fs.closeSync(fs.openSync(path.join(markerDir, name), 'w', 0o600));
      fs.unlinkSync(path.join(markerDir, name));
      // Either answer waits for the end of the turn, by when the queue has been read and its length judged.
      const timer = setTimeout(() => setImmediate(resolve, false), MARKER_TIMEOUT_MS);
      awaited.set(name, () => {
        clearTimeout(timer);
        setImmediate(resolve, true);
      });
    }).finally(() => awaited.delete(name));
  }

  function close(): void {
    stopMarkers?.();
    stopMarkers = undefined;
  }

  /** Resolves when every change made before the call has been reported, either as an event or as a loss. */
  async function catchUp(): Promise<void> {
    if (!limits.isOrdered || held === 0) return;
    if (await sendMarker().catch(() => false)) return;
    close();
    noteLoss();
  }

  return { isOrdered: limits.isOrdered, watch, catchUp, close, losses: () => losses };
}
