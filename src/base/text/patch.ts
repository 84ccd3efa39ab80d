/** The one parser of unified diffs, which the front ends, the web page and the ranking of attempts share. */

export type Row = {
  /** A `header` is git's introduction to one file. A `note` is any other line that is not code or a hunk's `@@`. */
  kind: 'header' | 'hunk' | 'note' | 'same' | 'added' | 'removed';
  text: string;
  /** The row's line number in the old file. */
  before?: number;
  /** The row's line number in the new file. */
  after?: number;
  endsInCr?: boolean;
};

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

export const isCode = ({ kind }: Row) => kind === 'same' || kind === 'added' || kind === 'removed';

export const linesOf = (patch: string) => (patch === '' ? [] : patch.replace(/\n$/, '').split('\n'));

/** Codex writes a patch in a form of its own, which has no line numbers and starts with this line. */
const CODEX_START = '*** Begin Patch';

function codexRow(line: string): Row {
  if (line.startsWith('@@')) return { kind: 'hunk', text: line };
  const kind = ({ '+': 'added', '-': 'removed', ' ': 'same' } as const)[line.charAt(0)];
  return kind ? { kind, text: line.slice(1) } : { kind: 'header', text: line };
}

/** Gives one row a line. A hunk's counts say where it ends, so code such as `-- a/x` is never taken for a header. */
export function parseRows(patch: string): Row[] {
  if (patch.startsWith(CODEX_START)) return linesOf(patch).map(codexRow);
  let before = 0;
  let after = 0;
  /** How many lines of the old and the new file, added together, the current hunk has still to give. */
  let left = 0;
  let isInHeader = false;
  return linesOf(patch).map((line): Row => {
    const hunk = HUNK.exec(line);
    if (hunk) {
      before = Number(hunk[1]);
      after = Number(hunk[3]);
      left = Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1);
      isInHeader = false;
      return { kind: 'hunk', text: line.replace(/\r$/, '') };
    }
    isInHeader ||= line.startsWith('diff --git ');
    if (isInHeader) return { kind: 'header', text: line };
    // With diff.suppressBlankEmpty, git leaves the space off an empty line.
    const sign = line[0] ?? ' ';
    if (left <= 0 || !' +-'.includes(sign)) return { kind: 'note', text: line.replace(/^\\ /, '') };
    left -= sign === ' ' ? 2 : 1;
    const endsInCr = line.endsWith('\r');
    const code = { text: line.slice(1, endsInCr ? -1 : undefined), endsInCr };
    if (sign === '+') return { ...code, kind: 'added', after: after++ };
    if (sign === '-') return { ...code, kind: 'removed', before: before++ };
    return { ...code, kind: 'same', before: before++, after: after++ };
  });
}
