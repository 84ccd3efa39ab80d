import path from 'node:path';
import type { Place } from '../base/env.ts';
import { MusterError } from '../base/error.ts';
import { removeAll } from '../base/files.ts';
import { run } from '../base/run.ts';

/** Deletes paths of a worktree. In a sandboxed one that is done inside, where no link leads to the user's files. */
export async function removeFiles(worktree: Place, entries: readonly string[]): Promise<void> {
  if (!worktree.confine) {
    for (const entry of entries) removeAll(path.join(worktree.cwd, entry));
  } else if (entries.length > 0) {
    const { code, stderr } = await run(worktree, 'xargs', ['-0', 'rm', '-rf', '--'], {
      input: entries.join('\0'),
    });
    if (code !== 0)
      throw new MusterError('failed', `Couldn't delete files in ${worktree.cwd}.`, { output: stderr });
  }
}
