/** Keeps the file tools inside the work folder and out of `.git`, wherever symbolic links lead. */

import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { isInside, lstatIfExists } from '../../base/files.ts';
import { foldName } from '../../permissions/match.ts';
import { follow } from '../../permissions/paths.ts';

/** `real` is the absolute path with every link resolved. `name` is that path relative to the work folder. */
export type WorkPath = { real: string; name: string };

export const isGitName = (name: string) => foldName(name) === '.git';

function refusal(cwd: string, target: string, real: string): string | undefined {
  if (!isInside(cwd, real)) return `leads outside the work folder, ${cwd}`;
  const steps = [real, path.resolve(cwd, target)].flatMap((file) =>
    isInside(cwd, file) ? path.relative(cwd, file).split('/') : [],
  );
  return steps.some(isGitName) ? 'leads into .git, which only git may touch' : undefined;
}

export function isWorkPath(cwd: string, target: string): boolean {
  const real = follow(cwd, target);
  return real !== undefined && refusal(cwd, target, real) === undefined;
}

export function workPath(cwd: string, target: string): WorkPath {
  if (target.includes('\0')) throw new MusterError('usage', "A path can't hold a NUL character.");
  const real = follow(cwd, target);
  if (real === undefined) throw new MusterError('usage', `${target} is a loop of links.`);
  const reason = refusal(cwd, target, real);
  if (reason) throw new MusterError('usage', `${target} ${reason}.`);
  return { real, name: path.relative(cwd, real) || '.' };
}

export function noSuchPath({ name }: WorkPath): MusterError {
  return new MusterError('usage', `${name} does not exist.`, { hint: 'look for it with find_files' });
}

export function workFolder(cwd: string, target: string): WorkPath {
  const folder = workPath(cwd, target);
  const stats = lstatIfExists(folder.real);
  if (!stats) throw noSuchPath(folder);
  if (!stats.isDirectory()) throw new MusterError('usage', `${folder.name} is not a folder.`);
  return folder;
}
