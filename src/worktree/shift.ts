/**
 * A shift takes a worktree from one snapshot to another: its branch, its index and its files. It writes only the paths
 * in which the two differ, so whatever a snapshot doesn't hold, such as an ignored file, stays as it is.
 */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { ignoring, MusterError } from '../base/error.ts';
import { makePrivateDir, removeAll } from '../base/files.ts';
import { poll } from '../base/poll.ts';
import { isSheltering, runSheltered } from '../base/sheltered.ts';
import { listed } from '../base/text/words.ts';
import { whereGitRuns } from '../git/confined.ts';
import { type Edit, listEdits, listIndexEdits, revertEdits } from '../git/edits.ts';
import { git, tryGit } from '../git/git.ts';
import { branchRef, isAncestor, resolveCommit } from '../git/refs.ts';
import { readStatus } from '../git/status.ts';
import { type Snapshot, stagedIn } from './snapshot.ts';
import { isSparse } from './sparse.ts';
import { handoverDir, type Worktree } from './worktree.ts';

export type Shift = { from: Snapshot; to: Snapshot };

const SUBMODULE_MODE = '160000';

/**
 * The branch moves last, so a shift has happened if and only if the branch has moved. The private index exists for as
 * long as a shift may be half made. Further arguments are pairs of a submodule and its new commit.
 */
const SCRIPT = `set -e
ref=$1 head=$2 new_head=$3 staged=$4 new_staged=$5 files=$6 new_files=$7 index=$8 sparse=$9
shift 9
[ "$staged" = "$new_staged" ] || git read-tree -m -i --no-recurse-submodules "$staged" "$new_staged"
GIT_INDEX_FILE=$index git -c core.splitIndex=false read-tree -m -u --no-sparse-checkout --no-recurse-submodules "$files" "$new_files"
while [ $# -gt 0 ]; do git -C "./$1" checkout --quiet --detach "$2"; shift 2; done
[ "$head" = "$new_head" ] || git update-ref -m 'muster: sync' "$ref" "$new_head" "$head"
rm -f "$index"
git update-index -q --refresh || :
[ -z "$sparse" ] || git sparse-checkout reapply || :`;

const privateIndex = (worktree: Worktree) => path.join(handoverDir(worktree), 'shift');

const labelOf = ({ adminDir }: Worktree) => `shift ${adminDir}`;

const statOf = ({ cwd }: Place, file: string) =>
  ignoring(['ENOENT', 'ENOTDIR'], () => fs.lstatSync(path.join(cwd, file)));

const isSubmodule = ({ before, after }: Edit) =>
  before?.mode === SUBMODULE_MODE || after?.mode === SUBMODULE_MODE;

const foldersAbove = (file: string): string[] =>
  file.includes('/') ? [...foldersAbove(path.dirname(file)), path.dirname(file)] : [];

/** Lists the files at or under `file`. */
function filesAt(worktree: Place, file: string): string[] {
  const stat = statOf(worktree, file);
  if (!stat?.isDirectory()) return stat ? [file] : [];
  return fs
    .readdirSync(path.join(worktree.cwd, file))
    .flatMap((name) => filesAt(worktree, `${file}/${name}`));
}

/** Throws if a new file would take the place of one that no snapshot holds. git would overwrite an ignored one. */
function refuseToReplace(worktree: Place, edits: readonly Edit[]): void {
  // On a file system that ignores case, the old name of a file occupies its new one.
  const inodeOf = (file: string) => statOf(worktree, file)?.ino;
  const known = new Set(edits.filter(({ before }) => before).map((edit) => inodeOf(edit.path)));
  const isFile = (file: string) => statOf(worktree, file)?.isDirectory() === false;
  const occupants = edits
    .filter(
      ({ before, after }) =>
        after && (!before || before.mode === SUBMODULE_MODE) && before?.mode !== after.mode,
    )
    .flatMap((edit) => foldersAbove(edit.path).find(isFile) ?? filesAt(worktree, edit.path));
  const files = [...new Set(occupants)].filter((file) => !known.has(inodeOf(file)));
  if (files.length === 0) return;
  throw new MusterError('conflict', `That would overwrite ${listed(files)}, of which git has no copy.`, {
    outcome: 'nothing-changed',
    files,
    hint: `move that away in ${worktree.cwd}, then try again`,
  });
}

/** The edits to submodules that are checked out. One that stayed on its old commit would count as a change. */
function submoduleMoves(worktree: Place, edits: readonly Edit[]) {
  return edits.flatMap(({ path: folder, before, after }) =>
    before?.mode === SUBMODULE_MODE && after?.mode === SUBMODULE_MODE && statOf(worktree, `${folder}/.git`)
      ? [{ folder, commit: after.id }]
      : [],
  );
}

/** Makes sure that a submodule can be put on `commit`, and fetches that if it is missing. */
async function prepareSubmodule(worktree: Place, folder: string, commit: string): Promise<void> {
  const at = { ...worktree, cwd: path.join(worktree.cwd, folder) };
  const refusal = (cause: string) =>
    new MusterError('failed', `The submodule ${folder} has to move, and ${cause}.`, {
      outcome: 'nothing-changed',
      hint: `put that right in ${at.cwd}, then try again`,
    });
  if ((await readStatus(at)).changed.length > 0) throw refusal('has uncommitted changes');
  if (!(await resolveCommit(at, commit))) await tryGit(at, ['fetch', '--quiet']);
  if (!(await resolveCommit(at, commit))) throw refusal(`its commit ${commit} can't be fetched`);
}

