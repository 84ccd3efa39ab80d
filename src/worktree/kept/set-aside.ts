/**
 * When an agent is removed, what its snapshot can't hold goes into a kept folder (see manifest.ts), from which `undo`
 * gives it back (put-back.ts). This file fills such a folder.
 *
 * `setAside` changes nothing in the worktree, so a removal that stops there has lost nothing.
 * The worktree's own files follow in `moveAside`, by a few renames, when the worktree itself goes.
 */
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../../base/error.ts';
import { isInside, lstatIfExists, makePrivateDir, realPathIfExists } from '../../base/files.ts';
import { type RawPath, toRaw, toText, under, unquotePath } from '../../base/raw-path.ts';
import { count } from '../../base/text/words.ts';
import { onDisk } from '../../git/confined.ts';
import { changedPaths } from '../../git/diff.ts';
import { filteredFiles } from '../../git/filters.ts';
import { git, splitLines } from '../../git/git.ts';
import { adminDirAt } from '../../git/worktrees.ts';
import type { Worktree } from '../worktree.ts';
import { type Found, merge, type Search, searchWorktree } from './find.ts';
import { packObjects, readGitState, stateEntries } from './git-state.ts';
import { keepLfsContent } from './lfs.ts';
import { isBeyondLink, linkEntries, linkTree, lstatRaw, makeRoomFor } from './link-tree.ts';
import { type Manifest, partsOf, readManifest, writeManifest } from './manifest.ts';
import { type IsProvided, type Period, recogniseProvided } from './provided.ts';
import { readSharedRefs } from './shared-refs.ts';

type Request = {
  agent: string;
  branch: string;
  gitDir: string;
  /** The commit that holds the worktree's files. */
  snapshot: string;
  base: string;
  /** Whether a checkpoint has moved `base` past some of the agent's work. */
  hasLanded: boolean;
  /** When setup ran in the worktree, if it did. */
  setup: Period | undefined;
  /** The repository is deleted along with the worktree. */
  losesRepository: boolean;
  /** The worktree's folder was deleted by hand, so the snapshot holds only commits. */
  isFolderGone: boolean;
};

type SetAside = {
  /** The kept paths of the worktree. A folder's path ends in a slash. */
  paths: string[];
  /** The kept git state, in phrases such as "a rebase in progress". */
  git: string[];
  bytes: number;
};

async function listSnapshot(worktree: Worktree, commit: string) {
  const output = await git(worktree, ['ls-tree', '-r', commit], { config: { 'core.quotePath': 'true' } });
  const files = new Set<RawPath>();
  const blobs = new Set<string>();
  for (const line of splitLines(output)) {
    const tab = line.indexOf('\t');
    const [, type, id = ''] = line.slice(0, tab).split(' ');
    if (type !== 'blob') continue;
    files.add(unquotePath(line.slice(tab + 1)));
    blobs.add(id);
  }
  return { files, blobs };
}

/** Sorts the nested checkouts whose `.git` is a file into submodules and linked worktrees of the same repository. */
function locateLinked(worktree: Worktree, gitDir: string, folders: readonly RawPath[]) {
  const submodules: Manifest['submodules'] = [];
  const linked: Manifest['linked'] = [];
  const real = (file: string) => realPathIfExists(onDisk(worktree, file));
  const adminDir = real(worktree.adminDir) ?? worktree.adminDir;
  for (const folder of folders.map(toText)) {
    const state = real(adminDirAt(path.join(worktree.cwd, folder)));
    if (!state || state === adminDir) continue;
    if (isInside(adminDir, state)) submodules.push({ folder, repository: path.relative(adminDir, state) });
    else if (path.dirname(state) === real(path.join(gitDir, 'worktrees')))
      linked.push({ folder, name: path.basename(state) });
  }
  return { submodules, linked };
}

/** Whether the agent wrote to any of the submodules' repositories, which outlast a `git submodule deinit`. */
async function hasTouchedModules(worktree: Worktree, isProvided: IsProvided): Promise<boolean> {
  const cwd = path.join(worktree.adminDir, 'modules');
  if (!fs.existsSync(cwd)) return false;
  const { repositories } = await searchWorktree({ ...worktree, cwd }, { isSaved: () => false, isProvided });
  return [...repositories.values()].some(({ isTouched }) => isTouched);
}

