/**
 * The keeper is the background process that runs while there are agents on hosts. It fetches their snapshots,
 * forwards their ports, and lets other commands read through its open connections (transport/relay.ts).
 */
import pLimit from 'p-limit';
import { type Lock, tryLock } from '../base/lock.ts';
import { repeat } from '../base/poll.ts';
import type { Context } from '../fleet/context.ts';
import { isRemote } from '../fleet/remote-steps.ts';
import { keeperLock } from '../state/locks.ts';
import { type Agent, hasFiles } from '../state/record.ts';
import { agentsReader } from '../state/store.ts';
import { NoAnswerError } from './machines/machine.ts';
import { FORWARDED, portKeeper } from './steps/forward-ports.ts';
import { createRemoteStatusReader, type RemoteStatus } from './steps/read-status.ts';
import { fetchWithin, noteUnfetched } from './steps/snapshots.ts';
import { becomeKeeper, serveRelay } from './transport/relay.ts';

const TICK_MS = 1000;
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
    await fetchWithin(ctx, agent, SNAPSHOT_TIMEOUT_MS).catch((error) => {
      // A host that doesn't answer is not noted, because the agent's status already says so.
      if (!(error instanceof NoAnswerError) && !ctx.signal.aborted) noteUnfetched(ctx, agent, error);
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

async function keepWhileHeld(outer: Context, lock: Lock): Promise<void> {
  becomeKeeper();
  const ending = new AbortController();
  outer.signal.addEventListener('abort', () => ending.abort());
  const ctx = { ...outer, signal: ending.signal };
  const currentAgents = agentsReader(ctx.paths);
  const readStatuses = createRemoteStatusReader(ctx, { isPatient: false });
  const keepSnapshots = snapshotKeeper(ctx);
  const keepPorts = portKeeper(ctx);
  async function tick(): Promise<void> {
    const agents = currentAgents().filter(isRemote);
    if (agents.length === 0 || !lock.isHeld()) return ending.abort();
    const statuses = await readStatuses(agents.filter(hasFiles));
    keepSnapshots(statuses);
    keepPorts(statuses);
  }
  try {
    await serveRelay(ctx, [FORWARDED]);
    await repeat(tick, TICK_MS, ctx.signal);
  } finally {
    ending.abort();
    keepPorts([]);
  }
}

/** Runs as the keeper until no remote agent is left. It returns at once if another process is the keeper. */
export async function keepHosts(ctx: Context): Promise<void> {
  const lock = await tryLock(keeperLock(ctx.paths));
  if (lock) await keepWhileHeld(ctx, lock).finally(lock.release);
}
