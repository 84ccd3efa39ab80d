/**
 * What the model knows of each file, so that it never overwrites an edit that it has not seen.
 *
 * A call that reads or writes a file keeps the file's digest with its result. The knowledge is therefore part of the
 * conversation: it is there after a resume, it goes with the messages that a rewind drops, and a child has its own.
 */
import path from 'node:path';
import { MusterError } from '../base/error.ts';
import { lstatIfExists } from '../base/files.ts';
import type { FileVersion, StoredMessage } from './messages.ts';
import { digestOf } from './tools/text-file.ts';
import type { FileChange } from './tools/tool.ts';
import type { Turn } from './turn.ts';

/** Lists the versions of a file that the model had read before it made its latest calls, and those that it wrote. */
function knownVersionsOf(messages: readonly StoredMessage[], file: string): FileVersion[] {
  const latestCalls = messages.findLastIndex(({ role }) => role === 'assistant');
  return messages.flatMap((message, n) => {
    if (message.role === 'assistant') return [];
    const results = message.role === 'user' ? (message.attachments ?? []) : [message];
    // A read in the same batch of calls doesn't count: the model composed its write before it saw that result.
    return results.flatMap(({ seen }) =>
      seen?.path === file && (n < latestCalls || !seen.lines) ? [seen] : [],
    );
  });
}

function coverWholeFile(versions: readonly FileVersion[]): boolean {
  if (versions.some(({ lines }) => !lines)) return true;
  const ranges = versions.flatMap(({ lines }) => lines ?? []).sort((a, b) => a.first - b.first);
  let covered = 0;
  for (const { first, last, total } of ranges) {
    if (first > covered + 1) return false;
    covered = Math.max(covered, last);
    if (covered >= total) return true;
  }
  return false;
}

/** Whether the model knows the content that a change starts from, so that the change overwrites no unread edit. */
export function knowsFile({ conversation, root }: Turn, { path: file, before }: FileChange): boolean {
  if (before === null) return true;
  const digest = digestOf(before);
  const versions = knownVersionsOf(conversation.thread.messages, file);
  const lastOutdated = versions.findLastIndex((seen) => seen.digest !== digest);
  if (coverWholeFile(versions.slice(lastOutdated + 1))) return true;
  if (lastOutdated >= 0) return false;
  // The model may have read the file with a command, which leaves no digest. A file that is older than the
  // conversation can't have changed since then.
  const changedAt = lstatIfExists(file)?.ctimeMs ?? Number.POSITIVE_INFINITY;
  return changedAt < Date.parse(root.conversation.header.createdAt);
}

export function unseenEdit({ cwd }: Turn, { path: file }: FileChange): MusterError {
  return new MusterError(
    'conflict',
    `${path.relative(cwd, file)} has changed, and you have not read all of it since. Nothing was written.`,
    { hint: 'read it again with read_file, and keep what was changed' },
  );
}
