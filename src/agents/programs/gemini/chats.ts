/** Reads the transcripts that Gemini CLI keeps for each folder. All those of a worktree belong to its one agent. */

import path from 'node:path';
import * as z from 'zod';
import { listIfExists, parseJson, realPathIfExists } from '../../../base/files.ts';
import type { Usage } from '../../../base/usage.ts';
import type { AdapterRecords } from '../../adapter.ts';
import { payloadsOf } from '../../events.ts';
import { readProgramFile } from '../../sandboxed/program-files.ts';
import { cachedBySize } from '../transcript-cache.ts';

const count = z.number().default(0);
const callSchema = z.object({
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  status: z.string(),
});
const entrySchema = z.object({
  id: z.string(),
  type: z.string(),
  timestamp: z.string().transform(Date.parse),
  content: z.union([
    z.string(),
    z
      .array(z.object({ text: z.string().default('') }))
      .transform((parts) => parts.map(({ text }) => text).join('')),
  ]),
  tokens: z.object({ input: z.number(), output: count, thoughts: count, tool: count }).nullish(),
  toolCalls: z.array(callSchema).default([]),
});
const lineSchema = z.union([
  entrySchema,
  z.object({ sessionId: z.string() }),
  z.object({ $rewindTo: z.string() }),
  z.object({ $patch: z.object({ removeIds: z.array(z.string()) }) }),
]);

export type Call = z.infer<typeof callSchema>;
export type Entry = z.infer<typeof entrySchema>;

type Chat = {
  id: string | undefined;
  /** Every entry of the conversation, oldest first. */
  entries: Entry[];
  /** The entries that remain after failed or cancelled turns have been taken back. */
  kept: Entry[];
  writtenAt: number;
};

function parseChat(text: string, writtenAt: number): Chat {
  let id: string | undefined;
  let kept: string[] = [];
  // An entry is written again whenever it changes.
  const entries = new Map<string, Entry>();
  for (const line of text.split('\n')) {
    const record = parseJson(lineSchema, line);
    if (!record) continue;
    if ('sessionId' in record) id = record.sessionId;
    else if ('$patch' in record) kept = kept.filter((each) => !record.$patch.removeIds.includes(each));
    else if ('$rewindTo' in record) kept = kept.slice(0, Math.max(0, kept.indexOf(record.$rewindTo)));
    else {
      if (!entries.has(record.id)) kept.push(record.id);
      entries.set(record.id, record);
    }
  }
  return {
    id,
    entries: [...entries.values()],
    kept: kept.flatMap((each) => entries.get(each) ?? []),
    writtenAt,
  };
}

const readChat = cachedBySize(parseChat);

function chatFolder({ history, worktree }: AdapterRecords): string | undefined {
  const home = payloadsOf(history, 'launch', z.object({ home: z.string() })).at(-1)?.home;
  if (!home) return undefined;
  const registry = z.object({ projects: z.record(z.string(), z.string()) });
  const projects = parseJson(registry, readProgramFile(path.join(home, 'projects.json')))?.projects;
  const slug = projects?.[realPathIfExists(worktree) ?? worktree];
  // A sandboxed agent writes this name, so it must not be able to lead out of the folder.
  return slug && path.join(home, 'tmp', path.basename(slug), 'chats');
}

const inside = (folder: string) => listIfExists(folder).map((name) => path.join(folder, name));
const isTranscript = (file: string) => file.endsWith('.jsonl');

/** Reads the worktree's conversations, the most recently active first. */
export function chatsOf(records: AdapterRecords): Chat[] {
  const folder = chatFolder(records);
  const activeAt = (chat: Chat) => chat.entries.at(-1)?.timestamp ?? 0;
  const chats = folder ? inside(folder).filter(isTranscript).map(readChat) : [];
  return chats.sort((a, b) => activeAt(b) - activeAt(a));
}

/**
 * Whether an entry is a message from the user, and not a tool's result, a command or a conversation's opening context.
 */
export const isMessage = ({ type, content }: Entry) =>
  type === 'user' && !/^(\s*$|\/|<(session|hook)_context>)/.test(content);

/** Gemini CLI refuses to resume a conversation with nothing in it. */
export function conversation(records: AdapterRecords): string | undefined {
  const hasContent = (entry: Entry) => isMessage(entry) || entry.type === 'gemini';
  return chatsOf(records).find(({ kept }) => kept.some(hasContent))?.id;
}

/** An entry may be rewritten far from where it began, so this uses the parsed chats that the status and usage share. */
export function lastMessage(records: AdapterRecords): string | undefined {
  const isSpoken = ({ type, content }: Entry) => type === 'gemini' && content.trim() !== '';
  return chatsOf(records)
    .map(({ entries }) => entries.findLast(isSpoken))
    .find(Boolean)?.content;
}

export function usage(records: AdapterRecords): Usage | undefined {
  const folder = chatFolder(records);
  // Subagents write their transcripts in subfolders.
  const files = folder ? inside(folder).flatMap((file) => (isTranscript(file) ? file : inside(file))) : [];
  const entries = files.filter(isTranscript).flatMap((file) => readChat(file).entries);
  const counted = [...new Map(entries.flatMap(({ id, tokens }) => (tokens ? [[id, tokens]] : []))).values()];
  if (counted.length === 0) return undefined;
  return {
    inputTokens: counted.reduce((sum, { input, tool }) => sum + input + tool, 0),
    outputTokens: counted.reduce((sum, { output, thoughts }) => sum + output + thoughts, 0),
    costUsd: null,
  };
}