/** Fills the private index with `tree`, and then with what is on disk now at each of the edits' paths. */
async function readFromDisk(worktree: Worktree, tree: string, edits: readonly Edit[]): Promise<string> {
  const index = privateIndex(worktree);
  makePrivateDir(path.dirname(index));
  removeAll(`${index}.lock`);
  await git(worktree, ['read-tree', '--no-sparse-checkout', '--no-recurse-submodules', tree], { index });
  const present = edits.filter(
    (edit) => !isSubmodule(edit) && statOf(worktree, edit.path)?.isDirectory() === false,
  );
  await git(worktree, ['update-index', '--add', '--replace', '-z', '--stdin'], {
    index,
    input: present.map((edit) => `${edit.path}\0`).join(''),
    config: { 'core.safecrlf': 'false' },
  });
  return index;
}

function runScript(worktree: Worktree, branch: string, { from, to }: Shift, edits: readonly Edit[]) {
  const commits = [from.head, to.head, stagedIn(from), stagedIn(to), from.commit, to.commit];
  const submodules = submoduleMoves(worktree, edits).flatMap(({ folder, commit }) => [folder, commit]);
  const args = [branchRef(branch), ...commits, privateIndex(worktree), isSparse(worktree) ? 'yes' : ''];
  const shelter = { label: labelOf(worktree), scratchDir: worktree.adminDir };
  return whereGitRuns(worktree, { command: 'read-tree' }, (place) =>
    runSheltered(place, ['/bin/sh', '-c', SCRIPT, 'sh', ...args, ...submodules], shelter),
  );
}

/** Puts back each entry of `index` that is as the change between `trees` leaves it. */
async function revertMade(
  worktree: Place,
  trees: [string, string],
  index: string | undefined,
): Promise<void> {
  const made = new Map((await listEdits(worktree, trees)).map((edit) => [edit.path, edit.after?.id]));
  const changed = await listIndexEdits(worktree, trees[0], index);
  const isMade = (edit: Edit) => made.has(edit.path) && made.get(edit.path) === edit.after?.id;
  await revertEdits(worktree, changed.filter(isMade), index);
}

/** Puts back all that a half-made shift wrote. A file that someone has changed since stays as it is. */
async function rollBack(worktree: Worktree, branch: string, { from, to }: Shift): Promise<void> {
  await revertMade(worktree, [stagedIn(from), stagedIn(to)], undefined);
  const edits = await listEdits(worktree, [to.commit, from.commit]);
  const index = await readFromDisk(worktree, from.commit, edits);
  const writeTree = () => git(worktree, ['write-tree'], { index });
  const current = await writeTree();
  await revertMade(worktree, [from.commit, to.commit], index);
  const wanted = await writeTree();
  // The index still lists the files that the shift deleted. They are taken out of it, so that git writes them again.
  await readFromDisk(worktree, current, edits);
  const deleted = edits.filter((edit) => edit.after && !statOf(worktree, edit.path));
  await revertEdits(
    worktree,
    deleted.map((edit) => ({ ...edit, before: null })),
    index,
  );
  const back = {
    from: { head: from.head, commit: await writeTree() },
    to: { head: from.head, commit: wanted },
  };
  const ran = await runScript(worktree, branch, back, edits);
  if (ran.code !== 0)
    throw new MusterError('failed', `git couldn't put back the files in ${worktree.cwd}.`, {
      output: ran.output,
    });
}

async function hasMoved(worktree: Worktree, branch: string, { from, to }: Shift): Promise<boolean> {
  const tip = await resolveCommit(worktree, branchRef(branch));
  if (!tip || tip === from.head || tip === to.head) return tip === to.head;
  // There have been commits since, on top of one of the two.
  if (!(await isAncestor(worktree, to.head, tip))) return false;
  return !(await isAncestor(worktree, from.head, tip)) || isAncestor(worktree, from.head, to.head);
}

/** Waits for a shift to end, which may outlive the command that began it, and says whether it was made. If not, it leaves no trace. */
export async function settleShift(
  worktree: Worktree,
  branch: string,
  shift: Shift,
  signal?: AbortSignal,
): Promise<boolean> {
  const isOpen = () => fs.existsSync(privateIndex(worktree));
  await poll(() => !isOpen() || !isSheltering(labelOf(worktree)), { signal });
  const isMade = await hasMoved(worktree, branch, shift);
  try {
    if (!isMade && isOpen()) await rollBack(worktree, branch, shift);
  } finally {
    removeAll(privateIndex(worktree));
  }
  return isMade;
}

/** Makes the shift whole or not at all. It fails if a file that it would write has changed since `from` was taken. */
export async function shiftWorktree(worktree: Worktree, branch: string, shift: Shift): Promise<void> {
  const edits = await listEdits(worktree, [shift.from.commit, shift.to.commit]);
  refuseToReplace(worktree, edits);
  for (const { folder, commit } of submoduleMoves(worktree, edits))
    await prepareSubmodule(worktree, folder, commit);
  const lock = path.join(worktree.adminDir, 'index.lock');
  if (fs.existsSync(lock)) {
    throw new MusterError('failed', `Another git command is at work in ${worktree.cwd}.`, {
      outcome: 'nothing-changed',
      hint: `try again, or if none is, delete ${lock}`,
    });
  }
  await readFromDisk(
    worktree,
    shift.from.commit,
    edits.filter(({ before }) => before),
  );
  const ran = await runScript(worktree, branch, shift, edits);
  if (ran.code === 0 || (await settleShift(worktree, branch, shift))) return;
  throw new MusterError('failed', `git couldn't update ${worktree.cwd}.`, {
    outcome: 'nothing-changed',
    output: ran.output,
  });
}
