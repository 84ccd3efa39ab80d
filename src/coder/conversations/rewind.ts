/** Records what the file tools change, and restores those files when a conversation is rewound. */
import fs from 'node:fs';
import path from 'node:path';
import { ignoring } from '../../base/error.ts';
import { follow } from '../../permissions/paths.ts';
import { digestOf } from '../tools/text-file.ts';
import type { FileChange } from '../tools/tool.ts';
import type { Change } from './log.ts';

export function toEntry(turn: string, { path: file, before, after }: FileChange): Change {
  return {
    type: 'change',
    turn,
    path: file,
    before: before?.toString('base64') ?? null,
    after: digestOf(after),
  };
}

const contentOf = ({ before }: Change) => (before === null ? null : Buffer.from(before, 'base64'));

const fingerprint = (content: Buffer | null) => content && digestOf(content);

/** Undoes a file's changes in memory, newest first. Returns undefined if something else has written the file since. */
function unwind(current: Buffer | null, changes: Change[]): Buffer | null | undefined {
  let content = current;
  // A change that doesn't match was recorded but never made, was already undone, or was overwritten by an edit.
  for (const change of changes.toReversed())
    if (fingerprint(content) === change.after) content = contentOf(change);
  const [first] = changes;
  return first && fingerprint(content) === fingerprint(contentOf(first)) ? content : undefined;
}

/** Restores files to what they were before `changes`. A file that anything else has edited is kept as it is. */
export function restoreFiles(
  cwd: string,
  changes: readonly Change[],
): { restored: string[]; kept: string[] } {
  const outcome = { restored: [] as string[], kept: [] as string[] };
  for (const file of new Set(changes.map((change) => change.path))) {
    // If the file has been replaced by a symbolic link, writing to it would change some other file.
    const isPlain =
      follow('/', file) === file && fs.statSync(file, { throwIfNoEntry: false })?.isFile() !== false;
    const current = isPlain ? (ignoring(['ENOENT'], () => fs.readFileSync(file)) ?? null) : null;
    const original = isPlain
      ? unwind(
          current,
          changes.filter((change) => change.path === file),
        )
      : undefined;
    if (original === undefined) outcome.kept.push(path.relative(cwd, file));
    if (original === undefined || fingerprint(original) === fingerprint(current)) continue;
    if (original === null) fs.rmSync(file);
    else {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, original);
    }
    outcome.restored.push(path.relative(cwd, file));
  }
  return outcome;
}
