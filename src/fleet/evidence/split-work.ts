/** Takes an attempt's change apart into its code and its tests, so that either can be run with another's. */
import type { Place } from '../../base/env.ts';
import { type Edit, listEdits } from '../../git/edits.ts';
import { git } from '../../git/git.ts';
import { type TreeEntry, writeTreeWith } from '../../worktree/trees.ts';
import { readBlob } from '../checks/tampering/check-scripts.ts';
import { isTestFile } from '../checks/tampering/test-files.ts';
import { type SortedChange, sortByPath } from './change-kind.ts';
import { findInlineTests, mayHaveInlineTests, withInlineTests } from './inline-tests.ts';
import { type Block, type FilePatch, parsePatch } from './patch-files.ts';

/** A change to tests. With `inline`, only that part of the file is tests, and these are its two versions. */
export type TestEdit = Edit & { inline?: { before: string; after: string } };

export type SplitWork = SortedChange & {
  /** The tree that the target would have. */
  tree: string;
  /** The same tree with the target's tests in place of the attempt's. */
  codeTree: string;
  testEdits: TestEdit[];
};

/** A file over this size is taken for binary, so that generated data is not read line by line. */
const PATCH_SETTINGS = { 'core.bigFileThreshold': '1m', 'core.quotePath': 'false' };

async function entryFor(
  at: Place,
  tree: string,
  edit: TestEdit,
  side: 'before' | 'after',
): Promise<TreeEntry[]> {
  const { path, inline } = edit;
  if (!inline) return [{ path, version: edit[side] }];
  const source = await readBlob(at, tree, path);
  // Where the file is missing, the tests have nothing to be compiled with.
  if (source === '') return [];
  const input = withInlineTests(source, inline[side]);
  const id = await git(at, ['hash-object', '-w', '--stdin'], { input });
  return [{ path, version: { mode: edit.after?.mode ?? '100644', id } }];
}

/** Builds the tree that is `tree` with one side of each of `edits` put in. */
export async function withTests(
  at: Place,
  tree: string,
  edits: readonly TestEdit[],
  side: 'before' | 'after' = 'after',
): Promise<string> {
  const entries = await Promise.all(edits.map((edit) => entryFor(at, tree, edit, side)));
  return writeTreeWith(at, tree, entries.flat());
}

/** If an edit changes the tests inside a source file, moves those lines from `change.rest` to `change.tests`. */
async function takeInlineTests(at: Place, trees: [string, string], edit: Edit, change: SortedChange) {
  const before = findInlineTests(await readBlob(at, trees[0], edit.path));
  const after = findInlineTests(await readBlob(at, trees[1], edit.path));
  const file = change.rest.find(({ path }) => path === edit.path);
  if (!file || before.text === after.text) return [];
  const part = (isInTests: boolean): FilePatch => ({
    path: file.path,
    blocks: file.blocks
      .map(
        ({ added, removed }): Block => ({
          added: added.filter(({ number }) => after.hasLine(number) === isInTests),
          removed: removed.filter(({ number }) => before.hasLine(number) === isInTests),
        }),
      )
      .filter(({ added, removed }) => added.length + removed.length > 0),
  });
  change.tests.push(part(true));
  change.rest = change.rest.flatMap((each) => (each === file ? [part(false)] : [each]));
  change.rest = change.rest.filter(({ path, blocks }) => path !== file.path || blocks.length > 0);
  return [{ ...edit, inline: { before: before.text, after: after.text } }];
}

export async function splitWork(at: Place, trees: [string, string]): Promise<SplitWork> {
  const [edits, patch] = await Promise.all([
    listEdits(at, trees, ['--no-renames']),
    git(at, ['diff-tree', '-r', '-p', '--no-renames', '--unified=0', ...trees], {
      config: PATCH_SETTINGS,
      env: { GIT_DIFF_OPTS: undefined },
    }),
  ]);
  const change = sortByPath(parsePatch(patch));
  const testEdits: TestEdit[] = [];
  for (const edit of edits) {
    if (isTestFile(edit.path)) testEdits.push(edit);
    else if (edit.after && mayHaveInlineTests(edit.path))
      testEdits.push(...(await takeInlineTests(at, trees, edit, change)));
  }
  const [, tree] = trees;
  return { ...change, tree, testEdits, codeTree: await withTests(at, tree, testEdits, 'before') };
}
