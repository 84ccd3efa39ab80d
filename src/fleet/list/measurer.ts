/**
 * Measures agents' rows for a process that lasts, and so can remember. Sizes and conflicts are kept until a file event
 * says otherwise. What has no such event (usage, the last message, the port, and all about a remote agent) is read again
 * when the agent shows signs of life.
 */
import pLimit from 'p-limit';
import { groupBy } from '../../base/group.ts';
import type { Agent } from '../../state/record.ts';
import type { WatchLimits } from '../../worktree/watch/file-events.ts';
import type { Context } from '../context.ts';
import { isLocal } from '../remote-steps.ts';
import { readLastMessages } from '../session/last-message.ts';
import type { Measurements } from '../status/agent-json.ts';
import { type AgentStatus, createLocalStatusReader } from '../status/read-status.ts';
import type { Measure } from './describe.ts';
import { createMarksCache, keyOf, type Outlook } from './marks-cache.ts';
import { measure, measureProgram } from './measure.ts';
import { createSizeCache } from './size-cache.ts';

export type Measurer = ReturnType<typeof createMeasurer>;

const ACTIVE_EVERY_MS = 500;
/** The pause between two readings of idle agents. They take turns, so their cost doesn't grow with their number. */
const idleTurnMs = (agents: number) => Math.min(500 * agents, 6000);
/** Marks are kept current for a checkout until nobody has read them for this long. */
const OUTLOOK_LASTS_MS = 3000;

/** Whether the details can change while the agent prints nothing. Otherwise they come from its screen alone. */
const changesSilently = ({ host, port, program }: Agent) => Boolean(host || port || program.adapter);

type Details = { value: Measurements; signature: string; readAt: number; dueAt: number; isBusy: boolean };

