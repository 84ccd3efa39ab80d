/**
 * Keeps the sizes of local agents' work, and decides when git is run for each. An agent is watched once its size has
 * been asked for. After a change it is measured again: soon if its row is on show, once it has gone quiet if not, and
 * at once for a listing.
 */
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Agent } from '../../state/record.ts';
import { agentsReader } from '../../state/store.ts';
import { createFileEvents, type WatchLimits } from '../../worktree/watch/file-events.ts';
import { type RefsWatch, watchRefs } from '../../worktree/watch/refs-watch.ts';
import { type Context, parallelism } from '../context.ts';
import type { Measurements } from '../status/agent-json.ts';
import { SANDBOX_LIMIT_MS } from './measure.ts';
import { type WatchedSize, watchSize } from './watched-size.ts';

export type SizeCache = ReturnType<typeof createSizeCache>;

/** A save is several events, which this pause gathers into one measurement. */
const GATHER_MS = 40;
/** The least pause between two measurements of a row on show. A slow worktree rests as long as it took. */
const REST_MS = 300;
const QUIET_MS = 2000;
const SLOW_MS = 300;
/** A listing waits this long for a sandbox in which git hung the last time, and then reports that again. */
const HUNG_WAIT_MS = 1000;
/** Worktrees that can't be wholly watched take turns, and use about one part in this many of a core. */
const POLL_SHARE = 50;
/** The others take turns too, slowly, because a write through a memory map or a hard link from outside has no event. */
const AUDIT_MS = 30_000;

type Entry = {
  gitDir: string;
  size: WatchedSize;
  job: Promise<Measurements> | undefined;
  changedAt: number;
  measuredAt: number;
  tookMs: number;
  /** The last measurement, if it failed after as long as a git in a sandbox may take. */
  hang?: Measurements | undefined;
  /** Whether its row is on show, and if so whether its size has been checked since it came on show. */
  showing: 'no' | 'unchecked' | 'checked';
};

