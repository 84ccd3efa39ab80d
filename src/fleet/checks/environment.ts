/**
 * The user's shell can lead a check back to their checkout: through an activated virtualenv with an editable
 * install, or a search path that direnv or `npm run` set. The check would then pass on the user's code.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../../base/env.ts';
import { ignoring } from '../../base/error.ts';
import { isInside, readTail } from '../../base/files.ts';
import { MAX_TEXT_BYTES } from '../../base/limits.ts';
import { locatorFor } from '../../worktree/repoint/paths.ts';
import type { Worktree } from '../../worktree/worktree.ts';

const SEARCH_PATHS = [
  'PATH',
  'PYTHONPATH',
  'NODE_PATH',
  'RUBYLIB',
  'PERL5LIB',
  'CLASSPATH',
  'LD_LIBRARY_PATH',
];
const SINGLE_PATHS = ['VIRTUAL_ENV', 'CONDA_PREFIX', 'UV_PROJECT_ENVIRONMENT', 'BUNDLE_GEMFILE'];
const UNREADABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'EISDIR', 'ENAMETOOLONG'];

const filesIn = (folder: string, pattern: RegExp) =>
  (ignoring(UNREADABLE, () => fs.readdirSync(folder)) ?? [])
    .filter((name) => pattern.test(name))
    .map((name) => path.join(folder, name));

/** A .pth file lists folders to import from. A finder of setuptools maps each package to its own folder or file. */
function importRootsIn(file: string): string[] {
  const text = ignoring(UNREADABLE, () => readTail(file, MAX_TEXT_BYTES).text) ?? '';
  if (file.endsWith('.pth')) return text.split(/\r?\n/).filter((line) => path.isAbsolute(line));
  const [mapping = ''] = /^MAPPING\b.*/m.exec(text) ?? [];
  return [...mapping.matchAll(/'(\/[^']*)'/g)].map(([, location = '']) => path.dirname(location));
}

/** The folders that the Python in `bin` imports from because of an editable install. */
function editableRoots(bin: string): string[] {
  const prefix = path.dirname(bin);
  return filesIn(path.join(prefix, 'lib'), /^(python|pypy)\d/)
    .flatMap((lib) => filesIn(lib, /^(site|dist)-packages$/))
    .flatMap((packages) => filesIn(packages, /\.pth$|^__editable__.*\.py$/))
    .flatMap(importRootsIn)
    .filter((root) => !isInside(path.join(prefix, 'lib'), root));
}

/** The trial's environment, with each path into the checkout leading to the same place in the trial. */
export function repointEnvironment({ cwd, checkout, env }: Worktree): Env {
  const locate = locatorFor(checkout);
  function twinOf(entry: string): string | undefined {
    const inside = path.isAbsolute(entry) && !isInside(cwd, entry) ? locate(path.resolve(entry)) : undefined;
    return inside === undefined ? undefined : path.join(cwd, inside);
  }
  // What the trial lacks, such as tools that were not copied, is still found in the checkout unless setup makes it.
  function move(entry: string): string[] {
    const twin = twinOf(entry);
    if (twin === undefined) return [entry];
    return fs.existsSync(twin) ? [twin] : [twin, entry];
  }

  const moved: Record<string, string> = {};
  for (const name of SEARCH_PATHS) {
    const entries = env[name]?.split(path.delimiter);
    if (entries) moved[name] = entries.flatMap(move).join(path.delimiter);
  }
  for (const name of SINGLE_PATHS) {
    const twin = twinOf(env[name] ?? '');
    if (twin !== undefined && fs.existsSync(twin)) moved[name] = twin;
  }
  // Python looks in PYTHONPATH before any editable install.
  const bins = (moved.PATH ?? '').split(path.delimiter).filter((bin) => path.isAbsolute(bin));
  const roots = new Set(bins.flatMap(editableRoots).flatMap((root) => twinOf(root) ?? []));
  if (roots.size > 0) moved.PYTHONPATH = [moved.PYTHONPATH || [], ...roots].flat().join(path.delimiter);
  return { ...env, ...moved };
}
