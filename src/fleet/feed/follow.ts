/** Follows the service's feed while that answers, and a feed in this process while it doesn't. */
import { setTimeout as sleep } from 'node:timers/promises';
import { backOffMs } from '../../base/back-off.ts';
import type { Context } from '../context.ts';
import { askService } from '../service/client.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { type FeedStatus, type FleetUpdate, NO_UPDATE, type OnUpdate, type Wanted } from './update.ts';
import { applyDelta, type Delta } from './wire.ts';

/** How long the service has for its first update before this process starts to read as well. */
const HEAD_START_MS = 500;
const LONGEST_RETRY_MS = 30_000;
/** A feed that takes over has yet to measure the agents. For this long, the last one's figures fill the gaps. */
const BRIDGE_MS = 10_000;

function withFiguresOf(
  earlier: AgentJson | undefined,
  row: AgentJson,
  seen: FeedStatus | undefined,
): AgentJson {
  // A detail that isn't the status's own says why the agent can't be measured.
  if (!earlier || row.detail !== (seen?.detail ?? null)) return row;
  const conflicts = row.conflicts ?? earlier.conflicts;
  if (row.added !== null) return { ...row, conflicts };
  const { added, removed, behind, unfinished, landed, dev, usage, lastMessage } = earlier;
  // A message from before a change of status would pass for the end of the new turn.
  const said = row.updatedAt === earlier.updatedAt && row.status === earlier.status ? lastMessage : null;
  return {
    ...row,
    added,
    removed,
    behind,
    unfinished,
    landed,
    dev,
    usage,
    conflicts,
    lastMessage: row.lastMessage ?? said,
  };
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
        ? update.rows.map((row, n) => withFiguresOf(bridge.rows.get(row.id), row, update.statuses[n]))
        : update.rows;
      // A feed whose first reading fails has no agents to show.
      last = update.problem ? { ...last, problem: update.problem } : { ...update, rows };
      onUpdate(last);
    },
  };
}

/** Calls `onUpdate` after every reading until the context's signal aborts. Rejects if `onUpdate` throws. */
export async function followFleet(outer: Context, wanted: Wanted, onUpdate: OnUpdate): Promise<void> {
  const failed = new AbortController();
  const ctx = { ...outer, signal: AbortSignal.any([outer.signal, failed.signal]) };
  const join = createJoin((update) => ctx.signal.aborted || onUpdate(update));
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
