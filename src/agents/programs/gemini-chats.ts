/** The transcripts that Gemini CLI keeps for each folder. A worktree is one agent's, and so are all of these. */
import path from 'node:path';
import * as z from 'zod';
import { listIfExists, lstatIfExists, parseJson, readIfExists, realPathIfExists } from '../../base/files.ts';
import type { AdapterRecords, Usage } from '../adapter.ts';
import { payloadsOf } from '../events.ts';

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

export type Chat = {
  id: string | undefined;
  /** All that happened, oldest first. */
  entries: Entry[];
  /** Those that a failed or cancelled turn has not taken back. */
  kept: Entry[];
  writtenAt: number;
};

function parseChat(text: string): Omit<Chat, 'writtenAt'> {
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
  return { id, entries: [...entries.values()], kept: kept.flatMap((each) => entries.get(each) ?? []) };
}

const parsed = new Map<string, { size: number | undefined; chat: Chat }>();

function readChat(file: string): Chat {
  const { size, mtimeMs = 0 } = lstatIfExists(file) ?? {};
  const known = parsed.get(file);
  if (known && known.size === size) return known.chat;
  const chat = { ...parseChat(readIfExists(file) ?? ''), writtenAt: mtimeMs };
  parsed.set(file, { size, chat });
  return chat;
}

function chatFolder({ history, worktree }: AdapterRecords): string | undefined {
  const home = payloadsOf(history, 'launch', z.object({ home: z.string() })).at(-1)?.home;
  if (!home) return undefined;
  const registry = z.object({ projects: z.record(z.string(), z.string()) });
  const projects = parseJson(registry, readIfExists(path.join(home, 'projects.json')))?.projects;
  const slug = projects?.[realPathIfExists(worktree) ?? worktree];
  return slug && path.join(home, 'tmp', slug, 'chats');
}

const inside = (folder: string) => listIfExists(folder).map((name) => path.join(folder, name));
const isTranscript = (file: string) => file.endsWith('.jsonl');

/** The most recently active first. */
export function chatsOf(traces: AdapterRecords): Chat[] {
  const folder = chatFolder(traces);
  const activeAt = (chat: Chat) => chat.entries.at(-1)?.timestamp ?? 0;
  const chats = folder ? inside(folder).filter(isTranscript).map(readChat) : [];
  return chats.sort((a, b) => activeAt(b) - activeAt(a));
}

/** Not a tool's result, a command, or the context that opens each conversation. */
export const isMessage = ({ type, content }: Entry) =>
  type === 'user' && !/^(\s*$|\/|<(session|hook)_context>)/.test(content);

/** Gemini CLI refuses to resume a conversation with nothing in it. */
export function conversation(traces: AdapterRecords): string | undefined {
  const hasContent = (entry: Entry) => isMessage(entry) || entry.type === 'gemini';
  return chatsOf(traces).find(({ kept }) => kept.some(hasContent))?.id;
}

export function usage(traces: AdapterRecords): Usage | undefined {
  const folder = chatFolder(traces);
  // Subagents write in a folder below.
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
