/**
 * What git holds for one worktree besides its HEAD: an operation in progress, its index, its own refs and reflog.
 * Its files are kept as they are. The objects that they name go in a pack, because no ref keeps those from `git gc`.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../../base/env.ts';
import { listIfExists, lstatIfExists, readTail } from '../../base/files.ts';
import { git, splitLines, splitNul } from '../../git/git.ts';
import { type ReflogEntry, readReflog } from '../../git/reflog.ts';
import { listRefs } from '../../git/refs.ts';
import type { Worktree } from '../worktree.ts';
import { providedAt } from './provided.ts';

type GitState = {
  /** Phrases for the user that say what is worth keeping. The list is empty if the snapshot holds everything. */
  about: string[];
  /** The objects that the state names. */
  objects: string[];
  /** Where HEAD has been, oldest first. */
  reflog: string[];
  /** Whether the index has content that the snapshot's files don't. */
  hasStaged: boolean;
};

/** The first of these that the admin folder has names the operation. With reftable, some are refs and not files. */
const OPERATIONS = {
  'rebase-apply/applying': 'git am',
  'rebase-apply': 'a rebase',
  'rebase-merge': 'a rebase',
  MERGE_HEAD: 'a merge',
  CHERRY_PICK_HEAD: 'a cherry-pick',
  REVERT_HEAD: 'a revert',
  sequencer: 'a cherry-pick or revert',
  BISECT_LOG: 'a bisect',
  SQUASH_MSG: 'a squash merge',
  MERGE_AUTOSTASH: 'a merge',
};

const PSEUDO_REFS = [
  'AUTO_MERGE',
  'BISECT_EXPECTED_REV',
  'BISECT_HEAD',
  'CHERRY_PICK_HEAD',
  'MERGE_AUTOSTASH',
  'ORIG_HEAD',
  'REBASE_HEAD',
  'REVERT_HEAD',
];

const OWN_REFS = ['refs/bisect', 'refs/rewritten', 'refs/worktree'];

const SETTINGS = ['config.worktree', 'info/sparse-checkout'];

/** At most this much of a state file is searched for ids. Only a patch is larger, and git needs no object for that. */
const MOST_STATE_BYTES = 4 * 1024 * 1024;

/** The entries of an admin folder that are state. The others register the worktree, or belong to a running git. */
export function stateEntries(adminDir: string): string[] {
  return listIfExists(adminDir).filter((name) => !/^(gitdir|commondir|locked|.*\.lock)$/.test(name));
}

/** Every word in an operation's files that could be an object id. A rebase's list of steps has abbreviated ids. */
function idsInStateFiles(adminDir: string): string[] {
  const inFolder = (folder: string) =>
    lstatIfExists(path.join(adminDir, folder))?.isDirectory()
      ? listIfExists(path.join(adminDir, folder)).map((name) => `${folder}/${name}`)
      : [];
  const names = ['MERGE_HEAD', 'MERGE_AUTOSTASH', 'BISECT_START', 'BISECT_LOG'];
  return [...names, ...['rebase-merge', 'rebase-apply', 'sequencer'].flatMap(inFolder)]
    .map((name) => path.join(adminDir, name))
    .filter((file) => lstatIfExists(file)?.isFile())
    .flatMap((file) => readTail(file, MOST_STATE_BYTES).text.match(/\b[0-9a-f]{7,64}\b/g) ?? []);
}

/** Maps each of `names` that git can resolve to its object id. */
async function resolveObjects(at: Place, names: readonly string[]): Promise<Map<string, string>> {
  const input = [...new Set(names)].map((name) => `${name} ${name}\n`).join('');
  const env = { GIT_NO_LAZY_FETCH: '1' };
  const lines = splitLines(
    await git(at, ['cat-file', '--batch-check=%(rest) %(objectname)'], { input, env }),
  );
  const pairs = lines.map((line) => line.split(' ') as [string, string]);
  return new Map(pairs.filter(([, id]) => /^[0-9a-f]{40,}$/.test(id)));
}

