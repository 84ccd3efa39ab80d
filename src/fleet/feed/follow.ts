/** Follows the service's feed while that answers, and a feed in this process while it doesn't. */
import { setTimeout as sleep } from 'node:timers/promises';
import { backOffMs } from '../../base/back-off.ts';
import type { Context } from '../context.ts';
import { askService } from '../service/client.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { type FleetUpdate, NO_UPDATE, type OnUpdate, type Wanted } from './update.ts';
import { applyDelta, type Delta } from './wire.ts';

/** How long the service has for its first update before this process starts to read as well. */
const HEAD_START_MS = 500;
const LONGEST_RETRY_MS = 30_000;
const SECOND_TRY_MS = 60_000;
/** A feed that takes over has yet to measure the agents. For this long, the last one's figures fill the gaps. */
const BRIDGE_MS = 5000;

function withFiguresOf(earlier: AgentJson | undefined, row: AgentJson): AgentJson {
  if (!earlier || earlier.detail !== row.detail) return row;
  const conflicts = row.conflicts ?? earlier.conflicts;
  if (row.added !== null) return { ...row, conflicts };
  const { added, removed, dev, usage, lastMessage } = earlier;
  // A message from before a change of status would pass for the end of the new turn.
  const said = row.updatedAt === earlier.updatedAt && row.status === earlier.status ? lastMessage : null;
  return { ...row, added, removed, dev, usage, conflicts, lastMessage: row.lastMessage ?? said };
}

/** Joins the updates of one feed after another into a single stream. */
function createJoin(onUpdate: OnUpdate) {
  let last = NO_UPDATE;
  let bridge = { until: 0, rows: new Map<string, AgentJson>() };
  return {
    /** Says whether an update is at least as new as the last that was passed on. */
    isCurrent: ({ readAt }: FleetUpdate) => readAt >= last.readAt,
    changeFeed(): void {
      bridge = { until: performance.now() + BRIDGE_MS, rows: new Map(last.rows.map((row) => [row.id, row])) };
    },
    pass(update: FleetUpdate): void {
      const isBridging = bridge.rows.size > 0 && performance.now() < bridge.until;
      const rows = isBridging
        ? update.rows.map((row) => withFiguresOf(bridge.rows.get(row.id), row))
        : update.rows;
      // A feed whose first reading fails has no agents to show.
      last = update.problem ? { ...last, problem: update.problem } : { ...update, rows };
      onUpdate(last);
    },
  };
}

/**
 * Returns a function that asks after the remote agents which the service can't reach. If this process can, as with a
 * newer SSH agent, the service is given the means (hosts/transport/relay.ts).
 */
function createSecondTry(ctx: Context): OnUpdate {
  let dueAt = 0;
  return ({ statuses }) => {
    const silent = statuses.filter(({ silence }) => silence).map(({ agent }) => agent);
    if (silent.length === 0 || Date.now() < dueAt) return;
    dueAt = Date.now() + SECOND_TRY_MS;
    import('../status/read-status.ts')
      .then(({ readAgentStatuses }) => readAgentStatuses(ctx, silent))
      .catch(() => {});
  };
}

/** Calls `onUpdate` after every reading until the context's signal aborts. Rejects if `onUpdate` throws. */
export async function followFleet(outer: Context, wanted: Wanted, onUpdate: OnUpdate): Promise<void> {
  const failed = new AbortController();
  const ctx = { ...outer, signal: AbortSignal.any([outer.signal, failed.signal]) };
  const join = createJoin((update) => ctx.signal.aborted || onUpdate(update));
  const tryAgain = createSecondTry(ctx);
  let own: AbortController | undefined;
  let refusals = 0;

  function readHere(): void {
    if (own || ctx.signal.aborted) return;
    own = new AbortController();
    const { signal } = own;
    join.changeFeed();
    import('./feed.ts')
      .then(({ createFeed }) => createFeed({ ...ctx, signal }).follow(wanted, join.pass, signal))
      .catch((error) => failed.abort(error));
  }

  async function followService(): Promise<void> {
    const headStart = setTimeout(readHere, HEAD_START_MS);
    let update = NO_UPDATE;
    await askService<void, Delta>(ctx, 'follow', wanted, (delta) => {
      clearTimeout(headStart);
      refusals = 0;
      update = applyDelta(update, delta);
      tryAgain(update);
      if (own) {
        if (!join.isCurrent(update)) return;
        own.abort();
        own = undefined;
        join.changeFeed();
      }
      join.pass(update);
    }).finally(() => clearTimeout(headStart));
  }

  try {
    while (!ctx.signal.aborted) {
      await followService();
      readHere();
      const pauseMs = Math.min(backOffMs(++refusals), LONGEST_RETRY_MS);
      await sleep(pauseMs, undefined, { signal: ctx.signal }).catch(() => {});
    }
  } finally {
    own?.abort();
  }
  failed.signal.throwIfAborted();
}