/** `onChange` is called when `read` may give something new. */
export function createMeasurer(ctx: Context, onChange: () => void, limits?: WatchLimits) {
  const sizes = createSizeCache(ctx, announce, limits);
  const marks = createMarksCache(ctx, sizes.refsVersion);
  // The reader captures only the screens that have changed since its last call, so its calls must not overlap.
  const readStatuses = createLocalStatusReader(ctx);
  const inTurn = pLimit(1);
  const details = new Map<string, Details>();
  const outlooks = new Map<string, Outlook & { readAt: number }>();
  let shown: readonly Agent[] = [];
  let nextIdleTurn = 0;
  let isAnnouncing = false;

  /** Changes that come together are announced once. */
  function announce(): void {
    if (isAnnouncing) return;
    isAnnouncing = true;
    setImmediate(() => {
      isAnnouncing = false;
      onChange();
      refreshMarks();
    });
  }

  const latest = (agent: Agent): Measurements => ({ ...details.get(agent.id)?.value, ...sizes.read(agent) });

  function refreshMarks(): void {
    for (const [key, outlook] of outlooks) {
      if (Date.now() - outlook.readAt > OUTLOOK_LASTS_MS) outlooks.delete(key);
      const agents = outlooks.has(key) ? shown.filter(({ git_dir }) => git_dir === outlook.gitDir) : [];
      const works = agents.flatMap((agent) => latest(agent).work ?? []);
      if (works.length > 0) void marks.refresh(outlook, works).then((isNew) => isNew && announce());
    }
  }

  async function readDetails(
    seen: AgentStatus,
    known: Details,
    usage: boolean,
    said: Promise<string | undefined>,
  ) {
    const { agent } = seen;
    const readAt = Date.now();
    known.isBusy = true;
    const measured = await (isLocal(agent) ? measureProgram : measure)(ctx, agent, usage).catch(() => ({}));
    const value: Measurements = { ...measured, lastMessage: await said };
    const summarise = ({ work, size, ...rest }: Measurements) =>
      JSON.stringify([work?.version, work?.standing, size?.added, size?.removed, rest]);
    if (summarise(value) !== summarise(known.value)) announce();
    const dueAt = Date.now() + Math.max(ACTIVE_EVERY_MS, Date.now() - readAt);
    Object.assign(known, { value, readAt, dueAt, isBusy: false });
  }

  /** Picks the agents that have shown signs of life, and the idle one whose turn it is. */
  function chooseDue(statuses: readonly AgentStatus[], usage: boolean): [AgentStatus, Details][] {
    const now = Date.now();
    const due: [AgentStatus, Details][] = [];
    let stalest: [AgentStatus, Details] | undefined;
    for (const seen of statuses) {
      const { agent, status, pane, devPane } = seen;
      const known = details.get(agent.id) ?? { value: {}, signature: '', readAt: 0, dueAt: 0, isBusy: false };
      details.set(agent.id, known);
      if (known.isBusy || now < known.dueAt) continue;
      const signature = [agent.phase, agent.base_commit, agent.port, status, devPane?.dead, usage].join();
      // tmux stamps activity in whole seconds, so a reading within that second may have missed some.
      const hasPrinted = known.readAt < Math.max(pane?.activeAt ?? 0, devPane?.activeAt ?? 0) + 1000;
      if (signature !== known.signature || hasPrinted || status === 'running') {
        if (known.readAt > 0) sizes.noteActivity(agent);
        known.signature = signature;
        due.push([seen, known]);
      } else if (changesSilently(agent) && (!stalest || known.readAt < stalest[1].readAt))
        stalest = [seen, known];
    }
    if (!stalest || now < nextIdleTurn) return due;
    nextIdleTurn = now + idleTurnMs(statuses.length);
    return [...due, stalest];
  }

  /** Says whose rows are on show. Call it after each reading of their statuses. It waits for nothing. */
  function follow(statuses: readonly AgentStatus[], { usage }: { usage: boolean }): void {
    shown = statuses.map(({ agent }) => agent);
    const ids = new Set(shown.map(({ id }) => id));
    for (const id of details.keys()) if (!ids.has(id)) details.delete(id);
    sizes.show(shown.filter(isLocal));
    // All local messages cost one call to tmux. A slow host delays only its own agents'.
    for (const group of groupBy(chooseDue(statuses, usage), ([{ agent }]) => (agent.host ? agent.id : ''))) {
      const messages = readLastMessages(
        ctx,
        group.map(([seen]) => seen),
      ).catch(() => []);
      for (const [n, [seen, known]] of group.entries())
        void readDetails(
          seen,
          known,
          usage,
          messages.then((all) => all[n]),
        );
    }
    refreshMarks();
  }

  /** The latest measurements of an agent on show, with its conflicts against the branch of `checkout`. */
  function read(agent: Agent, checkout?: string): Measurements {
    const outlook = { gitDir: agent.git_dir, checkout, readAt: Date.now() };
    if (!outlooks.has(keyOf(outlook))) announce();
    outlooks.set(keyOf(outlook), outlook);
    const value = latest(agent);
    return { ...value, conflicts: value.work && marks.last(outlook)?.get(agent.id) };
  }

  /** Gives what git and tmux would give now, whether or not the agents are on show. */
  const current: Measure = {
    async agents(caller, agents, usage) {
      if (!agents.every(isLocal)) throw new Error("A host may need the caller's own terminal or SSH agent.");
      const measured = await sizes.current(agents);
      return Promise.all(
        agents.map(async (agent, n) => ({ ...measured[n], ...(await measureProgram(caller, agent, usage)) })),
      );
    },
    statuses: (_caller, agents) => inTurn(readStatuses, agents),
    async conflicts(_caller, works, checkout) {
      const found = await Promise.all(
        groupBy(works, ({ agent }) => agent.git_dir).map((group) =>
          marks.current({ gitDir: group[0].agent.git_dir, checkout }, group),
        ),
      );
      return new Map(found.flatMap((each) => [...each]));
    },
  };

  return {
    follow,
    read,
    current,
    close(): void {
      follow([], { usage: false });
      sizes.close();
    },
  };
}
