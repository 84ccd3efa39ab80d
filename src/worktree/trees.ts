/** Builds a tree from another and some changed files, with no worktree. */
import type { Place } from '../base/env.ts';
import type { Version } from '../git/edits.ts';
import { git } from '../git/git.ts';
import { withIndexOf } from './index-copy.ts';

/** A null `version` removes the file. */
export type TreeEntry = { path: string; version: Version | null };

export async function writeTreeWith(at: Place, tree: string, entries: readonly TreeEntry[]): Promise<string> {
  if (entries.length === 0) return tree;
  // Mode 0 removes an entry, and its id is only there for form.
  const lines = entries.map(({ path, version }) => `${version?.mode ?? 0} ${version?.id ?? tree}\t${path}\0`);
  return withIndexOf(at, tree, async (index) => {
    await git(at, ['update-index', '-z', '--index-info'], { index, input: lines.join('') });
    return git(at, ['write-tree'], { index });
  });
}