/**
 * A clean filter can leave content out of a commit, as Git LFS and nbstripout do. So the filtered files that the
 * agent changed are kept as they are on disk.
 */
async function findFiltered(worktree: Worktree, { base, snapshot }: Request): Promise<Set<RawPath>> {
  const changed = base === snapshot ? [] : await changedPaths(worktree, base, snapshot, 'AMT');
  return new Set(changed.length > 0 ? (await filteredFiles(worktree, changed)).map(toRaw) : []);
}

/** The nested repositories that the agent wrote to. Submodules are kept all together or not at all. */
async function chooseRepositories(
  worktree: Worktree,
  gitDir: string,
  search: Search,
  isProvided: IsProvided,
) {
  const { submodules, linked } = locateLinked(worktree, gitDir, search.linked);
  const holdsAny = (folder: RawPath, inner: readonly { folder: string }[]) =>
    inner.some((each) => isInside(toText(folder), each.folder));
  const all = [...search.repositories];
  const keepsSubmodules =
    all.some(([folder, { isTouched }]) => isTouched && holdsAny(folder, submodules)) ||
    (await hasTouchedModules(worktree, isProvided));
  const chosen = all.filter(
    ([folder, { isTouched }]) =>
      isTouched || holdsAny(folder, linked) || (keepsSubmodules && holdsAny(folder, submodules)),
  );
  return {
    chosen: new Map<RawPath, Found>(chosen),
    keepsSubmodules,
    submodules: keepsSubmodules ? submodules : [],
    linked,
  };
}

/** Keeps the git state of each worktree that the agent added inside its own, and returns the objects that it names. */
async function keepLinked(
  worktree: Worktree,
  request: Request,
  linked: Manifest['linked'],
  savedBlobs: ReadonlySet<string>,
  to: string,
) {
  const objects: string[] = [];
  for (const [n, { folder, name }] of linked.entries()) {
    const GIT_DIR = path.join(request.gitDir, 'worktrees', name);
    const adminDir = onDisk(worktree, GIT_DIR);
    const cwd = path.join(worktree.cwd, folder);
    const inner = {
      ...worktree,
      cwd,
      adminDir,
      env: { ...worktree.env, GIT_DIR, GIT_WORK_TREE: cwd },
    };
    objects.push(...(await readGitState(inner, request.snapshot, savedBlobs)).objects);
    linkEntries(adminDir, path.join(to, String(n)), ['commondir', ...stateEntries(adminDir)]);
  }
  return objects;
}

