/**
 * Finds what is on disk in a worktree and not in its snapshot. This reads the folders itself, because git looks into
 * no nested repository and never lists a `.git`.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { ignoring } from '../../base/error.ts';
import { joinRaw, type RawPath, toText, under } from '../../base/raw-path.ts';
import { tryGit } from '../../git/git.ts';
import { isRegenerableFolder } from '../regenerable.ts';
import { isReadable, lstatRaw } from './link-tree.ts';
import type { IsProvided } from './provided.ts';

export type Found = {
  /** The outermost files and folders that are to be kept whole. */
  paths: RawPath[];
  bytes: number;
  /** Whether any of it was written by the agent. */
  isTouched: boolean;
  /** Whether nothing was left out, so that the folder which was searched can be kept in one piece. */
  isWhole: boolean;
};

export type Search = {
  /** The files and folders that lie outside every nested repository. */
  loose: Found;
  /** The outermost nested repositories, touched or not. Each is of use only with all of its files. */
  repositories: Map<RawPath, Found>;
  /** Each folder, at any depth, whose `.git` is a file: a submodule or a linked worktree. */
  linked: RawPath[];
  /** Folders that can't be searched, such as a container makes under another user. */
  unreadable: RawPath[];
};

type Rules = { isSaved(entry: RawPath): boolean; isProvided: IsProvided };

const REPOSITORY_FOLDERS = ['.git', '.hg', '.jj', '.svn'];

const nothing = (isWhole: boolean): Found => ({ paths: [], bytes: 0, isTouched: false, isWhole });

export function merge(parts: readonly Found[]): Found {
  return {
    paths: parts.flatMap(({ paths }) => paths),
    bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0),
    isTouched: parts.some(({ isTouched }) => isTouched),
    isWhole: parts.every(({ isWhole }) => isWhole),
  };
}

/** Replaces the paths that were found in `folder` with the folder itself, if none was left out. */
const asOne = (folder: RawPath, found: Found): Found =>
  found.isWhole ? { ...found, paths: [folder] } : found;

function isBareRepository(entries: readonly fs.Dirent[]): boolean {
  return ['HEAD', 'objects', 'refs'].every((wanted) => entries.some(({ name }) => name === wanted));
}

function isRepository(entries: readonly fs.Dirent[]): boolean {
  return entries.some(({ name }) => REPOSITORY_FOLDERS.includes(name)) || isBareRepository(entries);
}

export async function searchWorktree(worktree: Place, { isSaved, isProvided }: Rules): Promise<Search> {
  const search: Search = { loose: nothing(false), repositories: new Map(), linked: [], unreadable: [] };
  const absolute = (entry: RawPath) => path.join(worktree.cwd, toText(entry));

  function list(folder: RawPath): fs.Dirent[] | undefined {
    const entries = ignoring(['EACCES', 'ENOENT'], () =>
      fs.readdirSync(under(worktree.cwd, folder), { withFileTypes: true, encoding: 'latin1' }),
    );
    if (folder && entries?.some((entry) => entry.name === '.git' && entry.isFile()))
      search.linked.push(folder);
    return entries;
  }

  function visitFile(file: RawPath): Found {
    const stat = lstatRaw(under(worktree.cwd, file));
    if (!stat?.isFile() && !stat?.isSymbolicLink()) return nothing(true);
    if (stat.isFile() && stat.uid !== process.getuid?.() && !isReadable(under(worktree.cwd, file)))
      search.unreadable.push(file);
    return { paths: [file], bytes: stat.size, isTouched: !isProvided(file, stat), isWhole: true };
  }

  function visitUnreadable(folder: RawPath): Found {
    search.unreadable.push(folder);
    return nothing(true);
  }

  /** Whether git says that the nested repository around `folder` tracks nothing in it. */
  async function isUntracked(folder: RawPath): Promise<boolean> {
    const inside = {
      ...worktree,
      env: { ...worktree.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined },
      cwd: absolute(folder),
    };
    const ran = await tryGit(inside, ['ls-files'], { config: { 'core.fsmonitor': 'false' } }).catch(() => {});
    return ran?.code === 0 && ran.stdout === '';
  }

  /** Keeps all of a nested repository but its dependencies. `isInternal` is true inside `.git` and the like. */
  async function visitRepository(folder: RawPath, entries: fs.Dirent[], isInternal: boolean): Promise<Found> {
    const holdsHistory = isInternal || isBareRepository(entries);
    const parts: Found[] = [];
    for (const entry of entries) {
      const inner = joinRaw(folder, entry.name);
      if (!entry.isDirectory()) {
        parts.push(visitFile(inner));
        continue;
      }
      const innerEntries = list(inner);
      const isHistory = holdsHistory || REPOSITORY_FOLDERS.includes(entry.name);
      if (!innerEntries) parts.push(visitUnreadable(inner));
      else if (!isHistory && isRegenerableFolder(absolute(inner)) && (await isUntracked(inner)))
        parts.push(await visitFolder(inner, innerEntries, true));
      else parts.push(await visitRepository(inner, innerEntries, isHistory));
    }
    return asOne(folder, merge(parts));
  }

  /** Searches a folder. Inside a folder of dependencies (`isRegenerable`), only repositories are looked for. */
  async function visitFolder(folder: RawPath, entries: fs.Dirent[], isRegenerable: boolean): Promise<Found> {
    if (folder && isRepository(entries)) {
      search.repositories.set(folder, await visitRepository(folder, entries, false));
      return nothing(false);
    }
    const parts: Found[] = [];
    for (const entry of entries) {
      const inner = joinRaw(folder, entry.name);
      if (entry.isDirectory()) parts.push(await visitSubfolder(inner, isRegenerable));
      else if (!isRegenerable) parts.push(visitLooseFile(inner));
    }
    const found = merge(parts);
    if (isRegenerable || !folder) return { ...found, isWhole: false };
    return found.isTouched ? asOne(folder, found) : found;
  }

  async function visitSubfolder(folder: RawPath, isRegenerable: boolean): Promise<Found> {
    const entries = list(folder);
    if (!entries) return isRegenerable ? nothing(false) : visitUnreadable(folder);
    return visitFolder(folder, entries, isRegenerable || isRegenerableFolder(absolute(folder)));
  }

  function visitLooseFile(file: RawPath): Found {
    // The worktree's own `.git` file only leads to its admin folder.
    if (file === '.git' || isSaved(file)) return nothing(false);
    const found = visitFile(file);
    return found.isTouched || found.paths.length === 0 ? found : nothing(false);
  }

  search.loose = await visitFolder('', list('') ?? [], false);
  return search;
}
