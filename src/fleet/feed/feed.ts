/**
 * This folder is the one loop that watches the fleet. This file reads the agents, and tells its subscribers. The
 * service has one feed for all commands, which reach it through `follow.ts`.
 */

import { isDeepStrictEqual } from 'node:util';
import { toProblem } from '../../base/error.ts';
import type { Agent } from '../../state/record.ts';
import { agentsReader } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { createMeasurer, type Measurer } from '../list/measurer.ts';
import { createStatusReader } from '../status/read-status.ts';
import { watchNews } from './news.ts';
import { createPacer } from './pacer.ts';
import {
  type FeedStatus,
  type FleetUpdate,
  keepUnchanged,
  type OnUpdate,
  selects,
  toFeedStatus,
  type Wanted,
} from './update.ts';
import { createView, type Reading, type View } from './view.ts';

export type Feed = {
  /** Calls `onUpdate` after every reading until `signal` aborts, and then resolves. Rejects if `onUpdate` throws. */
  follow(wanted: Wanted, onUpdate: OnUpdate, signal: AbortSignal): Promise<void>;
  /**
   * Gives the agents' statuses as subscribers now have them. Returns undefined unless all were confirmed within the
   * last second, and neither their records nor their status files have changed since.
   */
  recent(agents: readonly Agent[]): FeedStatus[] | undefined;
  /** It keeps watching the worktrees that it has measured, with or without subscribers. */
  measurer: Measurer;
};

/** `isWatched` says that file events will tell of any news about these agents. */
type WatchedReading = Reading & { isWatched: boolean };

type Subscriber = {
  wanted: Wanted;
  isWanted(agent: Agent): boolean;
  /** Passes on the update that `next` makes, unless the subscriber has left. */
  tell(next: (view: View) => FleetUpdate | undefined): void;
};

/** The least time between a reading and one that a file event brings on, so that a burst of events costs little. */
const SETTLE_MS = 100;

/** While agents rest, rows are also made afresh this often, for changes that raise no event, such as to git's config. */
const RESTING_ROWS_MS = 2000;

const RECENT_MS = 1000;

/** Makes a feed, which costs nothing while it has no subscribers. */
export function createFeed(ctx: Context): Feed {
  const subscribers = new Set<Subscriber>();
  const currentAgents = agentsReader(ctx.paths);
  const readStatuses = createStatusReader(ctx);
  const pacer = createPacer(ctx.env);
  let confirmed: Reading | undefined;
  let hasNews = false;
  const news = watchNews(ctx.paths, () => {
    hasNews = true;
    pacer.hurry(SETTLE_MS);
  });
  const measurer = createMeasurer(ctx, () => {
    for (const { tell } of subscribers) tell((view) => view.remeasure());
  });
  let isRunning = false;
  ctx.signal.addEventListener('abort', measurer.close);

  function measureRows(audience: readonly Subscriber[], statuses: readonly FeedStatus[]): void {
    const viewers = audience.filter((each) => each.wanted.rows && subscribers.has(each));
    measurer.follow(
      statuses.filter(({ agent }) => viewers.some(({ isWanted }) => isWanted(agent))),
      { usage: viewers.some(({ wanted }) => wanted.rows?.usage) },
    );
  }

  async function read(audience: readonly Subscriber[], before: FeedStatus[]): Promise<WatchedReading> {
    const readAt = Date.now();
    if (hasNews) confirmed = undefined;
    hasNews = false;
    try {
      // Each file is watched before it is read, so that no change falls between the two.
      const isStateWatched = news.watchState();
      const agents = currentAgents().filter((agent) => audience.some(({ isWanted }) => isWanted(agent)));
      const isWatched = news.watchAgents(agents) && isStateWatched;
      const statuses = (await readStatuses(agents)).map(toFeedStatus);
      return { readAt, isWatched, statuses: keepUnchanged(before, statuses, ({ agent }) => agent.id) };
    } catch (error) {
      return { readAt, isWatched: false, statuses: [], problem: toProblem(error) };
    }
  }

  /** Tells the audience of a reading, and for as long as that still holds, that it does. */
  async function share(audience: readonly Subscriber[], reading: WatchedReading): Promise<void> {
    const isUrgent = ({ agent }: FeedStatus) =>
      audience.some(({ wanted, isWanted }) => wanted.isUrgent && isWanted(agent));
    let { readAt } = reading;
    let rowsDueAt = 0;
    for (;;) {
      confirmed = reading.isWatched ? { ...reading, readAt } : undefined;
      const areRowsDue = performance.now() >= rowsDueAt;
      if (areRowsDue) rowsDueAt = performance.now() + RESTING_ROWS_MS;
      if (areRowsDue && !reading.problem) measureRows(audience, reading.statuses);
      for (const { tell } of audience)
        tell((view) => (areRowsDue ? view.take({ ...reading, readAt }) : view.confirm(readAt)));
      if ((await pacer.pause({ ...reading, isUrgent })) === 'read') return;
      readAt = Date.now();
    }
  }

  async function run(): Promise<void> {
    isRunning = true;
    let reading: WatchedReading | undefined;
    while (subscribers.size > 0) {
      // Whoever subscribes during a reading waits for the next, since this one may not show what it has just done.
      const audience = [...subscribers];
      reading = await read(audience, reading?.statuses ?? []);
      await share(audience, reading);
    }
    confirmed = undefined;
    measureRows([], []);
    pacer.close();
    news.close();
    isRunning = false;
  }

  function follow(wanted: Wanted, onUpdate: OnUpdate, until: AbortSignal): Promise<void> {
    const failed = new AbortController();
    const signal = AbortSignal.any([ctx.signal, until, failed.signal]);
    if (signal.aborted) return Promise.resolve();
    const view = createView(ctx, measurer, wanted);

    const tell: Subscriber['tell'] = (next) => {
      try {
        const update = signal.aborted ? undefined : next(view);
        if (update) onUpdate(update);
      } catch (error) {
        failed.abort(error);
      }
    };

    const subscriber = { wanted, isWanted: selects(wanted), tell };
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => {
        subscribers.delete(subscriber);
        // The next reading leaves out the agents that only this subscriber wanted, or the loop ends.
        pacer.hurry();
        if (failed.signal.aborted) reject(failed.signal.reason);
        else resolve();
      });
      subscribers.add(subscriber);
      if (isRunning) pacer.hurry();
      else void run();
    });
  }

  function recent(agents: readonly Agent[]): FeedStatus[] | undefined {
    if (!confirmed || hasNews || Date.now() - confirmed.readAt > RECENT_MS) return undefined;
    const byId = new Map(confirmed.statuses.map((seen) => [seen.agent.id, seen]));
    const found = agents.flatMap((agent) => {
      const seen = byId.get(agent.id);
      return seen && isDeepStrictEqual(seen.agent, agent) ? [seen] : [];
    });
    return found.length === agents.length ? found : undefined;
  }

  return { follow, recent, measurer };
}
