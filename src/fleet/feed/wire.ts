/** How updates cross the service's socket. Each says only what differs from the one before it. */
import type { AgentJson } from '../status/agent-json.ts';
import type { FeedStatus, FleetUpdate, WorkVersion } from './update.ts';

/** A number stands for the item at that place in the list before. A list that is the same is left out. */
type Changes<T> = (T | number)[] | undefined;

export type Delta = {
  readAt: number;
  statuses?: Changes<FeedStatus>;
  rows?: Changes<AgentJson>;
  works?: Changes<WorkVersion>;
};

function changesOf<T>(before: T[], now: T[]): Changes<T> {
  if (now === before) return undefined;
  const places = new Map(before.map((item, n) => [item, n]));
  return now.map((item) => places.get(item) ?? item);
}

function applyChanges<T extends object>(before: T[], changes: Changes<T>): T[] {
  return changes?.flatMap((item) => (typeof item === 'number' ? (before[item] ?? []) : [item])) ?? before;
}

export function toDelta(before: FleetUpdate, { readAt, statuses, rows, works }: FleetUpdate): Delta {
  return {
    readAt,
    statuses: changesOf(before.statuses, statuses),
    rows: changesOf(before.rows, rows),
    works: changesOf(before.works, works),
  };
}

export function applyDelta(before: FleetUpdate, { readAt, statuses, rows, works }: Delta): FleetUpdate {
  return {
    readAt,
    statuses: applyChanges(before.statuses, statuses),
    rows: applyChanges(before.rows, rows),
    works: applyChanges(before.works, works),
  };
}
