/** This folder stores conversations. This file creates, opens and lists them, and log.ts defines their format. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError } from '../../base/error.ts';
import {
  listIfExists,
  makePrivateDir,
  parseJson,
  realPathIfExists,
  uniqueId,
  writeAtomic,
} from '../../base/files.ts';
import { tryLock } from '../../base/lock.ts';
import { conversationLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';
import { timestamp } from '../../state/record.ts';
import { refuseNewer } from '../../state/store.ts';
import {
  apply,
  type Entry,
  emptyThread,
  entrySchema,
  type Header,
  headerSchema,
  type Thread,
  VERSION,
} from './log.ts';

export type Conversation = {
  header: Header;
  thread: Thread;
  /**
   * The provider's last count of the tokens in the context, with the last message that it covered and the number of
   * compactions at that time. It is kept in memory only.
   */
  measured?: { tokens: number; messageId: string | undefined; compactions: number };
  append(entry: Entry): void;
  release(): Promise<void>;
};

type Listed = { id: string; cwd: string; title: string; updatedAt: string };

const TITLE_LENGTH = 80;

const allDirs = (paths: Paths) =>
  listIfExists(paths.projects).map((key) => path.join(paths.projects, key, 'conversations'));

const dirOf = (paths: Paths, cwd: string) => path.join(paths.project(cwd), 'conversations');

export const toTitle = (text: string) =>
  text
    .trim()
    .slice(0, TITLE_LENGTH * 4)
    .replace(/\s+/g, ' ')
    .slice(0, TITLE_LENGTH)
    .toWellFormed();

export const titleOf = ({ settings, messages }: Thread) => settings.title ?? toTitle(messages[0]?.text ?? '');

/** Reads a conversation's file. `length` is its size in bytes, without a last line that a crash cut short. */
export function readLog(file: string): { header: Header; thread: Thread; length: number } {
  const bytes = fs.readFileSync(file);
  const length = bytes.lastIndexOf('\n') + 1;
  const [first, ...lines] = bytes.toString('utf8', 0, length).split('\n').slice(0, -1);
  const damaged = (line: number) =>
    new MusterError('failed', `${file} is damaged at line ${line}. It was left as it is.`, {
      hint: 'repair that line, or start a new conversation',
    });
  refuseNewer(file, parseJson(z.unknown(), first), VERSION);
  const header = parseJson(headerSchema, first);
  if (!header) throw damaged(1);
  const thread = emptyThread();
  for (const [n, line] of lines.entries()) {
    const entry = parseJson(entrySchema, line);
    if (!entry) throw damaged(n + 2);
    apply(thread, entry);
  }
  return { header, thread, length };
}

async function open(paths: Paths, file: string, id: string): Promise<Conversation> {
  const lock = await tryLock(conversationLock(paths, id));
  if (!lock) {
    throw new MusterError('failed', `The conversation ${id} is open elsewhere.`, {
      hint: 'close it there first',
    });
  }
  try {
    const { header, thread, length } = readLog(file);
    let size = length;
    function append(entry: Entry): void {
      if (!lock?.isHeld()) throw new MusterError('failed', `The conversation ${id} is no longer open here.`);
      const line = Buffer.from(`${JSON.stringify(entry)}\n`);
      // A crash or a full disk may have left part of an entry at the end, which is dropped before appending.
      if (fs.statSync(file).size !== size) fs.truncateSync(file, size);
      fs.appendFileSync(file, line);
      size += line.length;
      apply(thread, entry);
    }
    return { header, thread, append, release: lock.release };
  } catch (error) {
    await lock.release();
    throw error;
  }
}

/** Ids are random, so the id of a deleted conversation is never used again. */
export function createConversation(paths: Paths, cwd: string, parent?: string): Promise<Conversation> {
  const header: Header = {
    type: 'header',
    version: VERSION,
    id: `c${uniqueId()}`,
    cwd,
    // This time keeps its milliseconds, because it is compared with the times at which files changed.
    createdAt: new Date().toISOString(),
    parent,
  };
  makePrivateDir(dirOf(paths, cwd));
  const file = path.join(dirOf(paths, cwd), `${header.id}.jsonl`);
  writeAtomic(file, `${JSON.stringify(header)}\n`);
  return open(paths, file, header.id);
}

export function conversationFile(paths: Paths, id: string): string {
  const files = /^\w+$/.test(id) ? allDirs(paths).map((dir) => path.join(dir, `${id}.jsonl`)) : [];
  const file = files.find((candidate) => fs.existsSync(candidate));
  if (file) return file;
  throw new MusterError('usage', `There is no conversation ${id}.`, { hint: 'list them: muster ask --list' });
}

export async function openConversation(paths: Paths, id: string): Promise<Conversation> {
  return open(paths, conversationFile(paths, id), id);
}

/** Reads a conversation without taking its lock, so this works while it is open elsewhere. */
export function readConversation(paths: Paths, id: string): Pick<Conversation, 'header' | 'thread'> {
  return readLog(conversationFile(paths, id));
}

/**
 * Starts a conversation in `cwd` with the messages of another, and returns its id. The other's file changes, grants and
 * usage stay behind, so that a rewind in the copy never touches the first folder.
 */
export async function forkConversation(paths: Paths, id: string, cwd: string): Promise<string> {
  const { messages, compactions, settings } = readConversation(paths, id).thread;
  const copy = await createConversation(paths, realPathIfExists(cwd) ?? cwd);
  try {
    copy.append({ type: 'settings', ...settings });
    for (const message of messages) copy.append({ type: 'message', message });
    for (const compaction of compactions) copy.append(compaction);
    return copy.header.id;
  } finally {
    await copy.release();
  }
}

/** Whether a work folder has this conversation, even one that `listConversations` leaves out. */
export const hasConversation = (paths: Paths, cwd: string, id: string) =>
  listIfExists(dirOf(paths, cwd)).includes(`${id}.jsonl`);

/** Hides a conversation from lists until it is resumed. */
export async function archiveConversation(paths: Paths, id: string): Promise<void> {
  const conversation = await openConversation(paths, id);
  try {
    conversation.append({ type: 'settings', archived: true });
  } finally {
    await conversation.release();
  }
}

/**
 * Lists the conversations of one work folder, or of all, newest first. Child, empty and archived conversations are left
 * out.
 */
export function listConversations(paths: Paths, cwd?: string): Listed[] {
  const dirs = cwd === undefined ? allDirs(paths) : [dirOf(paths, realPathIfExists(cwd) ?? cwd)];
  const files = dirs.flatMap((dir) =>
    listIfExists(dir)
      .filter((name) => name.endsWith('.jsonl'))
      .map((name) => path.join(dir, name)),
  );
  const dated = files.map((file) => ({ file, at: fs.statSync(file).mtimeMs })).sort((a, b) => b.at - a.at);
  return dated.flatMap(({ file, at }) => {
    try {
      const { header, thread } = readLog(file);
      const title = titleOf(thread);
      const isListed = title !== '' && !header.parent && !thread.settings.archived;
      return isListed ? [{ id: header.id, cwd: header.cwd, title, updatedAt: timestamp(at) }] : [];
    } catch {
      // A damaged conversation is still listed, so that the user can open it and be told what is wrong.
      return [
        {
          id: path.basename(file, '.jsonl'),
          cwd: cwd ?? '/',
          title: "(can't be read)",
          updatedAt: timestamp(at),
        },
      ];
    }
  });
}
