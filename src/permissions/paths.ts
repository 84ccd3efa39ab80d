import fs from 'node:fs';
import path from 'node:path';
import picomatch from 'picomatch';
import { isInside } from '../base/files.ts';
import { foldName } from './match.ts';

/** The folders against which a request's paths are judged. Both are real paths. */
export type Scope = {
  worktree: string;
  home: string;
  /** Collects, for each real path that the request reaches through links, the paths by which it does so. */
  aliases?: Map<string, string[]>;
};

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
export function follow(from: string, target: string, aliases?: Scope['aliases']): string | undefined {
  let current = path.isAbsolute(target) ? '/' : from;
  const steps = target.split('/').reverse();
  const passed: string[] = [];
  for (let step = steps.pop(); step !== undefined; step = steps.pop()) {
    const next = path.join(current, step);
    const link = linkTarget(next);
    if (link === undefined) current = next;
    else if (passed.length === MAX_LINKS) return undefined;
    else {
      passed.push(path.join(next, steps.toReversed().join('/')));
      if (path.isAbsolute(link)) current = '/';
      steps.push(...link.split('/').reverse());
    }
  }
  if (passed.length > 0) aliases?.set(current, [...new Set([...(aliases.get(current) ?? []), ...passed])]);
  return current;
}

export const expandHome = ({ home }: Scope, word: string) => word.replace(/^~(?=\/|$)/, () => home);

/** Like `follow`, for a word of a shell command, so `~` is expanded. Undefined if the result can't be known. */
export function followWord(scope: Scope, cwd: string | undefined, word: string): string | undefined {
  // `~name` is someone's home, and `~-` is the shell's last folder.
  if (/^~[a-z_+-]/i.test(word)) return undefined;
  const target = expandHome(scope, word.length > MAX_PATH ? path.normalize(word).slice(0, MAX_PATH) : word);
  if (path.isAbsolute(target)) return follow('/', target, scope.aliases);
  return cwd === undefined ? undefined : follow(cwd, target, scope.aliases);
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
  if (file === undefined || !isInside(worktree, file)) return false;
  return !isInside('.git', foldName(path.relative(worktree, file)));
}

/** A rule's pattern, as a folder and a glob from there. The glob is empty if the pattern names just that path. */
type Anchored = { root: string; glob: string };

/** As in .gitignore, a pattern with no slash matches at any depth. */
function anchor({ worktree, home }: Scope, pattern: string): Anchored {
  const trimmed = pattern.replace(/(?<=.)\/$/, '');
  if (trimmed.startsWith('~/')) return { root: home, glob: trimmed.slice(2) };
  if (trimmed.startsWith('/')) return { root: '/', glob: trimmed.slice(1) };
  return { root: worktree, glob: trimmed.includes('/') ? trimmed.replace(/^\.\//, '') : `**/${trimmed}` };
}

/** Resolves the links in the part of a pattern that comes before its first wildcard. */
function throughLinks({ root, glob }: Anchored): Anchored & { named: string } {
  const steps = glob.split('/');
  const wild = steps.findIndex((step) => /[*?[{(!\\]/.test(step));
  const named = path.join(root, ...steps.splice(0, wild < 0 ? steps.length : wild));
  return { named, root: follow('/', named) ?? named, glob: steps.join('/') };
}

/** A folder covers what is in it. */
function covers({ root, glob }: Anchored, file: string): boolean {
  if (!isInside(root, file)) return false;
  if (glob === '' || glob === '**') return true;
  return picomatch([glob, `${glob}/**`], { dot: true })(path.relative(root, file));
}

/**
 * The match for `allow` rules. A link in the rule's path is followed, as /tmp is on macOS, unless it is in the
 * worktree, where an agent could point it anywhere.
 */
export function surelyMatchesPath(scope: Scope, pattern: string, file: string): boolean {
  const written = anchor(scope, pattern);
  const resolved = throughLinks(written);
  return covers(written, file) || (!isInside(scope.worktree, resolved.named) && covers(resolved, file));
}

/** The match for `ask` and `deny` rules. It sees through links in either path, case and Unicode form. */
export function mayMatchPath(scope: Scope, pattern: string, file: string): boolean {
  const written = anchor(scope, pattern);
  // A bare name may be that of a link at the top of the worktree, as `.env` often is.
  const rules = [written, throughLinks({ ...written, glob: written.glob.replace(/^\*\*\/(?=[^/]+$)/, '') })];
  return [file, ...(scope.aliases?.get(file) ?? [])].some((name) =>
    rules.some(
      ({ root, glob }) =>
        covers({ root, glob }, name) ||
        covers({ root: foldName(root), glob: foldName(glob) }, foldName(name)),
    ),
  );
}
