/** Watches a folder and the folders below it, as they are made, moved and replaced. */
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { errorCode } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import type { FileEvents } from './file-events.ts';

/** Entries are named by their path from the root. */
type TreeOptions = {
  root: string;
  /** Whether an event is of no interest. */
  isNoise(entry: string, isRename: boolean): boolean;
  /** Whether to leave a folder unwatched. By default that is so if its events are noise. */
  skips?(folder: string): boolean;
  onChange(entry: string): void;
};

type Folder = { stop(): void; children: Map<string, Folder> };

/**
 * The file systems that report every change, by the magic numbers of statfs(2): ext2 to ext4, XFS, Btrfs, tmpfs, F2FS,
 * ZFS, bcachefs and overlayfs. On a network or shared folder, a change made from the other side has no event.
 */
const LOCAL_FILE_SYSTEMS = new Set([
  0xef53, 0x58465342, 0x9123683e, 0x01021994, 0xf2f52010, 0x2fc12fc1, 0xca451a4e, 0x794c7630,
]);

/** With more new entries than this, it is quicker to walk the tree than to look at each. */
const MOST_NEW_ENTRIES = 500;
const FOLDERS_PER_TURN = 200;
const RETRY_REFUSED_MS = 60_000;

/** Node puts this character in a name that isn't UTF-8, which can then not be opened. */
const isGarbled = (name: string) => name.includes('\uFFFD');

function mayBeFolder(file: string): boolean {
  try {
    return lstatIfExists(file)?.isDirectory() ?? false;
  } catch {
    return true;
  }
}

function release(folder: Folder | undefined): void {
  folder?.stop();
  folder?.children.forEach(release);
}

export function watchTree(events: FileEvents, options: TreeOptions) {
  const { root, isNoise, skips = (folder) => isNoise(folder, true), onChange } = options;
  const newEntries = new Set<string>();
  let top: Folder | undefined;
  let losses = events.losses();
  let isReshaped = true;
  let isRootReplaced = false;
  let isComplete = false;
  let isClosed = false;
  let refusedAt = Number.NEGATIVE_INFINITY;

  function open(place: string): Folder | undefined {
    const children = new Map<string, Folder>();
    const stop = events.watch(path.join(root, place), (name, isRename) => {
      const entry = place ? `${place}/${name}` : name;
      // An event about the watched folder itself bears its own name.
      const isAboutRoot = isRename && !place && name === path.basename(root);
      if (!isAboutRoot && isNoise(entry, isRename)) return;
      isRootReplaced ||= isAboutRoot;
      if (isRename && children.has(name)) {
        // A watch follows its folder, so whatever has this name now needs a new one.
        release(children.get(name));
        children.delete(name);
      }
      if (isRename && newEntries.size < MOST_NEW_ENTRIES && !isGarbled(name)) newEntries.add(entry);
      else if (isRename) isReshaped = true;
      onChange(entry);
    });
    if (!stop) refusedAt = Date.now();
    return stop && { stop, children };
  }

  function releaseAll(): void {
    release(top);
    top = undefined;
  }

  /** Whether some folder may lack a watch. */
  function needsWalk(): boolean {
    isReshaped ||= [...newEntries].some((entry) => mayBeFolder(path.join(root, entry)));
    newEntries.clear();
    if (!top) return Date.now() - refusedAt >= RETRY_REFUSED_MS;
    return isReshaped || isRootReplaced || losses !== events.losses();
  }

  /** Makes the watches of a folder's subfolders match what is on disk. Returns how many it added. */
  function watchChildren(place: string, { children }: Folder, queue: [string, Folder][]): number {
    const pathOf = (name: string) => (place ? `${place}/${name}` : name);
    const entries = fs.readdirSync(path.join(root, place), { withFileTypes: true });
    // What a repository inside this one shows depends on files that are not watched.
    if (place && entries.some(({ name }) => name === '.git')) {
      isComplete = false;
      return 0;
    }
    const names = new Set(
      entries.filter((each) => each.isDirectory() && !skips(pathOf(each.name))).map(({ name }) => name),
    );
    for (const [name, child] of children) {
      if (names.has(name)) continue;
      release(child);
      children.delete(name);
    }
    const before = children.size;
    for (const name of names) {
      if (isGarbled(name)) isComplete = false;
      const child = children.get(name) ?? unlessUnreadable(() => open(pathOf(name)));
      if (!child) continue;
      children.set(name, child);
      queue.push([pathOf(name), child]);
    }
    return children.size - before;
  }

  /** A folder that has gone meanwhile is reported by its parent. Any other failure leaves a gap. */
  function unlessUnreadable<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') isComplete = false;
      return undefined;
    }
  }

  /**
   * Watches every folder that matters. Each is watched before it is listed, so no new one falls between the two.
   * Returns whether a watch was added. Walks must not overlap.
   */
  async function walk(): Promise<boolean> {
    const begun = Date.now();
    if (isClosed || begun - refusedAt < RETRY_REFUSED_MS) return false;
    if (isRootReplaced || losses !== events.losses()) releaseAll();
    losses = events.losses();
    isReshaped = false;
    isRootReplaced = false;
    let added = top ? 0 : 1;
    top ??= unlessUnreadable(() => open(''));
    isComplete =
      events.isOrdered && LOCAL_FILE_SYSTEMS.has(unlessUnreadable(() => fs.statfsSync(root))?.type ?? 0);
    const queue: [string, Folder][] = top && events.isOrdered ? [['', top]] : [];
    for (const [n, [place, folder]] of queue.entries()) {
      if (n % FOLDERS_PER_TURN === FOLDERS_PER_TURN - 1) await nextTurn();
      if (isClosed || refusedAt >= begun) break;
      if (isAttached(place, folder))
        added += unlessUnreadable(() => watchChildren(place, folder, queue)) ?? 0;
    }
    // Some of a tree's watches prove nothing, so they are given back.
    if (refusedAt >= begun) releaseAll();
    return top !== undefined && added > 0;
  }

  /** An event may release a folder while a walk pauses, and watches added below it then would never be stopped. */
  function isAttached(place: string, folder: Folder): boolean {
    const names = place ? place.split('/') : [];
    return names.reduce<Folder | undefined>((parent, name) => parent?.children.get(name), top) === folder;
  }

  return {
    needsWalk,
    walk,
    isActive: () => top !== undefined,
    /** Whether the last walk left every folder that matters with a watch that misses nothing. */
    isComplete: () => top !== undefined && isComplete,
    close(): void {
      isClosed = true;
      releaseAll();
    },
  };
}
