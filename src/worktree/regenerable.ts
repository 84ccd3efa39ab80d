/**
 * The folders that a package manager or a tool fills, and can fill again: dependencies and caches. Untracked
 * files in them are not an agent's work, and are not kept when it is removed.
 *
 * Only names that mean nothing else are listed. `build`, `dist`, `target`, `vendor` and `env` are also what
 * people call folders of their own, so those count only if the tool that made them left its mark inside.
 */
import fs from 'node:fs';
import path from 'node:path';

const NAMES = new Set([
  // JavaScript
  'node_modules',
  'bower_components',
  'jspm_packages',
  '.pnpm-store',
  '.npm',
  '.next',
  '.nuxt',
  '.svelte-kit',
  '.angular',
  '.turbo',
  '.parcel-cache',
  '.vite',
  '.nyc_output',
  // Python
  '.venv',
  '__pycache__',
  '__pypackages__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.tox',
  '.nox',
  '.eggs',
  // Others
  '.cache',
  '.ccache',
  '.gradle',
  '.dart_tool',
  '.stack-work',
  '.sass-cache',
  '.zig-cache',
  'dist-newstyle',
  'elm-stuff',
]);

/**
 * Files by which a tool marks a folder of any name as its own: a cache (Cargo's `target`), a virtualenv, a conda
 * environment.
 */
const MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'conda-meta'];

/** Whether a folder called `name` holds dependencies or a cache, whatever is in it. */
const isRegenerableName = (name: string): boolean => NAMES.has(name);

/** Whether the folder at the absolute path `folder` holds dependencies or a cache, by its name or its mark. */
export function isRegenerableFolder(folder: string): boolean {
  return (
    isRegenerableName(path.basename(folder)) || MARKS.some((mark) => fs.existsSync(path.join(folder, mark)))
  );
}

/** Maps each file that lies in a folder of dependencies or a cache to the outermost such folder. It reads no disk. */
export function regenerableFoldersOf(files: readonly string[]): Map<string, string> {
  const marked = new Set<string>();
  for (const file of files) {
    const parts = file.split('/');
    const mark = parts.findIndex((part) => MARKS.includes(part));
    if (mark > 0) marked.add(parts.slice(0, mark).join('/'));
  }
  const folders = new Map<string, string>();
  for (const file of files) {
    let folder = '';
    for (const name of file.split('/').slice(0, -1)) {
      folder = folder ? `${folder}/${name}` : name;
      if (!isRegenerableName(name) && !marked.has(folder)) continue;
      folders.set(file, folder);
      break;
    }
  }
  return folders;
}
