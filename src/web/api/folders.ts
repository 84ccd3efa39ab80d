/** Completes the path of a folder, and shows nothing outside the roots. */
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { listIfExists } from '../../base/files.ts';
import type { WebContext } from './define.ts';
import { insideRoots } from './scope.ts';

/** `completion` is the start that all matches share, including those that `matches` has no room for. */
type Folders = { matches: string[]; completion: string; hasMore: boolean };

const MAX_MATCHES = 100;

const withSlash = (folder: string) => path.join(folder, '/');

/** Makes a typed path absolute. It is not normalised, because after a symbolic link only the file system knows `..`. */
export function expandFolder({ env, roots: [first = '/'] }: WebContext, typed: string): string {
  if (env.HOME && /^~(\/|$)/.test(typed)) return env.HOME + typed.slice(1);
  return path.isAbsolute(typed) ? typed : withSlash(first) + typed;
}

function commonStart([first = '', ...rest]: string[]): string {
  let start = [...first];
  while (!rest.every((each) => each.startsWith(start.join('')))) start = start.slice(0, -1);
  return start.join('');
}

export function completeFolder(ctx: WebContext, typed: string): Folders {
  const { roots } = ctx;
  const wanted = typed === '' ? '' : expandFolder(ctx, typed);
  const cut = wanted.lastIndexOf('/') + 1;
  const parent = insideRoots(roots, wanted.slice(0, cut));
  const start = wanted.slice(cut);
  const inside = (parent ? (ignoring(['EACCES'], () => listIfExists(parent)) ?? []) : [])
    .filter((name) => name.startsWith(start) && (start !== '' || !name.startsWith('.')))
    .map((name) => path.join(parent ?? '', name, '/'))
    .filter((folder) => insideRoots(roots, folder));
  const ahead = roots.map(withSlash).filter((root) => root.startsWith(wanted) && root !== wanted);
  const all = [...new Set([...ahead, ...inside])].sort();
  return {
    matches: all.slice(0, MAX_MATCHES),
    completion: all.length > 0 ? commonStart(all) : typed,
    hasMore: all.length > MAX_MATCHES,
  };
}
