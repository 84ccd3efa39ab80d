/** Telling whether a path leads into the user's checkout, under any of the checkout's names. */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { isInside } from '../../base/files.ts';

const UNRESOLVABLE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'ENAMETOOLONG'];
const LONGEST_PATH = 1024;

/** Turns an absolute path into one relative to the checkout's root. Returns undefined if the path leads elsewhere. */
export type Locate = (absolute: string) => string | undefined;

/** Links are followed only until the checkout is reached, since a worktree has its own copy of the links inside. */
export function locatorFor(checkout: string): Locate {
  const known = new Map<string, string | undefined>();
  const locate: Locate = (absolute) => {
    if (isInside(checkout, absolute)) return path.relative(checkout, absolute);
    if (!known.has(absolute)) known.set(absolute, follow(absolute));
    return known.get(absolute);
  };
  function follow(absolute: string): string | undefined {
    const parent = path.dirname(absolute);
    const ofParent = parent === absolute ? undefined : locate(parent);
    if (ofParent !== undefined) return path.join(ofParent, path.basename(absolute));
    const real = ignoring(UNRESOLVABLE, () => fs.realpathSync.native(absolute));
    return real !== undefined && isInside(checkout, real) ? path.relative(checkout, real) : undefined;
  }
  return locate;
}

/** The names that `text` has for the checkout: its own, and any that leads to it through a link. */
export function namesIn(text: string, checkout: string, locate: Locate): string[] {
  const names = new Set([checkout]);
  for (const [written] of text.matchAll(/(?:\/[^\s/'"`:;,()\0]+)+/g)) {
    if (written.length > LONGEST_PATH || isInside(checkout, written) || locate(written) === undefined)
      continue;
    for (let name = written; name !== '/'; name = path.dirname(name))
      if (locate(name) === '') names.add(name);
  }
  return [...names];
}
