/** A snapshot is a commit of a worktree as it stands, made without touching the worktree's index. */
import fs from 'node:fs';
import path from 'node:path';
import type { Place } from '../base/env.ts';
import { writeInternalCommit } from '../git/commits.ts';
import { git, splitNul } from '../git/git.ts';
import { withScratchIndex } from './index-copy.ts';
import { isDirty, type Survey, stageWork } from './survey.ts';
import type { Worktree } from './worktree.ts';

type IndexEntry = { path: string; isSubmodule: boolean; isHidden: boolean };

export async function listIndex(worktree: Place): Promise<IndexEntry[]> {
  return splitNul(await git(worktree, ['ls-files', '-z', '-v', '--stage'])).map((line) => ({
    path: line.slice(line.indexOf('\t') + 1),
    isSubmodule: line.startsWith('160000', 2),
    // The tag S means skip-worktree, and a lower-case tag assume-unchanged. git status shows no edit to such a file.
    isHidden: /^[Sa-z]/.test(line),
  }));
}

export type Snapshot = {
  /** The commit that holds the files as they were. `head` and `staged` are this commit or its ancestors. */
  commit: string;
  /** The commit that was checked out. */
  head: string;
  /** A commit of the index, if anything was staged. */
  staged?: string | undefined;
};

/** The commit that holds a snapshot's index. */
export const stagedIn = ({ staged, head }: Snapshot) => staged ?? head;

/**
 * `tip` is the commit of the worktree's branch. It becomes a parent too, as a detached HEAD may have left it behind.
 */
export async function takeSnapshot(
  worktree: Worktree,
  survey: Survey,
  tip: string,
  message: string,
): Promise<Snapshot> {
  const head = survey.head ?? tip;
  const entries = await listIndex(worktree);
  const hidden = entries.filter(
    (entry) => entry.isHidden && fs.existsSync(path.join(worktree.cwd, entry.path)),
  );
  if (!isDirty(survey) && hidden.length === 0 && head === tip) return { commit: head, head };

  return withScratchIndex(worktree, async (index) => {
    const commitIndex = async (parents: string[], subject: string) => {
      const tree = await git(worktree, ['write-tree'], { index });
      return writeInternalCommit(worktree, { tree, parents: [...new Set(parents)], message: subject });
    };
    const hasStaged = survey.staged.length > 0 && survey.unmerged.length === 0;
    const staged = hasStaged ? await commitIndex([head], `${message} (staged)`) : undefined;
    for (const flag of hidden.length > 0 ? ['--no-assume-unchanged', '--no-skip-worktree'] : []) {
      const input = hidden.map((entry) => `${entry.path}\0`).join('');
      await git(worktree, ['update-index', flag, '-z', '--stdin'], { index, input });
    }
    await stageWork(worktree, survey, index);
    return { commit: await commitIndex([head, staged ?? head, tip], message), head, staged };
  });
}
