/**
 * Marks the repositories whose tasks the service must look after. A mark is a small file that holds the repository's
 * git folder, so that any command can cheaply tell whether the service is needed.
 */

import fs from 'node:fs';
import path from 'node:path';
import { listIfExists, lstatIfExists, makePrivateDir, readIfExists, writeAtomic } from '../base/files.ts';
import { type Paths, repositoryKey } from './paths.ts';

const folderOf = (paths: Paths) => path.join(paths.data, 'backlogs');

const markOf = (paths: Paths, gitDir: string) => path.join(folderOf(paths), repositoryKey(gitDir));

export function markBacklogOpen(paths: Paths, gitDir: string): void {
  const mark = markOf(paths, gitDir);
  // The file system's own clock is too coarse to tell two marks apart.
  const seconds = (performance.timeOrigin + performance.now()) / 1000;
  try {
    fs.utimesSync(mark, seconds, seconds);
  } catch {
    makePrivateDir(folderOf(paths));
    writeAtomic(mark, gitDir, { durable: true });
  }
}

export function markBacklogClosed(paths: Paths, gitDir: string): void {
  fs.rmSync(markOf(paths, gitDir), { force: true });
}

/** A text that changes whenever the backlog is marked open. It is undefined while the backlog is closed. */
export function backlogStamp(paths: Paths, gitDir: string): string | undefined {
  const stat = lstatIfExists(markOf(paths, gitDir));
  return stat && `${stat.ino} ${stat.mtimeMs}`;
}

/** The git folders of the repositories whose backlogs are open. */
export function listOpenBacklogs(paths: Paths): string[] {
  return listIfExists(folderOf(paths))
    .filter((name) => !name.startsWith('.'))
    .flatMap((name) => readIfExists(path.join(folderOf(paths), name)) ?? []);
}
