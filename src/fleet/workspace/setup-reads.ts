/**
 * Finds out which tracked files a workspace's setup reads. If setup builds the code, its result is good for that code
 * alone, and a check of other code in the same workspace would test the old build. The evidence is each file's access
 * time, which is set far back before setup, and which the system moves on at the first read.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { ignoring } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { git, splitNul } from '../../git/git.ts';

/** Where the file system keeps no access times, only the words of the commands can tell whether they build. */
const MAY_BUILD = /\b(build|compile|generate|codegen|c?make|tsc|mvn|gradlew?|cargo|dotnet|go)\b|\.sh\b|\.\//;

function resetAccessTime(file: string): void {
  const stat = lstatIfExists(file);
  if (stat) ignoring(['EPERM'], () => fs.lutimesSync(file, 0, stat.mtime));
}

const wasRead = (file: string) => lstatIfExists(file)?.atimeMs !== 0;

function keepsAccessTimes(workspace: string): boolean {
  const file = path.join(workspace, '.git');
  resetAccessTime(file);
  fs.readFileSync(file);
  return wasRead(file);
}

/** Says whether setup depended on a path: it read the file, or for a new file, it listed the folder. */
export type SetupReads = (file: string) => boolean;

/** Call this just before setup, and the function that it gives just after. */
export async function watchSetupReads(workspace: Place, setup: readonly string[]): Promise<() => SetupReads> {
  if (setup.length === 0) return () => () => false;
  if (!keepsAccessTimes(workspace.cwd)) return () => () => MAY_BUILD.test(setup.join('\n'));

  const listing = await git(workspace, ['ls-tree', '-r', '-t', '-z', '--name-only', 'HEAD']);
  const tracked = new Set(splitNul(listing));
  for (const entry of tracked) resetAccessTime(path.join(workspace.cwd, entry));
  return () => {
    const read = new Set([...tracked].filter((entry) => wasRead(path.join(workspace.cwd, entry))));
    // Nearly every tool lists the top folder, so that says nothing.
    const dependsOn: SetupReads = (file) =>
      tracked.has(file) ? read.has(file) : file !== '.' && dependsOn(path.dirname(file));
    return dependsOn;
  };
}
