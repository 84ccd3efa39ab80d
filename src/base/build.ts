/** The build that this process runs, whatever has since become of the installed files. */
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { listIfExists, lstatIfExists, makePrivateDir, removeAll, uniqueId } from './files.ts';
import { type Build, type BuildStamp, openBuild } from './pack.ts';

declare const RUNNING_BUILD: Build | undefined;

let checkoutBuild: Build | undefined;

/** Code that runs from the sources, as in a test, gets the build in `dist/`. */
export function runningBuild(): Build {
  if (typeof RUNNING_BUILD !== 'undefined') return RUNNING_BUILD;
  checkoutBuild ??= openBuild(fileURLToPath(new URL('../../dist', import.meta.url)));
  return checkoutBuild;
}

/** Builds are ordered by version, and then by when they were built. Two with the same content are equal. */
export function isNewerBuild(build: BuildStamp, other: BuildStamp): boolean {
  if (build.id === other.id) return false;
  return (compareVersions(build.version, other.version) || build.builtAt - other.builtAt) > 0;
}

/** Only the three numbers count, so a release and its prereleases are ordered by when they were built. */
function compareVersions(one: string, other: string): number {
  const numbers = (version: string) => version.split('.', 3).map((part) => Number.parseInt(part, 10));
  const theirs = numbers(other);
  return (
    numbers(one)
      .map((number, n) => number - (theirs[n] ?? 0))
      .find(Boolean) ?? 0
  );
}

/** A process has long since loaded all that it needs from a folder that was last asked for this long ago. */
const UNUSED_MS = 3_600_000;

/**
 * Makes sure that `folder` holds `files`, for a program that needs them on disk. Call this before each use. It deletes
 * the folders beside that one which have gone unused, so other builds' copies don't pile up.
 */
export function unpack(folder: string, files: () => [string, Buffer][]): string {
  if (!fs.existsSync(folder)) writeFolder(folder, files());
  fs.utimesSync(folder, new Date(), new Date());
  for (const name of listIfExists(path.dirname(folder))) {
    const other = path.join(path.dirname(folder), name);
    if (Date.now() - (lstatIfExists(other)?.mtimeMs ?? Date.now()) > UNUSED_MS) removeAll(other);
  }
  return folder;
}

/** The folder appears whole or not at all. */
function writeFolder(folder: string, files: [string, Buffer][]): void {
  const staged = `${folder}.${uniqueId()}`;
  try {
    for (const [name, content] of files) {
      makePrivateDir(path.dirname(path.join(staged, name)));
      fs.writeFileSync(path.join(staged, name), content, { flush: true });
    }
    fs.renameSync(staged, folder);
  } catch (error) {
    removeAll(staged);
    // If the folder exists, another process wrote it first.
    if (!fs.existsSync(folder)) throw error;
  }
}
