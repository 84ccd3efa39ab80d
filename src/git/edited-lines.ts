/** Says where in each file a change lies, which tells without a merge whether two changes are likely to conflict. */
import type { Place } from '../base/env.ts';
import { gitFailure, tryGit } from './git.ts';

/**
 * One edit, by the gaps between the old file's lines at which it begins and ends. Gap 0 is before the first line.
 * `result` is equal for two edits that put the same there.
 */
type Edit = { from: number; to: number; result: string };

/** Each changed file's edits, in order. A key stands for a path, but is not one. */
export type EditedLines = Map<string, Edit[]>;

const MOST_PATCH_BYTES = 16 * 1024 * 1024;

const HUNK = /^@@ -(\d+)(?:,(\d+))? /;
/** These lines begin a change that git doesn't merge line by line. */
const WHOLE_FILE = /^(new file mode|deleted file mode|Binary files) /;

function parseEdits(section: string): [string, Edit[]] {
  const [header = '', ...hunks] = section.split(/\n(?=@@ )/);
  const [key = '', ...facts] = header.split('\n');
  if (facts.some((line) => WHOLE_FILE.test(line))) {
    const result = facts.find((line) => line.startsWith('index ')) ?? '';
    return [key, [{ from: 0, to: Number.POSITIVE_INFINITY, result }]];
  }
  const edits = hunks.map((hunk) => {
    const [, start, length = '1'] = HUNK.exec(hunk) ?? [];
    // An insertion is numbered by the line before it, and any other edit by its first line.
    const from = length === '0' ? Number(start) : Number(start) - 1;
    return { from, to: from + Number(length), result: hunk.slice(hunk.indexOf('\n')) };
  });
  return [key, edits];
}

/** Returns undefined if the change is too large to read. */
export async function readEditedLines(at: Place, from: string, to: string): Promise<EditedLines | undefined> {
  const args = ['diff-tree', '-r', '--unified=0', '--full-index', '--no-renames', from, to];
  const ran = await tryGit(at, args, { maxBytes: MOST_PATCH_BYTES, env: { GIT_DIFF_OPTS: undefined } });
  if (ran.overflowed) return undefined;
  if (ran.code !== 0) throw gitFailure(args, ran);
  return new Map(`\n${ran.stdout.replace(/\n$/, '')}`.split('\ndiff --git ').slice(1).map(parseEdits));
}

/** git takes edits for conflicting if they overlap or adjoin, unless they are the same. */
function anyCollide(ours: readonly Edit[], theirs: readonly Edit[]): boolean {
  for (let m = 0, n = 0; ; ) {
    const a = ours[m];
    const b = theirs[n];
    if (!a || !b) return false;
    const isSame = a.from === b.from && a.to === b.to && a.result === b.result;
    if (!isSame && a.from <= b.to && b.from <= a.to) return true;
    if (a.to < b.to) m++;
    else n++;
  }
}

/** Whether two changes to the same files edit the same lines. It knows nothing of renames or merge drivers. */
export function editsCollide(ours: EditedLines, theirs: EditedLines): boolean {
  return [...ours].some(([file, edits]) => anyCollide(edits, theirs.get(file) ?? []));
}