/** Prepares the kept folder `folder`. If there is nothing to keep, it makes no folder and returns undefined. */
export async function setAside(
  worktree: Worktree,
  request: Request,
  folder: string,
  onUnreadable: (paths: string[]) => void,
): Promise<SetAside | undefined> {
  const { gitDir, snapshot, base } = request;
  const parts = partsOf(folder);
  const isProvided = recogniseProvided(worktree, request.setup);
  const [saved, filtered] = await Promise.all([
    listSnapshot(worktree, snapshot),
    findFiltered(worktree, request),
  ]);
  const isSaved = (entry: RawPath) => saved.files.has(entry) && !filtered.has(entry);
  const [state, search, shared] = await Promise.all([
    readGitState(worktree, snapshot, saved.blobs),
    searchWorktree(worktree, {
      isSaved,
      isProvided: (entry, stat) => !filtered.has(entry) && isProvided(entry, stat),
    }),
    request.losesRepository || worktree.privateGit
      ? readSharedRefs(worktree, request.branch, base)
      : { refs: {}, stashes: [] },
  ]);
  if (search.unreadable.length > 0) onUnreadable(search.unreadable.map(toText));
  const { chosen, keepsSubmodules, submodules, linked } = await chooseRepositories(
    worktree,
    gitDir,
    search,
    isProvided,
  );
  const files = merge([search.loose, ...chosen.values()]);

  const sharedObjects = [...Object.values(shared.refs), ...shared.stashes.map(({ commit }) => commit)];
  if (request.isFolderGone && state.hasStaged) state.about.push('what it had staged');
  const keepsState = state.about.length > 0 || keepsSubmodules;
  // Landed commits can be taken off the user's branch again, so their content is kept from where the agent began.
  const since = request.hasLanded ? (state.reflog[0] ?? base) : base;
  const lfsRoots = { objects: [snapshot, ...(keepsState ? state.objects : [])], since };
  makePrivateDir(path.dirname(folder));
  const lfsBytes =
    snapshot === since && !keepsState ? 0 : await keepLfsContent(worktree, gitDir, lfsRoots, parts.lfs);
  const about = [
    ...state.about,
    ...(keepsSubmodules ? ["its submodules' repositories"] : []),
    ...(lfsBytes > 0 ? ['Git LFS content'] : []),
    ...(sharedObjects.length > 0
      ? [count(sharedObjects.length, 'other branch, tag or stash', 'other branches, tags or stashes')]
      : []),
  ];
  if (files.paths.length + about.length === 0) return undefined;

  makePrivateDir(folder);
  let bytes = files.bytes + lfsBytes;
  if (keepsState) {
    const entries = stateEntries(worktree.adminDir).filter((name) => keepsSubmodules || name !== 'modules');
    bytes += linkEntries(worktree.adminDir, parts.admin, entries);
  }
  const objects = [
    ...(keepsState ? state.objects : []),
    ...sharedObjects,
    ...(await keepLinked(worktree, request, linked, saved.blobs, parts.linked)),
  ];
  if (objects.length > 0) await packObjects(worktree, objects, snapshot, parts.pack);
  bytes += lstatIfExists(parts.pack)?.size ?? 0;
  const { agent, branch } = request;
  writeManifest(folder, {
    agent,
    checkout: worktree.checkout,
    branch,
    bytes,
    paths: files.paths,
    submodules,
    linked,
    ...shared,
  });
  // A copy to another file system can fail for lack of space, which must be known before anything is deleted.
  if (fs.statSync(folder).dev !== fs.statSync(worktree.cwd).dev) secureFiles(worktree.cwd, folder);

  const label = (entry: RawPath) =>
    toText(entry) + (lstatRaw(under(worktree.cwd, entry))?.isDirectory() ? '/' : '');
  return { paths: [...search.loose.paths, ...chosen.keys()].map(label).sort(), git: about, bytes };
}

/** Puts the files in the kept folder now, and leaves them in the worktree too. `files/` appears whole or not at all. */
export function secureFiles(worktree: string, folder: string): void {
  const { files } = partsOf(folder);
  if (fs.existsSync(files)) return;
  const staged = `${files}.new`;
  makePrivateDir(staged);
  linkEntries(worktree, staged, readManifest(folder)?.paths ?? []);
  fs.renameSync(staged, files);
}

/**
 * Takes the worktree into the kept folder, unless its files are there already. That is one rename, so a command that
 * dies leaves the worktree whole or gone. Call `sortOut` next.
 */
export function moveAside(worktree: string, folder: string): void {
  const { files, unsorted } = partsOf(folder);
  if (!fs.existsSync(folder) || fs.existsSync(files)) return;
  try {
    fs.renameSync(worktree, unsorted);
  } catch (error) {
    // Two mounts of one device can't be renamed across.
    if (errorCode(error) !== 'EXDEV') throw error;
    secureFiles(worktree, folder);
  }
}

/**
 * Moves what is to be kept out of the worktree that `moveAside` took, and returns the folder of the rest, for the
 * trash. It is safe to repeat this after a crash.
 */
export function sortOut(folder: string): string {
  const { files, unsorted } = partsOf(folder);
  const paths = fs.existsSync(unsorted) ? (readManifest(folder)?.paths ?? []) : [];
  for (const entry of paths.filter(
    (each) => lstatRaw(under(unsorted, each)) && !isBeyondLink(unsorted, each),
  )) {
    const from = under(unsorted, entry);
    const to = makeRoomFor(files, entry);
    try {
      fs.renameSync(from, to);
    } catch (error) {
      // A read-only folder can't be moved, and nothing can be moved out of one.
      if (!['EACCES', 'EPERM', 'EBUSY', 'EXDEV'].includes(errorCode(error) ?? '')) throw error;
      linkTree(from, to);
    }
  }
  return unsorted;
}
