import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Agent } from '../../state/record.ts';
import { conflictMarks } from '../conflicts/ls-marks.ts';
import { type Context, parallelism } from '../context.ts';
import type { Measurements } from '../status/agent-json.ts';
import type { AgentStatus } from '../status/read-status.ts';
import { measure } from './measure.ts';

const ACTIVE_EVERY_MS = 500;
const SLOW_MS = 300;
/** Idle agents are looked at one at a time, in turn, so their cost stops growing with their number. */
const idleTurnMs = (agents: number) => Math.min(500 * agents, 6000);

/** Even if no agent changes, the user's branch may. */
const MARKS_EVERY_MS = 15_000;

type Entry = { value: Measurements; basis: string; dueAt: number; measuredAt: number; isBusy: boolean };

type MeterOptions = { usage: boolean; checkout: string | undefined };

/** Keeps the slow parts of each row current for a watcher. Each agent is measured apart from the others. */
export function createMeasureScheduler(
  ctx: Context,
  { usage, checkout }: MeterOptions,
  onChange: () => void,
) {
  const entries = new Map<string, Entry>();
  const [limit, ceiling] = [pLimit(parallelism() + 1), pLimit(parallelism() * 4)];
  let [nextIdleTurn, marksDueAt, isMarking] = [0, 0, false];
  let marks = new Map<string, string[]>();

  async function refresh(agent: Agent, entry: Entry): Promise<void> {
    if (ctx.signal.aborted) return;
    const begun = Date.now();
    const value = await measure(ctx, agent, usage);
    const gist = ({ work, size, ...rest }: Measurements) => JSON.stringify([work?.version, rest]);
    const isChanged = gist(value) !== gist(entry.value);
    const now = Date.now();
    // A worktree that is slow to read rests for as long as it took.
    Object.assign(entry, {
      value,
      measuredAt: now,
      dueAt: now + Math.max(ACTIVE_EVERY_MS, now - begun),
      isBusy: false,
    });
    if (!isChanged) return;
    marksDueAt = Math.min(marksDueAt, now + ACTIVE_EVERY_MS);
    onChange();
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

  function start(agent: Agent, entry: Entry): void {
    entry.isBusy = true;
    // One that is slow gives up its place, so that the rows behind it needn't wait for it.
    void limit(() =>
      Promise.race([ceiling(() => refresh(agent, entry)), sleep(SLOW_MS, undefined, { ref: false })]),
    );
  }

  function schedule(observations: AgentStatus[]): void {
    const now = Date.now();
    const present = new Set(observations.map(({ agent }) => agent.id));
    for (const id of entries.keys()) if (!present.has(id)) entries.delete(id);

    let stalest: { agent: Agent; entry: Entry } | undefined;
    for (const { agent, status, pane, devPane } of observations) {
      const entry = entries.get(agent.id) ?? { value: {}, basis: '', dueAt: 0, measuredAt: 0, isBusy: false };
      entries.set(agent.id, entry);
      if (entry.isBusy || now < entry.dueAt) continue;
      const basis = [
        agent.phase,
        agent.base_commit,
        status,
        pane?.activeAt,
        devPane?.activeAt,
        devPane?.dead,
      ].join();
      if (basis !== entry.basis || status === 'running') {
        entry.basis = basis;
        start(agent, entry);
      } else if (!stalest || entry.measuredAt < stalest.entry.measuredAt) {
        stalest = { agent, entry };
      }
    }
    if (!isMarking && now >= marksDueAt) void refreshMarks();
    if (stalest && now >= nextIdleTurn) {
      nextIdleTurn = now + idleTurnMs(observations.length);
      start(stalest.agent, stalest.entry);
    }
  }

  return {
    schedule,
    read: ({ id }: Agent): Measurements => ({ ...entries.get(id)?.value, conflicts: marks.get(id) }),
  };
}
