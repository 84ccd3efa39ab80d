/** The size and the tree of a worktree's work, read without touching its index. */
import path from 'node:path';
import * as z from 'zod';
import { lstatIfExists } from '../base/files.ts';
import { type DiffSize, listChanges, sizeOf } from '../git/diff.ts';
import { git } from '../git/git.ts';
import { treeOf } from '../git/refs.ts';
import { findSetupOutput } from './content/setup-output.ts';
import { withScratchIndex } from './index-copy.ts';
import { remembered } from './remembered.ts';
import { isDirty, type Survey, stageWork } from './survey.ts';
import type { Worktree } from './worktree.ts';

/** Counting the lines of a larger file would hold up every `ls`, so such a file counts as binary. */
const LARGEST_COUNTED_BYTES = 16 * 1024 * 1024;

/** The lines and paths that the work changes. `paths` has both names of a renamed file. */
export type Extent = DiffSize & { paths: string[] };

/** Measures the work since `base`, whether committed, staged, unstaged or untracked. No object is stored in git. */
export function measureWork(worktree: Worktree, survey: Survey, base: string): Promise<Extent> {
  if (survey.head === base && !isDirty(survey)) return Promise.resolve({ added: 0, removed: 0, paths: [] });
  const key = survey.fingerprint && `${base} ${survey.fingerprint}`;
  const schema = z.object({ added: z.int(), removed: z.int(), paths: z.array(z.string()) });
  return remembered(path.join(worktree.scratchDir, 'size.json'), key, schema, () =>
    withScratchIndex(worktree, async (index) => {
      // git would read all of a huge untracked file, only to call it binary.
      const isHuge = (file: string) =>
        (lstatIfExists(path.join(worktree.cwd, file))?.size ?? 0) > LARGEST_COUNTED_BYTES;
      const huge = survey.bytes > LARGEST_COUNTED_BYTES ? survey.untracked.filter(isHuge) : [];
      const fromSetup = new Set((await findSetupOutput(worktree, survey, base)).map((edit) => edit.path));
      const counted = { ...survey, provisions: [...survey.provisions, ...huge] };
      if (survey.untracked.length > 0) await stageWork(worktree, counted, index, ['--intent-to-add']);
      const config = { 'core.bigFileThreshold': String(LARGEST_COUNTED_BYTES), 'core.safecrlf': 'false' };
      const all = await listChanges(worktree, [base], { index, config });
      const changes = all.filter((file) => !fromSetup.has(file.path));
      return {
        ...sizeOf(changes),
        paths: [
          ...huge.filter((file) => !fromSetup.has(file)),
          ...changes.flatMap((file) => (file.from ? [file.from, file.path] : [file.path])),
        ],
      };
    }),
  );
}

/** Stores the worktree's files as a git tree, untracked ones included, without touching its index. */
export async function writeWorkTree(worktree: Worktree, survey: Survey): Promise<string> {
  if (survey.head && !isDirty(survey)) return treeOf(worktree, survey.head);
  return withScratchIndex(worktree, async (index) => {
    await stageWork(worktree, survey, index);
    return git(worktree, ['write-tree'], { index });
  });
}
