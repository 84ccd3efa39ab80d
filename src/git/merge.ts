import type { Place } from '../base/env.ts';
import { writeInternalCommit } from './commits.ts';
import { gitFailure, tryGit } from './git.ts';

/** The result of a merge. If there are conflicts, `tree` holds those files with their conflict markers. */
export type Merged = { tree: string; conflicts: string[] };

/** Merges two commits in memory: no checkout, index or ref is touched. */
export async function mergeCommits(at: Place, ours: string, theirs: string): Promise<Merged> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--messages', ours, theirs];
  const ran = await tryGit(at, args);
  const [tree = '', ...rest] = ran.stdout.split('\0');
  if (ran.code > 1 || !/^[0-9a-f]{40,}$/.test(tree)) throw gitFailure(args, ran);
  if (ran.code === 0) return { tree, conflicts: [] };
  // When a folder takes a file's path, git lists the file with a commit id added to its name.
  const realName = (file: string) => file.replace(/~[0-9a-f]{40,64}$/, '');
  const files = [...new Set(rest.slice(0, rest.indexOf('')).map(realName))];
  // Some conflicts, such as a folder renamed two ways, name their path only in the messages.
  return { tree, conflicts: files.length > 0 ? files : [rest[2] ?? '.'] };
}

/** Applies the change from `base` to `theirs` on top of `ours`, whatever their histories. */
export async function mergeTrees(
  at: Place,
  trees: { base: string; ours: string; theirs: string },
): Promise<Merged> {
  // merge-tree has no --merge-base before git 2.40, so give both sides `base` as their only parent.
  const side = (tree: string, message: string) =>
    writeInternalCommit(at, { tree: `${tree}^{tree}`, parents: [trees.base], message });
  const [ours, theirs] = await Promise.all([side(trees.ours, 'ours'), side(trees.theirs, 'theirs')]);
  return mergeCommits(at, ours, theirs);
}
