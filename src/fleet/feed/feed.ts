/**
 * This folder is the one loop that watches the fleet. This file reads the agents, and tells its subscribers. The
 * service has one feed for all commands, which reach it through `follow.ts`.
 */

import { type Problem, toProblem } from '../../base/error.ts';
import { readAutoModes } from '../../state/background-auto.ts';
import type { Agent } from '../../state/record.ts';
import { agentsReader } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { createMeasurer, type Measurer } from '../list/measurer.ts';
import { toAgentJson } from '../status/agent-json.ts';
import { createStatusReader } from '../status/read-status.ts';
import { watchNews } from './news.ts';
import { createPacer } from './pacer.ts';
import {
  type FeedStatus,
  keepUnchanged,
  NO_UPDATE,
  type OnUpdate,
  selects,
  toFeedStatus,
  unknownStatus,
  type Wanted,
} from './update.ts';

export type Feed = {
  /** Calls `onUpdate` after every reading until `signal` aborts, and then resolves. Rejects if `onUpdate` throws. */
  follow(wanted: Wanted, onUpdate: OnUpdate, signal: AbortSignal): Promise<void>;
  /** It keeps watching the worktrees that it has measured, with or without subscribers. */
  measurer: Measurer;
};

/** `isWatched` says that file events will tell of any news about these agents. */
type Reading = { readAt: number; statuses: FeedStatus[]; isWatched: boolean; problem?: Problem };

type Subscriber = {
  wanted: Wanted;
  isWanted(agent: Agent): boolean;
  take(reading: Reading): void;
  publish(): void;
};

/** The least time between a reading and one that a file event brings on, so that a burst of events costs little. */
const SETTLE_MS = 100;

/** Stands in for what a slow host answered to a question from before the subscription. */
const awaited = ({ agent }: FeedStatus): FeedStatus => ({
  ...unknownStatus(agent),
  silence: { kind: 'timeout', message: `Still waiting for ${agent.host?.name}.` },
});

/** Makes a feed, which costs nothing while it has no subscribers. */
export function createFeed(ctx: Context): Feed {
  const subscribers = new Set<Subscriber>();
  const currentAgents = agentsReader(ctx.paths);
  const readStatuses = createStatusReader(ctx);
  const pacer = createPacer(ctx.env);
  const news = watchNews(ctx.paths, () => pacer.hurry(SETTLE_MS));
  const measurer = createMeasurer(ctx, () => {
    for (const { wanted, publish } of subscribers) if (wanted.rows) publish();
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

  async function read(audience: readonly Subscriber[], before: FeedStatus[]): Promise<Reading> {
    const readAt = Date.now();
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

  async function run(): Promise<void> {
    isRunning = true;
    let reading: Reading | undefined;
    while (subscribers.size > 0) {
      // Whoever subscribes during a reading waits for the next, since this one may not show what it has just done.
      const audience = [...subscribers];
      const isUrgent = ({ agent }: FeedStatus) =>
        audience.some(({ wanted, isWanted }) => wanted.isUrgent && isWanted(agent));
      reading = await read(audience, reading?.statuses ?? []);
      for (;;) {
        if (!reading.problem) measureRows(audience, reading.statuses);
        for (const subscriber of audience) if (subscribers.has(subscriber)) subscriber.take(reading);
        if ((await pacer.pause({ ...reading, isUrgent })) === 'read') break;
        reading = { ...reading, readAt: Date.now() };
      }
    }
    measureRows([], []);
    pacer.close();
    news.close();
    isRunning = false;
  }

  function follow(wanted: Wanted, onUpdate: OnUpdate, until: AbortSignal): Promise<void> {
    const failed = new AbortController();
    const signal = AbortSignal.any([ctx.signal, until, failed.signal]);
    if (signal.aborted) return Promise.resolve();
    const isWanted = selects(wanted);
    const begunAt = Date.now();
    let latest = NO_UPDATE;

    function publish(): void {
      // A measurement for another subscriber may end before this one has had a reading.
      if (signal.aborted || latest === NO_UPDATE) return;
      try {
        const autoFor = wanted.rows && readAutoModes(ctx.paths);
        const rows = autoFor
          ? latest.statuses.map((seen) =>
              toAgentJson(seen, measurer.read(seen.agent, wanted.rows?.checkout), autoFor(seen.agent)),
            )
          : [];
        latest = { ...latest, rows: keepUnchanged(latest.rows, rows, ({ id }) => id) };
        onUpdate(latest);
      } catch (error) {
        failed.abort(error);
      }
    }

    function take({ readAt, statuses, problem }: Reading): void {
      if (problem) latest = { ...latest, problem };
      else {
        const own = statuses
          .filter(({ agent }) => isWanted(agent))
          .map((seen) => (seen.askedAt !== undefined && seen.askedAt < begunAt ? awaited(seen) : seen));
        latest = {
          readAt,
          rows: latest.rows,
          statuses: keepUnchanged(latest.statuses, own, ({ agent }) => agent.id),
        };
      }
      publish();
    }

    const subscriber = { wanted, isWanted, take, publish };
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

  return { follow, measurer };
}
