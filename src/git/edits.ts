/** Changes to files as git's raw diff format gives them: by object id, with no line counts. */
import type { Place } from '../base/env.ts';
import { git } from './git.ts';

/** One side of a changed file. */
export type Version = { mode: string; id: string };

/** For a file that was renamed or copied, `from` is the file that it came from, and `before` is that file's version. */
export type Edit = { path: string; from?: string | undefined; before: Version | null; after: Version | null };

/** Reads the output of `--raw -z`. The pattern is sticky, so that no file's name can pass for an entry. */
export function parseEdits(output: string): Edit[] {
  const entries = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:[RC]\d*\0([^\0]*)|\w+)\0([^\0]*)\0/gy);
  const version = (mode = '', id = '') => (Number(mode) ? { mode, id } : null);
  return [...entries].map(([, oldMode, newMode, oldId, newId, from, path = '']) => ({
    path,
    from,
    before: version(oldMode, oldId),
    after: version(newMode, newId),
  }));
}

export async function listEdits(at: Place, trees: [string, string], flags: string[] = []): Promise<Edit[]> {
  return parseEdits(await git(at, ['diff-tree', '-r', '-z', ...flags, ...trees, '--']));
}

/** Lists how `index` differs from `tree`. If `index` is undefined, the worktree's own is used. */
export async function listIndexEdits(at: Place, tree: string, index: string | undefined): Promise<Edit[]> {
  return parseEdits(await git(at, ['diff-index', '--cached', '-z', tree, '--'], { index }));
}

/** Takes edits back in `index`. No file on disk changes. */
export async function revertEdits(
  at: Place,
  edits: readonly Edit[],
  index: string | undefined,
): Promise<void> {
  if (edits.length === 0) return;
  // Mode 0 removes an entry.
  const lines = edits.map(
    ({ path, before, after }) => `${before?.mode ?? 0} ${(before ?? after)?.id}\t${path}\0`,
  );
  await git(at, ['update-index', '-z', '--index-info'], { index, input: lines.join('') });
}
