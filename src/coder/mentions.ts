/** Reads the files that the user names with @, before the model is asked and under the same rules as any other read. */
import fs from 'node:fs';
import { ignoring } from '../base/error.ts';
import { runCall } from './calls.ts';
import { listDir, readFile } from './tools/read.ts';
import { isWorkPath, workPath } from './tools/work-path.ts';
import type { Turn } from './turn.ts';

const MAX_MENTIONS = 20;
/** Limits the file look-ups for a pasted text that is full of @ signs. */
const MAX_CANDIDATES = 200;

const MENTION = /(?<=^|[\s([])@(?:"([^"\n\0]{1,1024})"|([^\s"\0]{1,1024}))/g;

function statOf(cwd: string, name: string): fs.Stats | undefined {
  return ignoring(['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'EACCES'], () =>
    isWorkPath(cwd, name) ? fs.statSync(workPath(cwd, name).real) : undefined,
  );
}

/** A name counts only if it exists in the work folder, so a user's handle or a package's scope stays plain text. */
export function findMentions(cwd: string, text: string): string[] {
  const names = [...text.matchAll(MENTION)].slice(0, MAX_CANDIDATES).flatMap(([, quoted, bare = '']) => {
    const spellings = quoted ? [quoted] : [bare, bare.replace(/('s)?[.,;:!?)\]]*$/, '')];
    return spellings.find((name) => name !== '' && statOf(cwd, name)) ?? [];
  });
  return [...new Set(names)];
}

export async function readMentions(turn: Turn): Promise<void> {
  const message = turn.conversation.thread.messages.at(-1);
  // When a turn is retried, its message already has its attachments.
  if (message?.role !== 'user' || message.attachments) return;
  const names = findMentions(turn.cwd, message.text);
  if (names.length > MAX_MENTIONS)
    turn.emit({ type: 'notice', text: `Only the first ${MAX_MENTIONS} files that you named were read.` });
  const attachments = [];
  for (const [n, path] of names.slice(0, MAX_MENTIONS).entries()) {
    const tool = statOf(turn.cwd, path)?.isDirectory() ? listDir : readFile;
    const call = { id: `${message.id}-${n}`, name: tool.name, arguments: JSON.stringify({ path }) };
    attachments.push({ path, ...(await runCall(turn, [tool], call)) });
  }
  if (attachments.length > 0 && !turn.signal.aborted)
    turn.conversation.append({ type: 'attachments', message: message.id, attachments });
}