/** `onChange` is called when a size on show has been measured or checked, and when a ref may have moved. */
export function createSizeCache(ctx: Context, onChange: () => void, limits?: WatchLimits) {
  const entries = new Map<string, Entry>();
  const repositories = new Map<string, RefsWatch>();
  const events = createFileEvents(path.join(ctx.paths.service, 'markers'), doubtAll, limits);
  const currentAgents = agentsReader(ctx.paths);
  const limit = pLimit(parallelism() * 2);
  const ceiling = pLimit(parallelism() * 4);
  let alarm: { at: number; timer: NodeJS.Timeout } | undefined;
  let pollAt = 0;
  let auditAt = Date.now() + AUDIT_MS;
  let haveRefsMoved = false;

  function doubtAll(): void {
    for (const { size } of entries.values()) size.doubt();
  }

  function sweepAt(at: number): void {
    if (alarm && alarm.at <= at) return;
    clearTimeout(alarm?.timer);
    alarm = { at, timer: setTimeout(sweep, Math.max(0, at - Date.now())).unref() };
  }

  function entryOf(agent: Agent): Entry {
    const gitDir = agent.git_dir;
    const known = entries.get(agent.id);
    known?.size.update(agent);
    if (known?.gitDir === gitDir) return known;
    known?.size.close();
    const refs =
      repositories.get(gitDir) ??
      watchRefs(events, gitDir, () => {
        haveRefsMoved = true;
        sweepAt(Date.now() + GATHER_MS);
      });
    repositories.set(gitDir, refs);
    const noteChange = () => {
      entry.changedAt = Date.now();
      if (!entry.job) sweepAt(Math.max(dueAt(entry), entry.changedAt + GATHER_MS));
    };
    const size = watchSize(ctx, agent, { events, refs, onChange: noteChange });
    const entry: Entry = {
      gitDir,
      size,
      job: undefined,
      changedAt: 0,
      measuredAt: 0,
      tookMs: 0,
      showing: 'no',
    };
    entries.set(agent.id, entry);
    return entry;
  }

  function dueAt({ showing, changedAt, measuredAt, tookMs }: Entry): number {
    const rested = measuredAt + Math.max(REST_MS, tookMs);
    return showing === 'no' ? Math.max(changedAt + QUIET_MS, rested) : rested;
  }

  async function measure(entry: Entry, isAwaited: boolean): Promise<Measurements> {
    const begun = Date.now();
    const value = await (isAwaited ? entry.size.measureInHaste() : entry.size.measure());
    entry.job = undefined;
    entry.hang = value.fault && Date.now() - begun >= SANDBOX_LIMIT_MS ? value : undefined;
    // A size that wasn't kept earns no rest, or frequent listings would put its watches off for good.
    if (entry.size.last()) Object.assign(entry, { measuredAt: Date.now(), tookMs: Date.now() - begun });
    sweepAt(Date.now() + GATHER_MS);
    confirm(entry, { isNew: true });
    return value;
  }

  function confirm(entry: Entry, { isNew }: { isNew: boolean }): void {
    if (entry.showing === 'no' || (entry.showing === 'checked' && !isNew)) return;
    entry.showing = 'checked';
    onChange();
  }

  /** A slow measurement stops counting against `limit`, so that it delays no other row. `ceiling` bounds them all. */
  function start(entry: Entry, { isAwaited = false } = {}): Promise<Measurements> {
    entry.job ??= new Promise((resolve) => {
      void limit(() => {
        const measured = ceiling(measure, entry, isAwaited);
        resolve(measured);
        return Promise.race([measured, sleep(SLOW_MS, undefined, { ref: false })]);
      });
    });
    return entry.job;
  }

  /** Doubts the worktree that has gone longest without a measurement, when its turn comes. */
  function takeTurns(idle: readonly Entry[]): void {
    const now = Date.now();
    if (now < pollAt && now < auditAt) return;
    const oldestFirst = idle.toSorted((a, b) => a.measuredAt - b.measuredAt);
    const unproven = oldestFirst.find(({ size, showing }) => showing !== 'no' && !size.isProven());
    if (now >= pollAt) {
      pollAt = now + Math.max(REST_MS, (unproven?.tookMs ?? 0) * POLL_SHARE);
      unproven?.size.doubt();
    }
    if (now >= auditAt) {
      auditAt = now + AUDIT_MS;
      oldestFirst.find(({ size }) => size.isProven())?.size.doubt();
    }
  }

  /** Starts the measurements that are due, and looks for changes that raise no event. */
  function sweep(): void {
    clearTimeout(alarm?.timer);
    alarm = undefined;
    if (ctx.signal.aborted) return;
    const isHiddenStale = [...entries.values()].some(
      ({ size, showing }) => showing === 'no' && size.isStale(),
    );
    if (isHiddenStale) reconcile();
    const idle = [...entries.values()].filter(({ job }) => !job);
    const stamps = new Map<string, string>();
    let isBusy = idle.length < entries.size;
    takeTurns(idle);
    for (const entry of idle) {
      const { size, showing } = entry;
      if (!size.isStale()) {
        if (size.isProven() && (showing !== 'no' || haveRefsMoved))
          void size.check(stamps).then(() => size.isStale() || confirm(entry, { isNew: false }));
      } else if (dueAt(entry) > Date.now()) {
        sweepAt(dueAt(entry));
      } else if (showing !== 'no' || !isBusy) {
        // Nobody waits for a row that is not on show, so those are measured one at a time.
        isBusy = true;
        void start(entry);
      }
    }
    if (haveRefsMoved) onChange();
    haveRefsMoved = false;
  }

  /** Says whose rows are on show. Call it about once a second. */
  function show(agents: readonly Agent[]): void {
    const shown = new Set(agents.map(entryOf));
    for (const entry of entries.values()) {
      if (!shown.has(entry)) entry.showing = 'no';
      else if (entry.showing === 'no') {
        entry.showing = 'unchecked';
        if (!entry.size.isProven()) entry.size.doubt();
      }
    }
    sweep();
  }

  /** Returns sizes that reflect every change made before the call, as git would give them. */
  async function current(agents: readonly Agent[]): Promise<Measurements[]> {
    await events.catchUp();
    const stamps = new Map<string, string>();
    async function refresh(entry: Entry, { sandbox }: Agent): Promise<Measurements> {
      // A measurement that is under way may have begun too early.
      const earlier = await entry.job;
      if (sandbox && earlier && earlier === entry.hang) return earlier;
      await entry.size.check(stamps, { isThorough: true });
      const isGood = entry.size.isProven() && !entry.size.isStale();
      return (isGood && entry.size.last()) || start(entry, { isAwaited: true });
    }
    return Promise.all(
      agents.map((agent) => {
        const entry = entryOf(agent);
        const hang = agent.sandbox && entry.hang;
        const fresh = refresh(entry, agent);
        return hang ? Promise.race([fresh, sleep(HUNG_WAIT_MS, hang)]) : fresh;
      }),
    );
  }

  /** Takes up the latest records, and stops watching the agents that have gone. */
  function reconcile(): void {
    try {
      keepOnly(currentAgents());
    } catch {
      // Whoever asks for rows reads the state too, and reports this.
    }
  }

  function keepOnly(agents: readonly Agent[]): void {
    const records = new Map(agents.map((agent) => [agent.id, agent]));
    for (const [id, { size, showing }] of entries) {
      const record = records.get(id);
      if (record && showing === 'no') size.update(record);
      if (record) continue;
      size.close();
      entries.delete(id);
    }
    const needed = new Set([...entries.values()].map(({ gitDir }) => gitDir));
    for (const [gitDir, refs] of repositories) {
      if (needed.has(gitDir)) continue;
      refs.close();
      repositories.delete(gitDir);
    }
  }

  return {
    show,
    current,
    /** The latest size of an agent on show. */
    read({ id }: Agent): Measurements | undefined {
      const entry = entries.get(id);
      return entry?.showing === 'checked' ? entry.size.last() : undefined;
    },
    /** Says that an agent has been busy, which is the best sign of a change if its worktree isn't wholly watched. */
    noteActivity({ id }: Agent): void {
      const size = entries.get(id)?.size;
      if (size?.last() && !size.isProven()) size.doubt();
    },
    refsVersion: (gitDir: string) => repositories.get(gitDir)?.version(),
    close(): void {
      keepOnly([]);
      clearTimeout(alarm?.timer);
      events.close();
    },
  };
}
