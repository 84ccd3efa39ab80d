/** One subscriber's share of the feed's readings and measurements. */
import type { Problem } from '../../base/error.ts';
import { readAutoModes } from '../../state/background-auto.ts';
import type { Context } from '../context.ts';
import type { Measurer } from '../list/measurer.ts';
import { isLocal } from '../remote-steps.ts';
import { toAgentJson } from '../status/agent-json.ts';
import {
  type FeedStatus,
  type FleetUpdate,
  keepUnchanged,
  NO_UPDATE,
  selects,
  unknownStatus,
  type Wanted,
} from './update.ts';

export type Reading = { readAt: number; statuses: FeedStatus[]; problem?: Problem };

/** Stands in for what a slow host answered to a question from before the subscription. */
const awaited = ({ agent }: FeedStatus): FeedStatus => ({
  ...unknownStatus(agent),
  silence: { kind: 'timeout', message: `Still waiting for ${agent.host?.name}.` },
});

export type View = ReturnType<typeof createView>;

/** Each method gives the subscriber's next update, or undefined if it has none. */
export function createView(ctx: Context, measurer: Measurer, wanted: Wanted) {
  const isWanted = selects(wanted);
  const begunAt = Date.now();
  let latest = NO_UPDATE;

  function remeasure(): FleetUpdate | undefined {
    // A measurement for another subscriber may end before this one has had a reading.
    if (!wanted.rows || latest === NO_UPDATE) return undefined;
    const { checkout } = wanted.rows;
    const autoFor = readAutoModes(ctx.paths);
    const measured = latest.statuses.map((seen) => ({ seen, ...measurer.read(seen.agent, checkout) }));
    const rows = measured.map(({ seen, ...measurements }) =>
      toAgentJson(seen, measurements, autoFor(seen.agent)),
    );
    const works = measured.flatMap(({ seen: { agent }, work }) =>
      work && isLocal(agent) ? { id: agent.id, version: work.version } : [],
    );
    latest = {
      ...latest,
      rows: keepUnchanged(latest.rows, rows, ({ id }) => id),
      works: keepUnchanged(latest.works, works, ({ id }) => id),
    };
    return latest;
  }

  function take({ readAt, statuses, problem }: Reading): FleetUpdate {
    if (problem) {
      latest = { ...latest, problem };
      return latest;
    }
    const own = statuses
      .filter(({ agent }) => isWanted(agent))
      .map((seen) => (seen.askedAt !== undefined && seen.askedAt < begunAt ? awaited(seen) : seen));
    const { rows, works } = latest;
    latest = { readAt, rows, works, statuses: keepUnchanged(latest.statuses, own, ({ agent }) => agent.id) };
    return remeasure() ?? latest;
  }

  /** Takes word that the last reading still holds. */
  function confirm(readAt: number): FleetUpdate {
    latest = { ...latest, readAt };
    return latest;
  }

  return { take, confirm, remeasure };
}
