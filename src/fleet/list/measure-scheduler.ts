import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Agent } from '../../state/record.ts';
import { conflictMarks } from '../conflicts/ls-marks.ts';
import { type Context, parallelism } from '../context.ts';
import { readLastMessages } from '../session/last-message.ts';
import type { Measurements } from '../status/agent-json.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { measure } from './measure.ts';

const ACTIVE_EVERY_MS = 500;
const SLOW_MS = 300;
/** The pause between two measurements of idle agents. They take turns, so their cost doesn't grow with their number. */
const idleTurnMs = (agents: number) => Math.min(500 * agents, 6000);

/** Conflicts are predicted again this often even if no agent changes, because the user's branch may. */
const MARKS_EVERY_MS = 15_000;

type Entry = { value: Measurements; signature: string; dueAt: number; measuredAt: number; isBusy: boolean };

type SchedulerOptions = { usage: boolean; checkout: string | undefined };

/** Keeps each agent's measurements current for a watcher. A slow worktree doesn't delay the other agents' rows. */
export function createMeasureScheduler(
  ctx: Context,
  { usage, checkout }: SchedulerOptions,
  onChange: () => void,
) {
  const entries = new Map<string, Entry>();
  const limit = pLimit(parallelism() + 1);
  const ceiling = pLimit(parallelism() * 4);
  let nextIdleTurn = 0;
  let marksDueAt = 0;
  let isMarking = false;
  let marks = new Map<string, string[]>();

  async function refresh(seen: AgentStatus, entry: Entry): Promise<void> {
    if (ctx.signal.aborted) return;
    const begun = Date.now();
    const [measured, [lastMessage]] = await Promise.all([
      measure(ctx, seen.agent, usage),
      readLastMessages(ctx, [seen]),
    ]);
    const value = { ...measured, lastMessage };
    const summarise = ({ work, size, lastMessage, ...rest }: Measurements) =>
      JSON.stringify([work?.version, rest]);
    const hasSpoken = lastMessage !== entry.value.lastMessage;
    const isChanged = summarise(value) !== summarise(entry.value);
    const now = Date.now();
    // A worktree that is slow to read is not read again for as long as the reading took.
    Object.assign(entry, {
      value,
      measuredAt: now,
      dueAt: now + Math.max(ACTIVE_EVERY_MS, now - begun),
      isBusy: false,
    });
    if (isChanged) marksDueAt = Math.min(marksDueAt, now + ACTIVE_EVERY_MS);
    if (isChanged || hasSpoken) onChange();
  }

  async function refreshMarks(): Promise<void> {
    isMarking = true;
    marksDueAt = Date.now() + MARKS_EVERY_MS;
    marks = await conflictMarks(
      ctx,
      [...entries.values()].flatMap(({ value }) => value.work ?? []),
      checkout,
    );
    isMarking = false;
    onChange();
  }

  function start(seen: AgentStatus, entry: Entry): void {
    entry.isBusy = true;
    // A slow measurement stops counting against `limit`, so that the next can start. `ceiling` still bounds them all.
    void limit(() =>
      Promise.race([ceiling(() => refresh(seen, entry)), sleep(SLOW_MS, undefined, { ref: false })]),
    );
  }

  function schedule(statuses: AgentStatus[]): void {
    const now = Date.now();
    const present = new Set(statuses.map(({ agent }) => agent.id));
    for (const id of entries.keys()) if (!present.has(id)) entries.delete(id);

    let stalest: { seen: AgentStatus; entry: Entry } | undefined;
    for (const seen of statuses) {
      const { agent, status, pane, devPane } = seen;
      const entry = entries.get(agent.id) ?? {
        value: {},
        signature: '',
        dueAt: 0,
        measuredAt: 0,
        isBusy: false,
      };
      entries.set(agent.id, entry);
      if (entry.isBusy || now < entry.dueAt) continue;
      const signature = [
        agent.phase,
        agent.base_commit,
        status,
        pane?.activeAt,
        devPane?.activeAt,
        devPane?.dead,
      ].join();
      if (signature !== entry.signature || status === 'running') {
        entry.signature = signature;
        start(seen, entry);
      } else if (!stalest || entry.measuredAt < stalest.entry.measuredAt) {
        stalest = { seen, entry };
      }
    }
    if (!isMarking && now >= marksDueAt) void refreshMarks();
    if (stalest && now >= nextIdleTurn) {
      nextIdleTurn = now + idleTurnMs(statuses.length);
      start(stalest.seen, stalest.entry);
    }
  }

  return {
    schedule,
    read: ({ id }: Agent): Measurements => ({ ...entries.get(id)?.value, conflicts: marks.get(id) }),
  };
}
