/** Reads what Claude Code keeps in its config folder: a status file for each running process, and the transcripts. */

import path from 'node:path';
import * as z from 'zod';
import { listIfExists, lstatIfExists, parseJson, readTail } from '../../../base/files.ts';
import type { Usage } from '../../../base/usage.ts';
import type { AdapterRecords, Signals } from '../../adapter.ts';
import { type HookEvent, launchTime, payloadsOf } from '../../events.ts';
import { findLastText } from '../../last-message.ts';
import { readProgramFile } from '../../sandboxed/program-files.ts';
import { cachedBySize } from '../transcript-cache.ts';

/** A line is added for each change in cost, so this is more than any agent's life needs. */
const MOST_COST_BYTES = 64 * 1024 * 1024;

const notesSchema = z.object({ configDir: z.string() });
const startSchema = z.object({ session_id: z.string(), transcript_path: z.string() });

const processSchema = z.object({
  sessionId: z.string(),
  cwd: z.string(),
  kind: z.literal('interactive'),
  startedAt: z.number(),
  status: z.string(),
  statusUpdatedAt: z.number(),
  promptedAt: z.number().optional(),
  waitingFor: z.string().optional(),
});
export type ProcessStatus = z.infer<typeof processSchema>;

const replySchema = z.object({
  type: z.literal('assistant'),
  message: z.object({
    id: z.string(),
    usage: z.object({
      input_tokens: z.number(),
      output_tokens: z.number(),
      cache_creation_input_tokens: z.number().nullish(),
      cache_read_input_tokens: z.number().nullish(),
    }),
  }),
});
type Reply = z.infer<typeof replySchema>['message'];

const configDirOf = (events: readonly HookEvent[]) =>
  payloadsOf(events, 'launch', notesSchema).at(-1)?.configDir;

/** The status file last found for each agent's folder, so that a later reading needn't search every process's file. */
const statusFiles = new Map<string, { file: string; status: ProcessStatus }>();

/**
 * Reads the status of this launch's process. A killed process leaves its file behind, so a file from before the launch
 * is ignored.
 */
export function processStatus({ dir, worktree, events }: Signals): ProcessStatus | undefined {
  const configDir = configDirOf(events);
  if (!configDir) return undefined;
  const ids = payloadsOf(events, 'SessionStart', startSchema).map((start) => start.session_id);
  const known = statusFiles.get(dir);
  const readOurs = (file: string) => {
    const text = readProgramFile(file);
    // Claude Code overwrites the file without a rename, so it can be read half written. The last status then holds.
    const isTorn = file === known?.file && text !== undefined && parseJson(z.unknown(), text) === undefined;
    const status = isTorn ? known.status : parseJson(processSchema, text);
    const isOurs = status && (ids.length > 0 ? ids.includes(status.sessionId) : status.cwd === worktree);
    return isOurs && status.startedAt >= launchTime(events) ? [{ file, status }] : [];
  };
  const folder = path.join(configDir, 'sessions');
  const search = () =>
    listIfExists(folder)
      .filter((name) => /^\d+\.json$/.test(name))
      .flatMap((name) => readOurs(path.join(folder, name)))
      .sort((a, b) => a.status.startedAt - b.status.startedAt);
  const found = (known && readOurs(known.file)[0]) ?? search()[0];
  if (found) statusFiles.set(dir, found);
  return found?.status;
}

const transcriptsIn = (folder: string) =>
  listIfExists(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => path.join(folder, name));

/** Lists the agent's transcripts, the latest last. If hooks are off, they are found by the worktree's path. */
export function transcriptsOf({ history, worktree }: AdapterRecords): string[] {
  const reported = payloadsOf(history, 'SessionStart', startSchema).map((start) => start.transcript_path);
  const configDir = configDirOf(history);
  if (reported.length > 0 || !configDir) return reported;
  const changedAt = (file: string) => lstatIfExists(file)?.mtimeMs ?? 0;
  return transcriptsIn(path.join(configDir, 'projects', worktree.replace(/[^a-zA-Z0-9]/g, '-'))).sort(
    (a, b) => changedAt(a) - changedAt(b),
  );
}

/** The latest transcript. A fork is given its path, since Claude Code looks for an id among one folder's conversations. */
export function forkPoint(records: AdapterRecords): string | undefined {
  const latest = transcriptsOf(records).at(-1);
  // Claude Code refuses to resume a conversation in which nothing was said.
  return latest && readProgramFile(latest)?.includes('"type":"user"') ? latest : undefined;
}

export function conversation(records: AdapterRecords): string | undefined {
  const latest = forkPoint(records);
  return latest && path.basename(latest, '.jsonl');
}

const spokenSchema = z.object({
  type: z.literal('assistant'),
  isSidechain: z.literal(false).optional(),
  isApiErrorMessage: z.literal(false).optional(),
  message: z.object({
    model: z.string().optional(),
    content: z.array(z.object({ text: z.string().optional() })),
  }),
});
const stopSchema = z.object({ last_assistant_message: z.string() });

function spokenIn(line: string): string | undefined {
  const message = line.includes('"assistant"') ? parseJson(spokenSchema, line)?.message : undefined;
  // Claude Code writes some replies itself, such as "No response requested."
  if (!message || message.model === '<synthetic>') return undefined;
  return message.content.flatMap(({ text }) => text ?? []).join('\n');
}

/** The transcript also has the words of a turn that was cut short. The hook's record serves if it has been deleted. */
export function lastMessage(records: AdapterRecords): string | undefined {
  return (
    findLastText(transcriptsOf(records), spokenIn) ??
    payloadsOf(records.history, 'Stop', stopSchema).at(-1)?.last_assistant_message
  );
}

const repliesIn = cachedBySize((text): Reply[] =>
  text
    .split('\n')
    .filter((line) => line.includes('"output_tokens"'))
    .flatMap((line) => parseJson(replySchema, line)?.message ?? []),
);

/**
 * Adds up the increases in each conversation's total cost, because the total drops when it is resumed after a crash.
 */
function costOf(dir: string): number | null {
  const totals = new Map<string, number>();
  let cost = 0;
  for (const [, id = '', dollars] of readTail(path.join(dir, 'costs'), MOST_COST_BYTES).text.matchAll(
    /^(\S+) (\d+(?:\.\d+)?(?:e-\d+)?)\n/gm,
  )) {
    cost += Math.max(0, Number(dollars) - (totals.get(id) ?? 0));
    totals.set(id, Number(dollars));
  }
  return cost > 0 ? Number(cost.toFixed(8)) : null;
}

export function usage(records: AdapterRecords): Usage {
  const files = [...new Set(transcriptsOf(records))].flatMap((file) => [
    file,
    ...transcriptsIn(path.join(file.replace(/\.jsonl$/, ''), 'subagents')),
  ]);
  // Replies are counted once by id, because each is written once for each of its blocks, and again in a fork.
  const byId = new Map(files.flatMap(repliesIn).map((reply) => [reply.id, reply.usage]));
  // What this agent inherited counts for the agent that it was forked from.
  for (const { fork } of payloadsOf(records.history, 'launch', z.object({ fork: z.string() })))
    for (const { id } of repliesIn(fork)) byId.delete(id);
  const replies = [...byId.values()];
  const sum = (count: (used: Reply['usage']) => number) =>
    replies.reduce((total, used) => total + count(used), 0) || null;
  return {
    inputTokens: sum(
      (used) =>
        used.input_tokens + (used.cache_creation_input_tokens ?? 0) + (used.cache_read_input_tokens ?? 0),
    ),
    outputTokens: sum((used) => used.output_tokens),
    costUsd: costOf(records.dir),
  };
}
