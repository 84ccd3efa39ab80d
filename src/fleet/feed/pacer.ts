/**
 * Says when the feed reads next: after a pause, or sooner if one of muster's files shows that something has happened.
 * File events only hurry a reading, so nothing is missed if the system refuses a watch or drops an event.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Paths } from '../../state/paths.ts';
import type { Agent } from '../../state/record.ts';

/** The least time between a reading and one that a file event brings on, so that a burst of events costs little. */
const SETTLE_MS = 40;

/** The files of an agent's folder that tell of a new status. Those that a reading itself writes are left out. */
const NEWS = /^(events|expected\.json|agent\.(setup|started|exit|ended))$/;

export function createPacer(paths: Paths) {
  const watchers = new Map<string, fs.FSWatcher>();
  /** The longest that the current or the next pause may last. */
  let limitMs = Number.POSITIVE_INFINITY;
  let reschedule = () => {};

  function shorten(ms: number): void {
    if (ms >= limitMs) return;
    limitMs = ms;
    reschedule();
  }

  function open(folder: string, isNews: (name: string) => boolean): void {
    try {
      const watcher = fs.watch(folder, { persistent: false }, (_, name) => {
        if (name === null || isNews(name)) shorten(SETTLE_MS);
      });
      watchers.set(
        folder,
        watcher.on('error', () => close(folder)),
      );
    } catch {
      // The folder isn't there yet, or the system has no watch to spare. The next reading tries again.
    }
  }

  function close(folder: string): void {
    watchers.get(folder)?.close();
    watchers.delete(folder);
  }

  /** Watches `state.json` and these agents' folders, and no others. */
  function watch(agents: readonly Agent[]): void {
    const folders = new Set(agents.map(({ id }) => paths.agent(id)));
    for (const folder of watchers.keys()) if (folder !== paths.data && !folders.has(folder)) close(folder);
    // The folder is watched, because `state.json` is replaced by a rename.
    if (!watchers.has(paths.data)) open(paths.data, (name) => name === path.basename(paths.state));
    for (const folder of folders) if (!watchers.has(folder)) open(folder, (name) => NEWS.test(name));
  }

  /** The pause starts when a reading ends, so that readings never overlap or pile up. */
  async function pause(ms: number): Promise<void> {
    const begun = performance.now();
    await new Promise<void>((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      reschedule = () => {
        clearTimeout(timer);
        timer = setTimeout(resolve, Math.max(0, begun + Math.min(ms, limitMs) - performance.now()));
      };
      reschedule();
    });
    reschedule = () => {};
    limitMs = Number.POSITIVE_INFINITY;
  }

  return { watch, pause, hurry: () => shorten(0), close: () => [...watchers.keys()].forEach(close) };
}
