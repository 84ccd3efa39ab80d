/** Reads how Claude Code's last turn ended, from its hooks and its transcript. */
import * as z from 'zod';
import { parseJson } from '../../../base/files.ts';
import type { LaunchRecords } from '../../adapter.ts';
import { type HookEvent, launchTime } from '../../events.ts';
import type { Ending } from '../../outcome.ts';
import { readProgramTail } from '../../sandboxed/program-files.ts';
import { transcriptsOf } from './files.ts';

const TURN_EVENTS = ['UserPromptSubmit', 'Stop', 'StopFailure'];
const TAIL_BYTES = 512 * 1024;
/** A command that the user runs in Claude Code itself is recorded as a message like these, but starts no turn. */
const LOCAL_COMMAND = /^<(command-|local-command-|bash-)/;
const CUT_SHORT: Ending = { outcome: 'interrupted' };

const failureSchema = z.object({ last_assistant_message: z.string() });
const stopSchema = z.object({ background_tasks: z.array(z.object({ status: z.string() })) });
const recordSchema = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: z.string().transform(Date.parse),
  isSidechain: z.boolean().optional(),
  isMeta: z.boolean().optional(),
  isCompactSummary: z.boolean().optional(),
  isApiErrorMessage: z.boolean().optional(),
  message: z.object({
    model: z.string().optional(),
    stop_reason: z.string().nullish(),
    content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]),
  }),
});

/**
 * Reads the ending from the hooks. No hook fires for Esc or a denied request, so a turn that has only its start counts
 * as interrupted.
 */
export function endingByHooks(events: readonly HookEvent[]): Ending | undefined {
  const last = events.findLast(({ name }) => TURN_EVENTS.includes(name));
  if (last?.name === 'StopFailure') {
    const reported = failureSchema.safeParse(last.payload).data?.last_assistant_message;
    return { outcome: 'failed', detail: reported ?? 'API error' };
  }
  return last && (last.name === 'Stop' ? { outcome: 'finished' } : CUT_SHORT);
}

/** Whether the last turn left a command or an agent running, whose result would have begun another turn. */
function leftBackgroundWork(events: readonly HookEvent[]): boolean {
  const stop = stopSchema.safeParse(events.findLast(({ name }) => name === 'Stop')?.payload).data;
  return stop?.background_tasks.some(({ status }) => status === 'running') ?? false;
}

function endingByTranscript(records: LaunchRecords): Ending | undefined {
  const file = transcriptsOf(records).at(-1);
  const lines = file ? readProgramTail(file, TAIL_BYTES).text.split('\n') : [];
  for (const line of lines.reverse()) {
    const record = parseJson(recordSchema, line);
    if (!record || record.isSidechain || record.isMeta || record.isCompactSummary) continue;
    if (record.timestamp < launchTime(records.events)) return undefined;
    const { model, stop_reason, content } = record.message;
    const text = typeof content === 'string' ? content : (content[0]?.text ?? '');
    if (record.isApiErrorMessage) return { outcome: 'failed', detail: text };
    if (model === '<synthetic>' || (record.type === 'user' && LOCAL_COMMAND.test(text))) continue;
    return stop_reason && stop_reason !== 'tool_use' ? { outcome: 'finished' } : CUT_SHORT;
  }
  return undefined;
}

export function lastEnding(records: LaunchRecords): Ending | undefined {
  const { events } = records;
  if (!events.some(({ name }) => name === 'SessionStart')) return endingByTranscript(records);
  const ending = endingByHooks(events);
  if (ending?.outcome !== 'finished') return ending;
  // A queued message's hook fires when it is queued, so only the transcript shows that its turn began.
  return leftBackgroundWork(events) ? CUT_SHORT : (endingByTranscript(records) ?? ending);
}
