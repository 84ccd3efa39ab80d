/** Reads opencode's state from the events that muster's plugin (plugin.js) has logged. */
import * as z from 'zod';
import type { Action } from '../../../base/action.ts';
import { formatMoment } from '../../../base/text/duration.ts';
import type { Usage } from '../../../base/usage.ts';
import type { AdapterRecords, LaunchRecords } from '../../adapter.ts';
import type { Dialog } from '../../dialog.ts';
import { countEvents, type HookEvent, payloadsOf } from '../../events.ts';
import { type Ending, endingOf, INTERRUPTED, type TurnReport } from '../../outcome.ts';

const text = z.string().optional();
const requestSchema = z.object({
  id: z.string(),
  session: z.string(),
  questions: z.array(z.string()).optional(),
  permission: z.string().default(''),
  patterns: z.array(z.string()).default([]),
  moves: z.array(z.string()).default([]),
  command: text,
  cwd: text,
  url: text,
});
const eventSchema = z.discriminatedUnion('name', [
  z.object({ name: z.literal('message'), payload: z.object({ session: z.string() }) }),
  z.object({
    name: z.literal('status'),
    payload: z.object({ session: z.string(), type: z.string(), message: text, next: z.number().optional() }),
  }),
  z.object({ name: z.literal('error'), payload: z.object({ session: text, name: text, message: text }) }),
  z.object({ name: z.literal('asked'), payload: requestSchema }),
  z.object({
    name: z.literal('answered'),
    payload: z.object({ id: z.string(), rejected: z.boolean().optional() }),
  }),
  z.object({ name: z.literal('rejected'), payload: z.object({ id: z.string() }) }),
  z.object({ name: z.literal('step'), payload: z.unknown() }),
]);
const stepSchema = z.object({
  id: z.string(),
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});

type Request = z.infer<typeof requestSchema> & { at: number };

type State = TurnReport & {
  /** Whether the conversation or one of its subagents is working. */
  isBusy: boolean;
  turns: number;
  /** The requests that are still open, oldest first. */
  requests: Request[];
};

/** opencode waits for as long as a provider asks, which at a usage limit is hours. Its own pauses are shorter. */
const LONG_WAIT_MS = 120_000;

function describeRetry(
  { message = '', next = 0 }: { message?: string | undefined; next?: number | undefined },
  at: number,
): string {
  if (next - at < LONG_WAIT_MS) return `retrying: ${message}`;
  const cause = /limit|quota|too many requests/i.test(message) ? 'at its usage limit; ' : '';
  return `${cause}retrying at ${formatMoment(next)}; ${message}`;
}

export function replay(events: readonly HookEvent[]): State {
  const busy = new Set<string>();
  let requests: Request[] = [];
  let report: TurnReport = {};
  let current: string | undefined;
  let messages = 0;
  let turns = 0;
  /** Counts the steps that have ended since a request was rejected. The first is the one that made the request. */
  let stepsSinceRejection: number | undefined;
  for (const event of events) {
    const known = eventSchema.safeParse(event).data;
    if (!known) continue;
    const { name, payload } = known;
    if (name === 'message') {
      current = payload.session;
      messages++;
      report = {};
      stepsSinceRejection = undefined;
    }
    if (name === 'rejected' || (name === 'answered' && payload.rejected)) stepsSinceRejection = 0;
    if (name === 'step' && stepsSinceRejection !== undefined) stepsSinceRejection++;
    if (name === 'asked') requests.push({ ...payload, at: event.at });
    if (name === 'answered') requests = requests.filter(({ id }) => id !== payload.id);
    if (name === 'error' && (payload.session ?? current) === current) {
      const wasAborted = payload.name === 'MessageAbortedError';
      report = wasAborted
        ? { detail: INTERRUPTED }
        : { failed: true, detail: payload.message ?? payload.name };
      turns = messages;
    }
    if (name !== 'status') continue;
    // A message is logged a moment before work on it starts, so it counts as a turn only at the next status.
    turns = messages;
    if (payload.type === 'idle') {
      busy.delete(payload.session);
      // An interrupted turn drops its requests, and no event reports that.
      requests = requests.filter(({ session }) => session !== payload.session);
    } else {
      busy.add(payload.session);
      if (payload.session === current)
        report = payload.type === 'retry' ? { detail: describeRetry(payload, event.at) } : {};
    }
  }
  // A rejection ends the turn with no error, unless it came with a note for the model to go on from.
  if (busy.size === 0 && !report.failed && stepsSinceRejection !== undefined && stepsSinceRejection <= 1)
    report = { detail: INTERRUPTED };
  return { isBusy: busy.size > 0, turns, requests, ...report };
}

export function lastEnding({ events }: LaunchRecords): Ending | undefined {
  const messages = countEvents(events, 'message');
  if (messages === 0) return undefined;
  const state = replay(events);
  return state.isBusy || state.turns < messages ? { outcome: 'interrupted' } : endingOf(state);
}

/** These permissions let opencode go on looping or leave the worktree. They say too little for a rule to judge. */
const NOT_A_TOOL = ['external_directory', 'doom_loop'];

function actionOf({ permission, patterns, moves, command, cwd, url }: Request): Action | undefined {
  if (permission === 'bash') return command === undefined ? undefined : { type: 'shell', command, cwd };
  if (permission === 'webfetch') return url === undefined ? undefined : { type: 'fetch', url };
  if (permission === 'edit' || permission === 'read') {
    const type = permission === 'edit' ? 'write' : 'read';
    return patterns.length === 0 ? undefined : { type, paths: [...patterns, ...moves] };
  }
  return NOT_A_TOOL.includes(permission) ? undefined : { type: 'tool', name: permission };
}

export function dialogOf(request: Request): Dialog {
  const { id: serial, at: since, questions, permission, patterns, command, url } = request;
  if (questions) return { kind: 'question', summary: questions.join(' '), serial, since };
  const subject = (permission === 'bash' ? command : url) ?? patterns.join(', ');
  return { kind: 'tool', summary: `${permission}: ${subject}`, action: actionOf(request), serial, since };
}

/** Returns the conversation that was last given a message. */
export function conversation({ history }: AdapterRecords): string | undefined {
  return payloadsOf(history, 'message', z.object({ session: z.string() })).at(-1)?.session;
}

/** A subagent has a session too, but only the user's own sessions are logged as being given a message. */
export function lastMessage({ history }: AdapterRecords): string | undefined {
  const own = new Set(
    payloadsOf(history, 'message', z.object({ session: z.string() })).map(({ session }) => session),
  );
  const said = payloadsOf(history, 'said', z.object({ session: z.string(), text: z.string() }));
  return said.findLast(({ session }) => own.has(session))?.text;
}

export function usage({ history }: AdapterRecords): Usage | undefined {
  const steps = [...new Map(payloadsOf(history, 'step', stepSchema).map((step) => [step.id, step])).values()];
  if (steps.length === 0) return undefined;
  // opencode writes 0 for a price that it doesn't know, and for tokens that a provider doesn't report.
  const total = (of: (step: z.infer<typeof stepSchema>) => number) =>
    steps.reduce((sum, step) => sum + of(step), 0) || null;
  return {
    inputTokens: total(({ tokens }) => tokens.input + tokens.cache.read + tokens.cache.write),
    outputTokens: total(({ tokens }) => tokens.output + tokens.reasoning),
    costUsd: total(({ cost }) => cost),
  };
}
