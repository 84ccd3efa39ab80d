/** What `setup` wrote is no work for as long as the agent leaves it as it is, even if the agent commits it. */
import type { Place } from '../../base/env.ts';
import { changedPaths } from '../../git/diff.ts';
import { type Edit, listEdits, listIndexEdits, revertEdits } from '../../git/edits.ts';
import { git } from '../../git/git.ts';
import type { Status } from '../../git/status.ts';
import { withIndexOf, withScratchIndex } from '../index-copy.ts';
import { removeFiles } from '../remove-files.ts';
import type { Worktree } from '../worktree.ts';
import { keyOf, readSetupRecord } from './setup-record.ts';
import { isIncluded } from './unwanted.ts';

/** Returns the edits since `base` that setup made and the agent has left alone. No object is stored in git. */
export async function findSetupOutput(worktree: Worktree, survey: Status, base: string): Promise<Edit[]> {
  if (!worktree.setupRecordDir) return [];
  const { edits, earlierWork } = readSetupRecord(worktree.setupRecordDir);
  if (edits.size === 0 && !earlierWork) return [];
  const written = new Set([...edits.values()].map((edit) => edit.path));
  const isOfOpenRun = (file: string) => earlierWork !== undefined && !earlierWork.has(file);
  const uncommitted = [...survey.changed, ...survey.untracked].filter(
    (file) => written.has(file) || isOfOpenRun(file),
  );
  const current = await withScratchIndex(worktree, async (index) => {
    const input = uncommitted.map((file) => `${file}\0`).join('');
    const hash = ['update-index', '--add', '--remove', '--replace', '--info-only', '-z', '--stdin'];
    if (input) await git(worktree, hash, { index, input, config: { 'core.safecrlf': 'false' } });
    return listIndexEdits(worktree, base, index);
  });
  // A run that has not ended accounts only for what is uncommitted, since nobody saw it make a commit.
  const isUncommitted = new Set(uncommitted);
  return current.filter(
    (edit) =>
      (edits.has(keyOf(edit)) || (isOfOpenRun(edit.path) && isUncommitted.has(edit.path))) &&
      !isIncluded(worktree.included ?? [], edit.path),
  );
}

/** Returns a worktree's survey with `fromSetup` filled in, so that staging the work takes it back. */
export async function withSetupOutput<S extends Status>(
  worktree: Worktree,
  survey: S,
  base: string,
): Promise<S> {
  return { ...survey, fromSetup: await findSetupOutput(worktree, survey, base) };
}

/** Whether all that `commit` changes of `head`, the worktree's last commit, is what setup wrote. */
export async function addsOnlySetupOutput(
  worktree: Worktree,
  survey: Status,
  [head, commit]: [string, string],
): Promise<boolean> {
  if (head === commit || survey.staged.length > 0) return false;
  const fromSetup = new Set((await findSetupOutput(worktree, survey, head)).map((edit) => edit.path));
  return (
    fromSetup.size > 0 && (await changedPaths(worktree, head, commit)).every((file) => fromSetup.has(file))
  );
}

/**
 * Reverts on disk each of setup's edits that would stop git from merging `other`, because `other` changes the
 * same file. The caller has committed the work, so the index holds none of the edits.
 */
export async function clearSetupOutput(
  worktree: Place,
  edits: readonly Edit[],
  other: string,
): Promise<void> {
  if (edits.length === 0) return;
  const incoming = new Set(await changedPaths(worktree, 'HEAD', other));
  for (const { path: file, before } of edits.filter((edit) => incoming.has(edit.path))) {
    if (before) await git(worktree, ['checkout-index', '--force', '--index', '--', file]);
    else await removeFiles(worktree, [file]);
  }
}

/** Returns a tree like `tree`, but with each of `paths` as `origin` has it. */
export async function withoutEditsTo(
  at: Place,
  [origin, tree]: [string, string],
  paths: readonly string[],
): Promise<string> {
  if (paths.length === 0) return tree;
  const wanted = new Set(paths);
  const edits = (await listEdits(at, [origin, tree])).filter((edit) => wanted.has(edit.path));
  if (edits.length === 0) return tree;
  return withIndexOf(at, tree, async (index) => {
    await revertEdits(at, edits, index);
    return git(at, ['write-tree'], { index });
  });
}
