/** Watches those of muster's own files that tell of a new agent or a new status. */
import fs from 'node:fs';
import path from 'node:path';
import type { Paths } from '../../state/paths.ts';
import type { Agent } from '../../state/record.ts';

/** The files of an agent's folder that its status depends on. Those that a reading itself writes are left out. */
const STATUS_FILES = /^(events|expected\.json|agent\.(setup|started|exit|ended|tail))$/;

export function watchNews(paths: Paths, onNews: () => void) {
  const watchers = new Map<string, fs.FSWatcher>();

  function drop(folder: string): void {
    watchers.get(folder)?.close();
    watchers.delete(folder);
  }

  function open(folder: string, isNews: (name: string) => boolean): boolean {
    if (watchers.has(folder)) return true;
    function lose(): void {
      drop(folder);
      onNews();
    }
    try {
      const watcher = fs.watch(folder, { persistent: false }, (_, name) => {
        // An event with the folder's own name says that it was moved or deleted.
        if (name === path.basename(folder)) lose();
        else if (name === null || isNews(name)) onNews();
      });
      watchers.set(folder, watcher.on('error', lose));
      return true;
    } catch {
      // The folder isn't there yet, or the system has no watch to spare. The next call tries again.
      return false;
    }
  }

  return {
    /** Says whether `state.json` is watched. Its folder is, because the file is replaced by a rename. */
    watchState: () => open(paths.data, (name) => name === path.basename(paths.state)),
    /** Watches these agents' folders and no others, and says whether all of them are watched. */
    watchAgents(agents: readonly Agent[]): boolean {
      const folders = new Set(agents.map(({ id }) => paths.agent(id)));
      for (const folder of watchers.keys()) if (folder !== paths.data && !folders.has(folder)) drop(folder);
      return [...folders].map((folder) => open(folder, (name) => STATUS_FILES.test(name))).every(Boolean);
    },
    close(): void {
      for (const folder of watchers.keys()) drop(folder);
    },
  };
}
