/** Lists the paths that a command reaches without spelling them out. */
import fs from 'node:fs';
import path from 'node:path';
import { matchesWildcard } from './match.ts';
import { MAX_VALUES, type Values } from './shell-state.ts';

const MAX_ENTRIES_SEARCHED = 100_000;

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

const namesIn = (folder: string) => entriesOf(folder).map(({ name }) => name);

function matchesIn(folder: string, step: string): string[] {
  const wildcard = step.replace(/\[(?:\[:\w+:\]|[^[\]])*\]|\?/g, '*');
  const fitsLength = (name: string) => step.includes('*') || [...name].length === [...wildcard].length;
  // Shells before bash 5.2 let `.*` match `..`.
  const candidates = step.startsWith('.')
    ? ['..', ...namesIn(folder)]
    : namesIn(folder).filter((name) => !name.startsWith('.'));
  return candidates.filter((name) => fitsLength(name) && matchesWildcard(wildcard, name));
}

/**
 * The paths that a glob matches now, so that a link among them is seen. `?` and `[a-z]` are taken for any character,
 * which can only match more. Undefined if there are too many.
 */
export function expandGlob(folder: string, glob: string): Values {
  let found = [path.isAbsolute(glob) ? '/' : ''];
  for (const step of glob.split('/').filter(Boolean)) {
    found = found.flatMap((parent) => {
      const names = /[*?[]/.test(step)
        ? matchesIn(path.isAbsolute(parent) ? parent : `${folder}/${parent}`, step)
        : [step];
      return names.map((name) => `${parent}${name}/`);
    });
    if (found.length > MAX_VALUES) return undefined;
  }
  return found.map((match) => match.slice(0, -1));
}

/** Lists the symbolic links at any depth of a folder. Undefined if the folder has too many entries to search. */
export function linksUnder(root: string): Values {
  const folders = [root];
  const links: string[] = [];
  let searched = 0;
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (++searched > MAX_ENTRIES_SEARCHED) return undefined;
      if (entry.isDirectory()) folders.push(path.join(folder, entry.name));
      else if (entry.isSymbolicLink()) links.push(path.join(folder, entry.name));
    }
  }
  return links;
}
