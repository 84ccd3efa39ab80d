/** Telling conflict markers from text that only looks like them. */
import type { Place } from '../../base/env.ts';
import { git } from '../../git/git.ts';
import { withIndexOf } from '../index-copy.ts';

const USUAL_SIZE = 7;

/**
 * This pattern for `git diff -G` matches a line of every conflict, whatever its marker size. Python's `>>>` prompt
 * doesn't match.
 */
export const MARKER_LINE = '^(<<+|>>>>+) ';

/**
 * Counts the lines that open or close a conflict. git puts a label after each, and makes them one longer in
 * a conflict between renames. The `=======` between them is not counted, since it also underlines headings.
 */
export function countMarkers(content: string, size = USUAL_SIZE): number {
  const run = `{${size},${size + 1}}`;
  return content.match(new RegExp(`^(<${run}|>${run}) \\S`, 'gm'))?.length ?? 0;
}

/** Maps each of `files` that has a `conflict-marker-size` attribute in `tree` to that size. */
export function readMarkerSizes(
  at: Place,
  tree: string,
  files: readonly string[],
): Promise<Map<string, number>> {
  // check-attr can read a tree by itself only from git 2.40 on.
  return withIndexOf(at, tree, async (index) => {
    const input = files.map((file) => `${file}\0`).join('');
    const args = ['check-attr', '--cached', '-z', '--stdin', 'conflict-marker-size'];
    const output = await git(at, args, { index, input });
    const entries = [...output.matchAll(/([^\0]+)\0conflict-marker-size\0([1-9]\d{0,3})\0/g)];
    return new Map(entries.map(([, file = '', size]) => [file, Number(size)]));
  });
}
