/** Moving a branch together with the files of its checkout, without losing uncommitted work there. */
import fs from 'node:fs';
import path from 'node:path';
import type { Argv, Place } from '../base/env.ts';
import { type ErrorKind, MusterError } from '../base/error.ts';
import { listIfExists, lstatIfExists, realPathIfExists } from '../base/files.ts';
import { poll } from '../base/poll.ts';
import { isSheltering, runSheltered } from '../base/sheltered.ts';
import { listed } from '../base/text/words.ts';
import { whereGitRuns } from '../git/confined.ts';
import { changedPaths } from '../git/diff.ts';
import { git } from '../git/git.ts';
import { branchRef, changeRefs, currentBranch, resolveCommit } from '../git/refs.ts';
import { readStatus } from '../git/status.ts';
import { adminDirAt, listCheckouts, operationInProgress, suspendedBranch } from '../git/worktrees.ts';

export type Move = { branch: string; from: string; to: string };

/** The user's own work in a checkout keeps a branch from moving. `remedy` says what they can do about that. */
export class CheckoutInUseError extends MusterError {
  readonly remedy: string;

  constructor(kind: ErrorKind, reason: string, remedy: string, files?: string[]) {
    super(kind, reason, { outcome: 'nothing-changed', files, hint: `${remedy}, then try again` });
    this.remedy = remedy;
  }
}

/** Finds where `branch` is checked out, if anywhere. Throws if a rebase, merge or the like is in progress there. */
export async function checkoutOf(repository: Place, branch: string): Promise<Place | undefined> {
  for (const checkout of await listCheckouts(repository)) {
    // Where the git data lives apart from the main checkout, git lists the data's path instead of the checkout's.
    const isGitDir = !fs.existsSync(path.join(checkout.path, '.git'));
    const adminDir = isGitDir ? checkout.path : adminDirAt(checkout.path);
    if ((checkout.branch ?? suspendedBranch(adminDir)) !== branch || !fs.existsSync(checkout.path)) continue;
    const operation = await operationInProgress(repository, adminDir);
    if (operation) {
      const reason = `${branch} is in the middle of a ${operation} in ${checkout.path}.`;
      throw new CheckoutInUseError('failed', reason, `finish or abort the ${operation}`);
    }
    const place = { ...repository, cwd: checkout.path };
    if (isGitDir && realPathIfExists(adminDirAt(repository.cwd)) === checkout.path) return repository;
    return isGitDir ? { ...place, cwd: await git(place, ['rev-parse', '--show-toplevel']) } : place;
  }
  return undefined;
}

/** The files in a checkout that going `from` one tree `to` another would overwrite, ignored ones included. */
export async function filesInTheWay(checkout: Place, from: string, to: string): Promise<string[]> {
  const [status, touched, added] = await Promise.all([
    readStatus(checkout),
    changedPaths(checkout, from, to),
    changedPaths(checkout, from, to, 'A'),
  ]);
  const dirty = new Set(status.changed);
  const isNew = new Set(added);
  const emptied = new Set(
    touched.flatMap((file) => file.split('/').map((_, n, parts) => parts.slice(0, n).join('/'))),
  );
  const isOccupied = (file: string) => {
    const absolute = path.join(checkout.cwd, file);
    const stat = lstatIfExists(absolute);
    // Where the change replaces a tracked folder with a file, git itself refuses if anything would be lost.
    return (
      stat !== undefined &&
      !(stat.isDirectory() && (emptied.has(file) || listIfExists(absolute).length === 0))
    );
  };
  // On a file system that ignores case, the old name of a file occupies its new one.
  const freed = new Set(touched.filter((file) => !isNew.has(file)).map((file) => file.toLowerCase()));
  return touched.filter(
    (file) => dirty.has(file) || (isNew.has(file) && !freed.has(file.toLowerCase()) && isOccupied(file)),
  );
}

export async function refuseToOverwrite(checkout: Place, from: string, to: string): Promise<void> {
  const files = await filesInTheWay(checkout, from, to);
  if (files.length === 0) return;
  const reason = `That would overwrite your uncommitted ${listed(files)} in ${checkout.cwd}.`;
  throw new CheckoutInUseError('conflict', reason, 'commit, stash or move those files', files);
}

const labelOf = ({ from, to }: Move) => `${from}..${to}`;

function runForMove(checkout: Place, move: Move, argv: Argv) {
  const env = { ...checkout.env, GIT_TERMINAL_PROMPT: '0', GIT_REFLOG_ACTION: 'muster' };
  const shelter = { label: labelOf(move), scratchDir: adminDirAt(checkout.cwd) };
  return whereGitRuns({ ...checkout, env }, { command: 'merge' }, (place) =>
    runSheltered(place, argv, shelter),
  );
}

/**
 * Waits for the git process of a move to end. That process outlives a muster command that dies, and until it ends the
 * branch doesn't show whether the move happened.
 */
export async function waitForMove(repository: Place, move: Move, signal: AbortSignal): Promise<void> {
  const isOver = async () =>
    (await resolveCommit(repository, branchRef(move.branch))) !== move.from || !isSheltering(labelOf(move));
  await poll(isOver, { signal });
}

/**
 * The files move before the ref. If the ref moved and the files didn't, the next commit would revert the difference.
 */
const RESET = `git update-index -q --refresh
git read-tree -m -u --no-recurse-submodules "$2" "$3" && git update-ref -m 'muster: checkpoint' "$1" "$3" "$2"`;

/** Puts a clean worktree and its branch on any commit, without the post-checkout hook. Returns false if git refuses. */
export async function resetBranch(worktree: Place, move: Move): Promise<boolean> {
  const argv: Argv = ['/bin/sh', '-c', RESET, 'sh', branchRef(move.branch), move.from, move.to];
  return (await runForMove(worktree, move, argv)).code === 0;
}

/**
 * Moves a branch, with the files of its checkout, and leaves all uncommitted work there as it is.
 * Returns false, having done nothing, if the branch is no longer at `from`.
 */
export async function moveBranch(
  repository: Place,
  move: Move,
  direction: 'forward' | 'back',
): Promise<boolean> {
  const { branch, from, to } = move;
  const ref = branchRef(branch);
  const checkout = await checkoutOf(repository, branch);
  if (checkout) await refuseToOverwrite(checkout, from, to);
  if ((await resolveCommit(repository, ref)) !== from) return false;
  if (!checkout) {
    await changeRefs(repository, [{ ref, from, to }], direction === 'forward' ? 'checkpoint' : 'undo');
    return true;
  }
  if ((await currentBranch(checkout)) !== branch) return false;

  // One git process moves files, index and ref together, so that muster dying can't leave them apart.
  const forward = [
    'merge',
    '--ff-only',
    '--no-autostash',
    '--no-squash',
    '--commit',
    '--no-verify-signatures',
    to,
  ];
  const back = ['checkout', '--no-recurse-submodules', '-B', branch, to];
  const [verb = '', ...args] = direction === 'forward' ? forward : back;
  const ran = await runForMove(checkout, move, ['git', verb, '--quiet', '--no-overwrite-ignore', ...args]);
  if (ran.code === 0) return true;
  // A failing post-checkout hook fails the command after the branch has moved.
  const now = await resolveCommit(repository, ref);
  if (now !== from) return now === to;
  throw new MusterError('failed', `git couldn't update ${branch} in ${checkout.cwd}.`, {
    output: ran.output,
  });
}
