/** While there are agents on hosts, one background process fetches their snapshots and forwards their ports. */
import pLimit from 'p-limit';
import { type Lock, tryLock } from '../base/lock.ts';
import { repeat } from '../base/poll.ts';
import type { Context } from '../fleet/context.ts';
import { isRemote } from '../fleet/remote-steps.ts';
import { keeperLock } from '../state/locks.ts';
import { type Agent, hasFiles } from '../state/record.ts';
import { agentsReader } from '../state/store.ts';
import { AbsentError } from './machines/machine.ts';
import { FORWARDED, portKeeper } from './steps/forward-ports.ts';
import { createRemoteStatusReader, type RemoteStatus } from './steps/read-status.ts';
import { fetchWithin, noteUnfetched } from './steps/snapshots.ts';
import { becomeKeeper, serveRelay } from './transport/relay.ts';

const TICK_MS = 1000;
/** Besides the end of each turn. */
const SNAPSHOT_EVERY_MS = 120_000;
const SNAPSHOT_RETRY_MS = 10_000;
const SNAPSHOT_TIMEOUT_MS = 5 * 60_000;
const FETCHES_AT_ONCE = 4;

function snapshotKeeper(ctx: Context): (sightings: RemoteStatus[]) => void {
  const limit = pLimit(FETCHES_AT_ONCE);
  const known = new Map<string, { moment: string; dueAt: number; isBusy: boolean }>();

  async function fetch(agent: Agent): Promise<void> {
    await fetchWithin(ctx, agent, SNAPSHOT_TIMEOUT_MS).catch((error) => {
      // The status already says that a host doesn't answer.
      if (!(error instanceof AbsentError) && !ctx.signal.aborted) noteUnfetched(ctx, agent, error);
      throw error;
    });
  }

  return (sightings) => {
    for (const id of known.keys()) if (!sightings.some(({ agent }) => agent.id === id)) known.delete(id);
    for (const { agent, status, since, pane, portsThere } of sightings) {
      if (!portsThere || status === 'starting') continue;
      const entry = known.get(agent.id) ?? {
        moment: '',
        dueAt: Date.now() + SNAPSHOT_EVERY_MS,
        isBusy: false,
      };
      known.set(agent.id, entry);
      // For a program whose turns can't be read, going quiet stands for the end of one.
      const moment = status === 'running' ? entry.moment : `${status} ${since ?? pane?.activeAt}`;
      if (entry.isBusy || (moment === entry.moment && Date.now() < entry.dueAt)) continue;
      entry.isBusy = true;
      const after = (ms: number) => Object.assign(entry, { moment, dueAt: Date.now() + ms, isBusy: false });
      limit(fetch, agent).then(
        () => after(SNAPSHOT_EVERY_MS),
        () => after(SNAPSHOT_RETRY_MS),
      );
    }
  };
}

async function keepWhileHeld(outer: Context, lock: Lock): Promise<void> {
  becomeKeeper();
  const ending = new AbortController();
  outer.signal.addEventListener('abort', () => ending.abort());
  const ctx = { ...outer, signal: ending.signal };
  const [currentAgents, observe] = [
    agentsReader(ctx.paths),
    createRemoteStatusReader(ctx, { isPatient: false }),
  ];
  const [keepSnapshots, keepPorts] = [snapshotKeeper(ctx), portKeeper(ctx)];
  async function tick(): Promise<void> {
    const agents = currentAgents().filter(isRemote);
    if (agents.length === 0 || !lock.isHeld()) return ending.abort();
    const sightings = await observe(agents.filter(hasFiles));
    keepSnapshots(sightings);
    keepPorts(sightings);
  }
  try {
    await serveRelay(ctx, [FORWARDED]);
    await repeat(tick, TICK_MS, ctx.signal);
  } finally {
    ending.abort();
    keepPorts([]);
  }
}

export async function keepHosts(ctx: Context): Promise<void> {
  const lock = await tryLock(keeperLock(ctx.paths));
  if (lock) await keepWhileHeld(ctx, lock).finally(lock.release);
}