/** Finds the index's conflicts, its hidden entries, and its blobs that are not among the snapshot's `saved` ones. */
async function readIndex(worktree: Worktree, saved: ReadonlySet<string>) {
  const lines = splitNul(await git(worktree, ['ls-files', '-z', '-v', '--stage', '--resolve-undo']));
  const isSparse = fs.existsSync(path.join(worktree.adminDir, 'info/sparse-checkout'));
  const index = { blobs: [] as string[], hasConflicts: false, hasHidden: false };
  for (const line of lines) {
    const [tag = '', mode, id = ''] = line.split(' ', 3);
    if (mode !== '160000' && !saved.has(id)) index.blobs.push(id);
    if (tag.toUpperCase() === 'M') index.hasConflicts = true;
    if (tag === 'h' || tag === 's' || (tag === 'S' && !isSparse)) index.hasHidden = true;
  }
  return index;
}

/** Whether HEAD has been at a commit that is now on no branch and not in the snapshot, as after a reset or an amend. */
async function hasAbandoned(worktree: Place, moves: ReflogEntry[], snapshot: string): Promise<boolean> {
  const commits = moves.map(({ commit }) => commit).filter((commit) => commit !== snapshot);
  if (commits.length === 0) return false;
  // A checkpoint leaves commits behind too, but it has landed their changes, so those don't count.
  const landed = moves.filter((_, n) => moves[n + 1]?.message === 'muster: checkpoint');
  const input = [...commits, ...landed.map(({ commit }) => `^${commit}`)].join('\n');
  const args = ['rev-list', '--max-count=1', '--stdin', '--not', snapshot, '--branches', '--remotes', '--'];
  return (await git(worktree, args, { input: `${input}\n` })) !== '';
}

export async function readGitState(
  worktree: Worktree,
  snapshot: string,
  savedBlobs: ReadonlySet<string>,
): Promise<GitState> {
  const inAdmin = (name: string) => lstatIfExists(path.join(worktree.adminDir, name));
  const [index, refs, moves] = await Promise.all([
    readIndex(worktree, savedBlobs),
    listRefs(worktree, ...OWN_REFS),
    readReflog(worktree, 'HEAD'),
  ]);
  const named = await resolveObjects(worktree, [
    ...PSEUDO_REFS,
    ...idsInStateFiles(worktree.adminDir),
    ...index.blobs,
  ]);
  const operation = Object.entries(OPERATIONS).find(([name]) => inAdmin(name) || named.has(name))?.[1];
  const markedAt = providedAt(worktree);
  const hasOwnSettings = SETTINGS.map(inAdmin).some((stat) => stat && stat.ctimeMs >= markedAt);

  const reflog = moves.map(({ commit }) => commit);
  const about: string[] = [];
  if (operation) about.push(`${operation} in progress`);
  else if (index.hasConflicts) about.push('unresolved conflicts');
  else if (await hasAbandoned(worktree, moves, snapshot)) about.push('commits that only its reflog has');
  if (index.hasHidden || hasOwnSettings || (refs.size > 0 && !operation)) about.push('its own git settings');
  return {
    about,
    objects: [...named.values(), ...refs.values(), ...reflog],
    reflog,
    hasStaged: index.blobs.length > 0,
  };
}

/** Writes to the file `pack` all that `objects` lead to and the commit `snapshot` does not. */
export async function packObjects(
  at: Place,
  objects: readonly string[],
  snapshot: string,
  pack: string,
): Promise<void> {
  const input = `${[...new Set(objects), `^${snapshot}`].join('\n')}\n`;
  const args = ['pack-objects', '--quiet', '--revs', '--missing=allow-any', '--stdout'];
  await withOpenFile(pack, 'w', (stdout) => git(at, args, { input, stdout }));
}

/** Adds the objects of a pack to the repository. */
export async function unpackObjects(at: Place, pack: string): Promise<void> {
  if (fs.existsSync(pack))
    await withOpenFile(pack, 'r', (stdin) => git(at, ['unpack-objects', '-q'], { stdin }));
}

/** A pack is binary and can be large, so git is given the open file. */
async function withOpenFile(file: string, flags: string, use: (descriptor: number) => Promise<unknown>) {
  const descriptor = fs.openSync(file, flags);
  await use(descriptor).finally(() => fs.closeSync(descriptor));
}
