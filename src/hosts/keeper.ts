/**
 * The keeper is the service's job while there are agents on hosts. It fetches their snapshots and forwards their
 * ports. Following their statuses also keeps the connections open, for other commands to read through
 * (transport/relay.ts).
 */
import pLimit from 'p-limit';
import { removeAll } from '../base/files.ts';
import type { Context } from '../fleet/context.ts';
import type { Feed } from '../fleet/feed/feed.ts';
import type { FleetUpdate } from '../fleet/feed/update.ts';
import { isRemote } from '../fleet/remote-steps.ts';
import { type Agent, hasFiles } from '../state/record.ts';
import { withAccess } from './machines/access.ts';
import { NoAnswerError } from './machines/machine.ts';
import { portKeeper } from './steps/forward-ports.ts';
import type { RemoteStatus } from './steps/read-status.ts';
import { fetchWithin, noteUnfetched } from './steps/snapshots.ts';

/** A snapshot is fetched this often, as well as at the end of each turn. */
const SNAPSHOT_EVERY_MS = 120_000;
const SNAPSHOT_RETRY_MS = 10_000;
const SNAPSHOT_TIMEOUT_MS = 5 * 60_000;
const FETCHES_AT_ONCE = 4;

/** Returns a function that takes the agents' latest statuses, and fetches the snapshots that are due. */
function snapshotKeeper(ctx: Context): (statuses: RemoteStatus[]) => void {
  const limit = pLimit(FETCHES_AT_ONCE);
  const known = new Map<string, { lastPause: string; dueAt: number; isBusy: boolean }>();

  async function fetch(agent: Agent): Promise<void> {
    await fetchWithin(withAccess(ctx, agent.id), agent, SNAPSHOT_TIMEOUT_MS).catch(async (error) => {
      // A host that doesn't answer is not noted, because the agent's status already says so.
      if (!(error instanceof NoAnswerError) && !ctx.signal.aborted) await noteUnfetched(ctx, agent, error);
      throw error;
    });
  }

  return (statuses) => {
    for (const id of known.keys()) if (!statuses.some(({ agent }) => agent.id === id)) known.delete(id);
    for (const { agent, status, since, pane, portsThere } of statuses) {
      if (!portsThere || status === 'starting') continue;
      const entry = known.get(agent.id) ?? {
        lastPause: '',
        dueAt: Date.now() + SNAPSHOT_EVERY_MS,
        isBusy: false,
      };
      known.set(agent.id, entry);
      // `lastPause` changes whenever the agent stops working. If its turns can't be read, its last output
      // stands for the end of one.
      const lastPause = status === 'running' ? entry.lastPause : `${status} ${since ?? pane?.activeAt}`;
      if (entry.isBusy || (lastPause === entry.lastPause && Date.now() < entry.dueAt)) continue;
      entry.isBusy = true;
      const after = (ms: number) =>
        Object.assign(entry, { lastPause, dueAt: Date.now() + ms, isBusy: false });
      limit(fetch, agent).then(
        () => after(SNAPSHOT_EVERY_MS),
        () => after(SNAPSHOT_RETRY_MS),
      );
    }
  };
}

/** Runs until the context's signal aborts. */
export async function keepHosts(ctx: Context, feed: Feed): Promise<void> {
  // An earlier release's keeper is a process of its own, which holds the ports. It ends when it loses its lock.
  removeAll(`${ctx.paths.lock('keeper')}.lock`);
  const keepSnapshots = snapshotKeeper(ctx);
  const keepPorts = portKeeper(ctx);
  function keep({ statuses, problem }: FleetUpdate): void {
    if (problem) return;
    const remote = statuses.filter(({ agent }) => isRemote(agent) && hasFiles(agent));
    keepSnapshots(remote);
    keepPorts(remote);
  }
  await feed.follow({}, keep, ctx.signal).finally(() => keepPorts([]));
}
