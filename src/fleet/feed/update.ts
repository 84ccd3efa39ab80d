/** What a subscriber asks of the feed, and what it is given. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { BUILTIN, lastState } from '../../agents/programs/builtin.ts';
import type { Problem } from '../../base/error.ts';
import type { Agent } from '../../state/record.ts';
import type { AgentJson } from '../status/agent-json.ts';
import type { AgentStatus } from '../status/read-status.ts';

/** An agent is wanted if it passes every filter that is set, so `{}` asks for the statuses of all agents. */
export const wantedSchema = z.object({
  gitDir: z.string().optional(),
  ids: z.array(z.string()).optional(),
  /** The conversation whose workers are wanted. */
  lead: z.string().optional(),
  /** Asks for the rows of `ls` too. Conflicts are predicted against the branch of `checkout`, if that is set. */
  rows: z.object({ usage: z.boolean(), checkout: z.string().optional() }).optional(),
  /** Asks for more frequent readings while an agent works, for a subscriber that holds up a script or an agent. */
  isUrgent: z.boolean().optional(),
});

export type Wanted = z.infer<typeof wantedSchema>;

export function selects({ gitDir, ids, lead }: Wanted): (agent: Agent) => boolean {
  const chosen = ids && new Set(ids);
  return (agent) =>
    (gitDir === undefined || agent.git_dir === gitDir) &&
    (lead === undefined || agent.lead === lead) &&
    (chosen?.has(agent.id) ?? true);
}

/** An agent's status, without the program's signals, whose history has no bound. */
export type FeedStatus = Omit<AgentStatus, 'signals'> & {
  /** Where a built-in agent that is running can be followed. */
  socket?: string | undefined;
};

export function toFeedStatus({ signals, ...seen }: AgentStatus): FeedStatus {
  const isBuiltin = signals && seen.agent.program.adapter === BUILTIN;
  return isBuiltin ? { ...seen, socket: lastState(signals.events)?.socket } : seen;
}

export function unknownStatus(agent: Agent): FeedStatus {
  return { agent, status: 'unknown', outcome: 'unknown', pane: undefined, devPane: undefined };
}

/** The version changes whenever the agent's files or base may have, even if its line counts stay the same. */
export type WorkVersion = { id: string; version: string };

/** A status, a row or a whole list that has not changed is the same object as in the update before. */
export type FleetUpdate = {
  /** When the statuses were last known to be true, which is never before the subscription began. */
  readAt: number;
  statuses: FeedStatus[];
  /** Empty unless rows were asked for. */
  rows: AgentJson[];
  /** Comes with the rows, for each agent on this machine whose work has been measured. */
  works: WorkVersion[];
  /** Why this reading failed. The rest is then from the last that didn't, or empty, and must not be acted on. */
  problem?: Problem | undefined;
};

export const NO_UPDATE: FleetUpdate = { readAt: 0, statuses: [], rows: [], works: [] };

const isSameList = <T>(a: T[], b: T[]) => a.length === b.length && a.every((item, n) => item === b[n]);

/**
 * Keeps the earlier object for each item that is the same as before, and the earlier array if they all are, so that
 * `===` tells what has changed.
 */
export function keepUnchanged<T>(before: T[], now: T[], idOf: (item: T) => string): T[] {
  if (isSameList(before, now)) return before;
  const byId = new Map(before.map((item) => [idOf(item), item]));
  const kept = now.map((item) => {
    const earlier = byId.get(idOf(item));
    return earlier && isDeepStrictEqual(earlier, item) ? earlier : item;
  });
  return isSameList(before, kept) ? before : kept;
}

/** It is called after every reading, about once a second or more often, whether or not anything has changed. */
export type OnUpdate = (update: FleetUpdate) => void;
