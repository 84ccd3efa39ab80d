/** Reads the file in which Codex records a conversation. Only this file has the token counts and full API errors. */
import * as z from 'zod';
import { lstatIfExists, parseJson } from '../../../base/files.ts';
import type { Usage } from '../../../base/usage.ts';
import type { AdapterRecords } from '../../adapter.ts';
import { type HookEvent, payloadsOf } from '../../events.ts';
import { findLastText } from '../../last-message.ts';
import { readProgramHead, readProgramTail } from '../../sandboxed/program-files.ts';

const promptSchema = z.object({
  session_id: z.string(),
  transcript_path: z.string().nullish(),
  agent_id: z.string().nullish(),
});

const turnSchema = z.object({
  type: z.enum(['task_started', 'task_complete', 'turn_aborted']),
  error: z.object({ message: z.string() }).nullish(),
});

const countSchema = z.object({ input_tokens: z.number(), output_tokens: z.number() });

const tokensSchema = z.object({
  type: z.literal('token_count'),
  info: z.object({ total_token_usage: countSchema, last_token_usage: countSchema.optional() }),
});

/**
 * A transcript grows without limit, so only its end is read. The wanted record is nearly always in the last few lines.
 */
const NEAR_BYTES = 64 * 1024;
const FAR_BYTES = 16 * 1024 * 1024;

/** The messages that Codex took, without those that it sent to its own sub-agents. */
export const promptsIn = (events: readonly HookEvent[]) =>
  payloadsOf(events, 'UserPromptSubmit', promptSchema).filter(({ agent_id }) => !agent_id);

function findRecord<T>(lines: readonly string[], payload: z.ZodType<T>): T | undefined {
  const schema = z.object({ payload });
  for (const line of lines) {
    const record = line.includes('"event_msg"') ? parseJson(schema, line) : undefined;
    if (record) return record.payload;
  }
  return undefined;
}

const lastRecord = <T>(file: string, maxBytes: number, payload: z.ZodType<T>) =>
  findRecord(readProgramTail(file, maxBytes).text.split('\n').reverse(), payload);

/** The latest start or end of a turn in this launch. */
export function lastTurn(events: readonly HookEvent[]): z.infer<typeof turnSchema> | undefined {
  const file = promptsIn(events).at(-1)?.transcript_path;
  return file ? lastRecord(file, NEAR_BYTES, turnSchema) : undefined;
}

/**
 * Whether a sub-agent of this launch is in a turn. Each has its own transcript, and goes on after the turn that
 * spawned it. The end of a turn is among a transcript's last lines, so finding none means that it is under way.
 */
export function hasBusySubagent(events: readonly HookEvent[]): boolean {
  const files = payloadsOf(events, 'UserPromptSubmit', promptSchema).flatMap(
    ({ agent_id, transcript_path }) => (agent_id && transcript_path ? transcript_path : []),
  );
  return [...new Set(files)].some(
    (file) =>
      lstatIfExists(file) &&
      (lastRecord(file, NEAR_BYTES, turnSchema)?.type ?? 'task_started') === 'task_started',
  );
}

/** The version of Codex that began this launch's conversation. */
export function recordedVersion(events: readonly HookEvent[]): string | undefined {
  const file = promptsIn(events).at(-1)?.transcript_path;
  if (!file) return undefined;
  return /"cli_version":"([^"]+)"/.exec(readProgramHead(file, NEAR_BYTES))?.[1];
}

export function conversation({ history }: AdapterRecords): string | undefined {
  return promptsIn(history).findLast(({ transcript_path: file }) => file && lstatIfExists(file))?.session_id;
}

/** The end of a turn repeats its last reply. A turn that is under way, or was cut short, has only the replies. */
const spokenSchema = z.object({
  payload: z.union([
    z.object({ last_agent_message: z.string() }).transform((end) => end.last_agent_message),
    z
      .object({ role: z.literal('assistant'), content: z.array(z.object({ text: z.string().optional() })) })
      .transform(({ content }) => content.flatMap(({ text }) => text ?? []).join('\n')),
  ]),
});

export function lastMessage({ history }: AdapterRecords): string | undefined {
  const files = promptsIn(history).flatMap(({ transcript_path }) => transcript_path ?? []);
  return findLastText(
    files.filter((file, n) => file !== files[n + 1]),
    (line) => (/"(assistant|task_complete)"/.test(line) ? parseJson(spokenSchema, line)?.payload : undefined),
  );
}

/** A fork goes on counting from its source's total. That is what its first count has beyond the reply that it is for. */
function inheritedBy(file: string): z.infer<typeof countSchema> {
  const firstLines = (maxBytes: number) => readProgramHead(file, maxBytes).split('\n');
  const near = firstLines(NEAR_BYTES);
  const first = near[0]?.includes('"forked_from_id":"')
    ? (findRecord(near, tokensSchema) ?? findRecord(firstLines(FAR_BYTES), tokensSchema))
    : undefined;
  const { total_token_usage: total, last_token_usage: own } = first?.info ?? {};
  if (!total || !own) return { input_tokens: 0, output_tokens: 0 };
  return {
    input_tokens: total.input_tokens - own.input_tokens,
    output_tokens: total.output_tokens - own.output_tokens,
  };
}

/**
 * Adds up the transcripts' totals, each of which keeps counting after a resume. A sub-agent's tokens are only in its
 * own transcript. Codex reports no cost.
 */
export function usage({ history }: AdapterRecords): Usage | undefined {
  const prompts = payloadsOf(history, 'UserPromptSubmit', promptSchema);
  const files = new Set(prompts.flatMap(({ transcript_path }) => transcript_path ?? []));
  const totals = [...files].flatMap((file) => {
    const record = lastRecord(file, NEAR_BYTES, tokensSchema) ?? lastRecord(file, FAR_BYTES, tokensSchema);
    return record ? { total: record.info.total_token_usage, inherited: inheritedBy(file) } : [];
  });
  if (totals.length === 0) return undefined;
  const sum = (key: keyof z.infer<typeof countSchema>) =>
    totals.reduce((tokens, { total, inherited }) => tokens + total[key] - inherited[key], 0);
  return { inputTokens: sum('input_tokens'), outputTokens: sum('output_tokens'), costUsd: null };
}
