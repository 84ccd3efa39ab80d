/** Reads a patch as the lines that it adds to and removes from each file. */
import { parseRows } from '../../base/text/patch.ts';

/** `number` is the line's number in the new file if it was added, and in the old one if it was removed. */
export type Line = { text: string; number: number };

/** One unbroken run of changed lines. */
export type Block = { added: Line[]; removed: Line[] };

/** A binary file, or one of which only the mode changed, has no blocks. */
export type FilePatch = { path: string; blocks: Block[] };

export const addedLines = ({ blocks }: FilePatch) => blocks.flatMap((block) => block.added);

export const removedLines = ({ blocks }: FilePatch) => blocks.flatMap((block) => block.removed);

/** A header names the file twice. The name may itself hold " b/", so two equal names are looked for first. */
const HEADER = /^diff --git "?a\/(?:(.*?)"? "?b\/\1|.* "?b\/(.*?))"?$/;

export function parsePatch(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  let block: Block | undefined;
  for (const { kind, text, before = 0, after = 0 } of parseRows(patch)) {
    const header = kind === 'header' ? HEADER.exec(text) : null;
    if (header) files.push({ path: header[1] ?? header[2] ?? '', blocks: [] });
    if (kind !== 'added' && kind !== 'removed') {
      // A note that the last line has no line end stands between that line's old and new versions.
      if (kind !== 'note') block = undefined;
      continue;
    }
    if (!block) {
      block = { added: [], removed: [] };
      files.at(-1)?.blocks.push(block);
    }
    block[kind].push({ text, number: kind === 'added' ? after : before });
  }
  return files;
}
