import path from 'node:path';
import type { Place } from '../base/env.ts';
import { lstatIfExists } from '../base/files.ts';
import { readPlainFile } from '../base/plain-file.ts';
import { onDisk } from '../git/confined.ts';
import { changedSubmodules } from '../git/diff.ts';
import { git } from '../git/git.ts';
import { adminDirAt } from '../git/worktrees.ts';

/** Whether any of `tips` leads to a commit that came from no remote. */
async function hasUnpushedCommits(at: Place, gitDir: string, tips: string[]): Promise<boolean> {
  // A shallow clone fetches its one commit by id, and no remote branch leads to that.
  const fetched = readPlainFile(path.join(onDisk(at, gitDir), 'shallow'))?.match(/^[0-9a-f]{40,64}$/gm) ?? [];
  const args = ['rev-list', '--max-count=1', '--ignore-missing', '--stdin', ...tips, '--not', '--remotes'];
  const input = fetched.map((id) => `^${id}\n`).join('');
  // The checkout that its config names may have been removed.
  return (await git(at, args, { input, env: { GIT_DIR: gitDir, GIT_WORK_TREE: at.cwd } })) !== '';
}

/** The submodules that the change between two trees points at a commit which only this worktree is known to have. */
export async function findStrandedSubmodules(worktree: Place, from: string, to: string): Promise<string[]> {
  const stranded: string[] = [];
  for (const { path: folder, commit } of await changedSubmodules(worktree, from, to)) {
    const gitDir = adminDirAt(path.join(worktree.cwd, folder));
    if (lstatIfExists(onDisk(worktree, gitDir)) && (await hasUnpushedCommits(worktree, gitDir, [commit])))
      stranded.push(folder);
  }
  return stranded;
}
