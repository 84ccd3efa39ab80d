import fs from 'node:fs';
import path from 'node:path';
import picomatch from 'picomatch';
import { isInside } from '../base/files.ts';

/** The folders against which a request's paths are judged. Both are real paths. */
export type Scope = { worktree: string; home: string };

const MAX_LINKS = 40;
const MAX_PATH = 4096;

function linkTarget(file: string): string | undefined {
  try {
    return fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
      ? fs.readlinkSync(file)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Resolves a path as the kernel would, through links, even to a file that doesn't exist yet. Undefined for a loop. */
export function follow(from: string, target: string): string | undefined {
  let current = path.isAbsolute(target) ? '/' : from;
  const steps = target.split('/').reverse();
  let links = 0;
  for (let step = steps.pop(); step !== undefined; step = steps.pop()) {
    const next = path.join(current, step);
    const link = linkTarget(next);
    if (link === undefined) current = next;
    else if (++links > MAX_LINKS) return undefined;
    else {
      if (path.isAbsolute(link)) current = '/';
      steps.push(...link.split('/').reverse());
    }
  }
  return current;
}

export const expandHome = ({ home }: Scope, word: string) => word.replace(/^~(?=\/|$)/, () => home);

/** Like `follow`, for a word of a shell command, so `~` is expanded. Undefined if the result can't be known. */
export function followWord(scope: Scope, cwd: string | undefined, word: string): string | undefined {
  // `~name` is someone's home, and `~-` is the shell's last folder.
  if (/^~[a-z_+-]/i.test(word)) return undefined;
  const target = expandHome(scope, word.length > MAX_PATH ? path.normalize(word).slice(0, MAX_PATH) : word);
  if (path.isAbsolute(target)) return follow('/', target);
  return cwd === undefined ? undefined : follow(cwd, target);
}

/** Returns undefined if nothing is there, or if the path is invalid or can't be examined. */
export function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isFolder = (file: string) => statOf(file)?.isDirectory() ?? false;

/** The worktree's `.git` counts as outside, because it is the link to the shared repository. */
export function isInWorktree({ worktree }: Scope, file: string | undefined): boolean {
  return file !== undefined && isInside(worktree, file) && !isInside(path.join(worktree, '.git'), file);
}

/** As in .gitignore, a pattern with no slash matches at any depth, and a folder covers what is in it. */
export function matchesPath({ worktree, home }: Scope, pattern: string, file: string): boolean {
  const matchesUnder = (root: string, glob: string) =>
    isInside(root, file) && picomatch([glob || '**', `${glob}/**`], { dot: true })(path.relative(root, file));
  const trimmed = pattern.replace(/(?<=.)\/$/, '');
  if (trimmed.startsWith('~/')) return matchesUnder(home, trimmed.slice(2));
  if (trimmed.startsWith('/')) return matchesUnder('/', trimmed.slice(1));
  return matchesUnder(worktree, trimmed.includes('/') ? trimmed.replace(/^\.\//, '') : `**/${trimmed}`);
}
