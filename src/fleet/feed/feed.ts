/**
 * This folder is the one loop that watches the fleet. This file reads the agents, and tells its subscribers. The
 * service has one feed for all commands, which reach it through `follow.ts`.
 */
import { type Problem, toProblem } from '../../base/error.ts';
import { agentsReader } from '../../state/store.ts';
import type { Context } from '../context.ts';
import { createMeasureScheduler } from '../list/measure-scheduler.ts';
import { toAgentJson } from '../status/agent-json.ts';
import { createStatusReader } from '../status/read-status.ts';
import { createPacer } from './pacer.ts';
import {
  type FeedStatus,
  type OnUpdate,
  selects,
  toFeedStatus,
  unknownStatus,
  type Wanted,
} from './update.ts';

export type Feed = {
  /** Calls `onUpdate` after every reading until `signal` aborts, and then resolves. Rejects if `onUpdate` throws. */
  follow(wanted: Wanted, onUpdate: OnUpdate, signal: AbortSignal): Promise<void>;
};

type Reading = { readAt: number; statuses: FeedStatus[] } | { readAt: number; problem: Problem };

type Subscriber = { wanted: Wanted; take(reading: Reading): void };

/** The pause between two readings. With any of them, a change of status shows within a second. */
const PAUSE_MS = { urgent: 250, busy: 500, idle: 850 };

/** An agent that printed this recently may be about to change its status. */
const RECENT_MS = 3000;

function pauseAfter(reading: Reading, audience: readonly Subscriber[]): number {
  const busy = ('statuses' in reading ? reading.statuses : []).filter(
    ({ status, pane }) =>
      status === 'running' || status === 'starting' || reading.readAt - (pane?.activeAt ?? 0) < RECENT_MS,
  );
  if (busy.length === 0) return PAUSE_MS.idle;
  const urgent = audience.flatMap(({ wanted }) => (wanted.isUrgent ? selects(wanted) : []));
  return urgent.some((isWanted) => busy.some(({ agent }) => isWanted(agent)))
    ? PAUSE_MS.urgent
    : PAUSE_MS.busy;
}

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
  const pacer = createPacer(ctx.paths);
  let isRunning = false;

  async function read(audience: readonly Subscriber[]): Promise<Reading> {
    const readAt = Date.now();
    try {
      const filters = audience.map(({ wanted }) => selects(wanted));
      const agents = currentAgents().filter((agent) => filters.some((isWanted) => isWanted(agent)));
      pacer.watch(agents);
      return { readAt, statuses: (await readStatuses(agents)).map(toFeedStatus) };
    } catch (error) {
      return { readAt, problem: toProblem(error) };
    }
  }

  async function run(): Promise<void> {
    isRunning = true;
    while (subscribers.size > 0) {
      // Whoever subscribes during a reading waits for the next, since this one may not show what it has just done.
      const audience = [...subscribers];
      const reading = await read(audience);
      for (const subscriber of audience) if (subscribers.has(subscriber)) subscriber.take(reading);
      await pacer.pause(pauseAfter(reading, audience));
    }
    pacer.close();
    isRunning = false;
  }

  function follow(wanted: Wanted, onUpdate: OnUpdate, until: AbortSignal): Promise<void> {
    const failed = new AbortController();
    const signal = AbortSignal.any([ctx.signal, until, failed.signal]);
    if (signal.aborted) return Promise.resolve();
    const isWanted = selects(wanted);
    const begunAt = Date.now();
    const scheduler =
      wanted.rows &&
      createMeasureScheduler({ ...ctx, signal }, { checkout: undefined, ...wanted.rows }, publish);
    let latest: { readAt: number; statuses: FeedStatus[]; problem?: Problem } = { readAt: 0, statuses: [] };

    function publish(): void {
      if (signal.aborted) return;
      try {
        const rows = scheduler
          ? latest.statuses.map((seen) => toAgentJson(seen, scheduler.read(seen.agent)))
          : [];
        onUpdate({ ...latest, rows });
      } catch (error) {
        failed.abort(error);
      }
    }

    function take(reading: Reading): void {
      if ('problem' in reading) latest = { ...latest, ...reading };
      else {
        const statuses = reading.statuses
          .filter(({ agent }) => isWanted(agent))
          .map((seen) => (seen.askedAt !== undefined && seen.askedAt < begunAt ? awaited(seen) : seen));
        latest = { ...reading, statuses };
        scheduler?.schedule(latest.statuses);
      }
      publish();
    }

    const subscriber = { wanted, take };
    return new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => {
        subscribers.delete(subscriber);
        if (subscribers.size === 0) pacer.hurry();
        if (failed.signal.aborted) reject(failed.signal.reason);
        else resolve();
      });
      subscribers.add(subscriber);
      if (isRunning) pacer.hurry();
      else void run();
    });
  }

  return { follow };
}
