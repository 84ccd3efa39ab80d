/**
 * Tells the files that were provided for an agent, by the checkout, the copies and setup, from the files that it
 * wrote. Only the agent's own are kept when it is removed. The evidence is a file's change time, which every write
 * moves and no program can set back. In any doubt, a file is the agent's.
 */
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { isInside, lstatIfExists, makePrivateDir, parseJson, readIfExists } from '../../base/files.ts';
import { type RawPath, toRaw, under } from '../../base/raw-path.ts';
import type { Worktree } from '../worktree.ts';
import { lstatRaw } from './link-tree.ts';

/** When setup began and ended, in milliseconds by the clock that stamps files. */
export type Period = { from: number; to: number };

/** Whether the file at this path of the worktree is still as it was provided. */
export type IsProvided = (entry: RawPath, stat: fs.Stats) => boolean;

/** The clock that stamps files ticks at least every 10 ms, where it has fractions of a second at all. */
const MOST_TICK_MS = 12;

const markFile = ({ scratchDir }: Worktree) => path.join(scratchDir, 'furnished');

/**
 * Writes a mark whose time says that all now in the worktree was provided. `own` are paths that an undo is about to
 * give back to the agent, which stay the agent's even if setup then writes to them.
 */
export async function markProvided(worktree: Worktree, own: readonly RawPath[] = []): Promise<void> {
  makePrivateDir(worktree.scratchDir);
  const write = () => {
    fs.writeFileSync(markFile(worktree), JSON.stringify(own));
    return fs.statSync(markFile(worktree)).mtimeMs;
  };
  // The mark must be later than the last file, which may have been written in this same tick.
  const first = write();
  for (let waited = 0; waited < MOST_TICK_MS && write() === first; waited++) await sleep(1);
}

/** The time of the worktree's mark, or minus infinity if it has none. */
export const providedAt = (worktree: Worktree) =>
  lstatIfExists(markFile(worktree))?.mtimeMs ?? Number.NEGATIVE_INFINITY;

/** The paths that an undo gave back to the agent. */
export function givenBack(worktree: Worktree): RawPath[] {
  return parseJson(z.array(z.string()), readIfExists(markFile(worktree))) ?? [];
}

export function recogniseProvided(worktree: Worktree, setup: Period | undefined): IsProvided {
  const markedAt = providedAt(worktree);
  // git writes this file once, as it makes the worktree. A file that is older was moved in with its folder.
  const madeAt = lstatIfExists(path.join(worktree.adminDir, 'commondir'))?.mtimeMs ?? markedAt;
  const own = new Set(givenBack(worktree));
  const copies = worktree.copied.map(toRaw);

  const isOwn = (entry: RawPath): boolean => entry !== '.' && (own.has(entry) || isOwn(path.dirname(entry)));

  function isFromSetup(entry: RawPath, { ctimeMs, birthtimeMs }: fs.Stats): boolean {
    if (!setup || ctimeMs < setup.from || ctimeMs >= setup.to) return false;
    // Setup can run late, as at a resume, and write to a file that the agent had made.
    return !(birthtimeMs >= markedAt && birthtimeMs < setup.from) && !isOwn(entry);
  }

  /** Recognises a copy made after the mark, as at a resume, by having its original's size, time and mode. */
  function matchesOriginal(entry: RawPath, stat: fs.Stats): boolean {
    const original =
      copies.some((copy) => isInside(copy, entry)) && lstatRaw(under(worktree.checkout, entry));
    if (!original) return false;
    return original.size === stat.size && original.mtimeMs === stat.mtimeMs && original.mode === stat.mode;
  }

  const isBeforeMark = ({ ctimeMs }: fs.Stats) => ctimeMs >= madeAt && ctimeMs < markedAt;

  return (entry, stat) => isBeforeMark(stat) || isFromSetup(entry, stat) || matchesOriginal(entry, stat);
}
