/** Turns a series of readings into groups of new events, so that agents that finish together make one notice. */
import { groupBy } from '../../base/group.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { eventOf, occasionOf } from './event.ts';

/** A group is complete once no event has joined it for this long. An event that is over sooner is never given. */
export const QUIET_MS = 2000;
/** A steady trickle of events holds a group back for no longer than this. */
export const LONGEST_MS = 10_000;

export type Group = readonly [AgentStatus, ...AgentStatus[]];

export type Gatherer = {
  /** Takes a reading, and returns the groups that it completes. A group has one kind of event, in one checkout. */
  take(statuses: readonly AgentStatus[], readAt: number): Group[];
  /** Returns the groups that are not complete yet, for a watcher that is about to end. */
  drain(): Group[];
  /** Takes back an event that couldn't be dealt with yet. If it lasts, it is given again. */
  putBack(seen: AgentStatus): void;
};

type Entry = { seen: AgentStatus; occasion: string; pendingSince: number | undefined };

const groupOf = (seen: AgentStatus) =>
  [eventOf(seen), seen.agent.checkout, seen.agent.config_file].join('\0');

/**
 * `isOld` is asked once about each event, and says whether it needs no notice. `before` is the agent's event in the
 * previous reading, if that one had been dealt with.
 */
export function createGatherer(
  isOld: (seen: AgentStatus, before: AgentStatus | undefined) => boolean,
): Gatherer {
  let entries = new Map<string, Entry>();

  function release(isComplete: (times: number[]) => boolean): Group[] {
    const pending = [...entries.values()].filter(({ pendingSince }) => pendingSince !== undefined);
    const complete = groupBy(pending, ({ seen }) => groupOf(seen)).filter((group) =>
      isComplete(group.flatMap(({ pendingSince }) => pendingSince ?? [])),
    );
    for (const entry of complete.flat()) entry.pendingSince = undefined;
    return complete.map(([first, ...rest]) => [first.seen, ...rest.map(({ seen }) => seen)]);
  }

  function take(statuses: readonly AgentStatus[], readAt: number): Group[] {
    const earlier = entries;
    entries = new Map();
    for (const seen of statuses) {
      if (!eventOf(seen)) continue;
      const known = earlier.get(seen.agent.id);
      const occasion = occasionOf(seen);
      if (known?.occasion === occasion) entries.set(seen.agent.id, { ...known, seen });
      else {
        const before = known?.pendingSince === undefined ? known?.seen : undefined;
        const pendingSince = isOld(seen, before) ? undefined : readAt;
        entries.set(seen.agent.id, { seen, occasion, pendingSince });
      }
    }
    return release((times) => {
      // The absolute value keeps a clock that was set back from holding a group up.
      const ages = times.map((time) => Math.abs(readAt - time));
      return Math.min(...ages) >= QUIET_MS || Math.max(...ages) >= LONGEST_MS;
    });
  }

  return { take, drain: () => release(() => true), putBack: ({ agent }) => void entries.delete(agent.id) };
}
