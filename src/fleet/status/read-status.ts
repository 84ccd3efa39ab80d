/**
 * This folder says what agents are doing, and announces changes. This file reads their statuses from
 * tmux, from the launcher's files and from the events that programs report.
 */

import type { Activity, AdapterRecords, Signals } from '../../agents/adapter.ts';
import { eventLog, sinceLaunch } from '../../agents/events.ts';
import { type JobProgress, paneTag, readJobProgress } from '../../agents/job.ts';
import type { Outcome } from '../../agents/outcome.ts';
import { readPatterns } from '../../agents/patterns.ts';
import { findAdapter } from '../../agents/programs/index.ts';
import { type Reading, readProcessStatus } from '../../agents/status.ts';
import { toReading } from '../../agents/turn.ts';
import { describeUnreadable } from '../../agents/versions.ts';
import type { Problem } from '../../base/error.ts';
import { errorCode } from '../../base/error.ts';
import { lstatIfExists } from '../../base/files.ts';
import { isLocked } from '../../base/lock.ts';
import { listProcesses } from '../../base/processes.ts';
import { agentLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { listPanes, type Pane, screenReader } from '../../tmux/panes.ts';
import { adapterRecordsOf } from '../agent/adapter-records.ts';
import { slotOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { isLocal, isRemote } from '../remote-steps.ts';
import { withOutcome } from './outcome.ts';

/** What one reading of an agent's program shows. */
export type StatusWithoutOutcome = Reading & {
  agent: Agent;
  pane: Pane | undefined;
  devPane: Pane | undefined;
  startedAt?: number | undefined;
  /** `signals` is what a live program with an adapter or patterns shows, and `activity` is what that means. */
  signals?: Signals;
  activity?: Activity | undefined;
  /** Set if the agent's host didn't answer. */
  silence?: Problem | undefined;
  /** When the agent's host was asked. A slow host's answer may be to an earlier reading's question. */
  askedAt?: number | undefined;
};

export type AgentStatus = StatusWithoutOutcome & { outcome: Outcome };

type StatusReader = (agents: readonly Agent[]) => Promise<AgentStatus[]>;

/**
 * A reader that isn't patient doesn't wait for a slow host. It reports it as slow, and uses its answer in a later
 * call.
 */
export type StatusReaderOptions = { isPatient: boolean };

/** Whether muster can tell when this agent is waiting or has finished its turn. */
export function hasSignals({ program }: Pick<Agent, 'program'>): boolean {
  return program.patterns !== undefined || findAdapter(program.adapter)?.read !== undefined;
}

function askAdapter({ program }: Agent, signals: Signals): Activity | undefined {
  try {
    return findAdapter(program.adapter)?.read?.(signals);
  } catch (error) {
    // The files are the program's own, and one that can't be read must not hide the other agents.
    if (errorCode(error) === undefined) throw error;
    return undefined;
  }
}

function readActivity(agent: Agent, signals: Signals): Activity | undefined {
  const { program } = agent;
  const own = askAdapter(agent, signals);
  // A dialog that the adapter sees wins over the user's patterns, or `send` could type into it.
  if (own?.status === 'waiting') return own;
  const matched = program.patterns && readPatterns(program.patterns, signals.screen);
  // Only the adapter knows how a turn ended.
  return matched?.status === 'ready' && own?.status === 'ready' ? own : (matched ?? own);
}

type Life = { life: StatusWithoutOutcome; job: JobProgress };

async function readLives(ctx: Context, agents: readonly Agent[]): Promise<Life[]> {
  // The locks are read before the panes, so that a start which ends between the two reads is seen by its pane.
  const starting = new Set(
    agents.filter((agent) => agent.phase === 'starting' && isLocked(agentLock(ctx.paths, agent.id))),
  );
  const panes = new Map((await listPanes(ctx.env)).map((pane) => [pane.tag, pane]));
  const parents = new Set(
    agents.some((agent) => agent.adopted) ? listProcesses().map(({ parent }) => parent) : [],
  );
  return agents.map((agent) => {
    const [pane, devPane] = ['agent', 'dev'].map((role) => panes.get(paneTag(agent.id, role)));
    const job = readJobProgress(slotOf(ctx, agent));
    let life = readProcessStatus(pane, job);
    // Uzi's shell stays when the program ends, and doesn't say how it ended.
    if (pane && agent.adopted)
      life = readProcessStatus({ ...pane, dead: !parents.has(pane.pid) }, { ...job, startedAt: 0 });
    if (!pane && agent.queued_under)
      life = { status: 'queued', detail: agent.launch_error && `can't start: ${agent.launch_error}` };
    if (!pane && starting.has(agent)) life = { status: 'starting' };
    return { life: { ...life, agent, pane, devPane, startedAt: job.startedAt }, job };
  });
}

type Memory = { logSize: number | undefined; records: AdapterRecords };

/**
 * Returns a function that says what each agent is doing now, in at most two tmux calls however many there
 * are. Between calls it remembers the screens and events that have not changed.
 */
export function createLocalStatusReader(ctx: Context): StatusReader {
  let memories = new Map<string, Memory>();
  const readScreens = screenReader(ctx.env);

  return async (agents) => {
    if (agents.length === 0) return [];
    const lives = await readLives(ctx, agents);
    const livePane = ({ agent, pane, status }: StatusWithoutOutcome) =>
      hasSignals(agent) && (status === 'running' || status === 'unknown') ? pane : undefined;
    const screens = await readScreens(lives.flatMap(({ life }) => livePane(life) ?? []));

    const earlier = memories;
    memories = new Map();
    function withActivity(life: StatusWithoutOutcome): StatusWithoutOutcome {
      const pane = livePane(life);
      const screen = pane && screens.get(pane.id);
      if (!pane || screen === undefined) return life;
      const known = earlier.get(life.agent.id);
      const logSize = lstatIfExists(eventLog(ctx.paths.agent(life.agent.id)))?.size;
      const records = known && known.logSize === logSize ? known.records : adapterRecordsOf(ctx, life.agent);
      memories.set(life.agent.id, { logSize, records });

      const signals = {
        ...records,
        events: sinceLaunch(records.history),
        screen,
        title: pane.title,
      };
      const activity = readActivity(life.agent, signals);
      if (activity) return { ...life, signals, activity, ...toReading(records.dir, activity, pane.activeAt) };
      // A screen that is blank or still changing is most likely that of a program which is starting.
      const isUnreadable = life.status === 'unknown' && screen.trim() !== '';
      const detail = isUnreadable ? describeUnreadable(life.agent.program.adapter) : undefined;
      return { ...life, signals, detail };
    }
    return lives.map(({ life, job }) => withOutcome(ctx, withActivity(life), job));
  };
}

declare module '../context.ts' {
  interface Hosts {
    createStatusReader(ctx: Context, options: StatusReaderOptions): StatusReader;
  }
}

export function createStatusReader(
  ctx: Context,
  options: StatusReaderOptions = { isPatient: false },
): StatusReader {
  const readLocal = createLocalStatusReader(ctx);
  let readRemote: StatusReader | undefined;
  return async (agents) => {
    if (agents.every(isLocal)) return readLocal(agents);
    readRemote ??= (await ctx.hosts()).createStatusReader(ctx, options);
    // Local agents are read last, since a host may take long enough for their statuses to go out of date.
    const seen = [
      ...(await readRemote(agents.filter(isRemote))),
      ...(await readLocal(agents.filter(isLocal))),
    ];
    const byId = new Map(seen.map((each) => [each.agent.id, each]));
    return agents.flatMap(({ id }) => byId.get(id) ?? []);
  };
}

export const readAgentStatuses = (ctx: Context, agents: readonly Agent[]) =>
  createStatusReader(ctx, { isPatient: true })(agents);

export async function readAgentStatus(ctx: Context, agent: Agent): Promise<AgentStatus> {
  const [seen] = await readAgentStatuses(ctx, [agent]);
  return seen ?? { status: 'stopped', outcome: 'unknown', agent, pane: undefined, devPane: undefined };
}
