/**
 * The queue behind `--max-running`. A queued agent has its worktree but no session. This file launches such agents when
 * their repository has room. `prompt` does that once, and src/service/queue-job.ts whenever room appears.
 */

import { mayBeWorking } from '../../agents/outcome.ts';
import { MusterError, toProblem } from '../../base/error.ts';
import { tryLock, withLock } from '../../base/lock.ts';
import { admissionLock, agentLock } from '../../state/locks.ts';
import { type Agent, isQueued } from '../../state/record.ts';
import { patchAgents, readAgents } from '../../state/store.ts';
import { exchangeWith } from '../agent/in-sandbox.ts';
import { worktreeOf } from '../agent/locations.ts';
import { asQueuer, dequeue } from '../agent/queued.ts';
import type { Context } from '../context.ts';
import { configOf } from '../project.ts';
import { reread } from '../recovery/lock-agents.ts';
import { firstPromptOf, openAgentWindows, prepareWindows, wasPrompted } from '../session/launch.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { messageWithoutHint } from '../trust/refusal.ts';

export type FailedLaunch = { agent: Agent; reason: string };

const MAX_REASON_LENGTH = 1000;

const isInQueue = ({ status, agent }: AgentStatus) =>
  isQueued(agent) && (status === 'queued' || agent.phase === 'starting');

export const countWorking = (statuses: readonly AgentStatus[]) =>
  statuses.filter((current) => mayBeWorking(current) && !isInQueue(current)).length;

/** One that has a pane was launched by a process that died before it could take the agent off the queue. */
export const mayLeaveQueue = ({ agent, pane }: AgentStatus, working: number) =>
  agent.queued_under !== undefined && (pane !== undefined || working < agent.queued_under);

/** Launches the agent as its own `prompt` would have, whoever happens to be doing it. */
async function open(outer: Context, agent: Agent): Promise<void> {
  const ctx = asQueuer(outer, agent);
  if (!ctx) {
    const remedy = `muster stop ${agent.name}, then muster resume ${agent.name}`;
    throw new MusterError(
      'failed',
      `the environment of its prompt is lost. To start it with yours: ${remedy}`,
    );
  }
  worktreeOf(ctx, agent);
  const config = await configOf(ctx, agent);
  await exchangeWith(ctx, agent);
  await openAgentWindows(ctx, agent, prepareWindows(ctx, agent, config, firstPromptOf(ctx, agent)));
}

/**
 * Launches a queued agent, and returns whether that added to the working agents. An agent whose lock another command
 * holds is left for the next round.
 */
async function launch(ctx: Context, { agent: queued, pane }: AgentStatus): Promise<boolean> {
  const lock = await tryLock(agentLock(ctx.paths, queued.id));
  try {
    const [agent] = lock ? reread(ctx, [queued]) : [];
    if (!agent?.queued_under || agent.phase !== 'live') return false;
    const isNew = !pane && !wasPrompted(ctx, agent);
    if (isNew) await open(ctx, agent);
    await dequeue(ctx, [agent]);
    return isNew;
  } finally {
    await lock?.release();
  }
}

/** Puts the reason in the agent's record, from which `ls` and `wait` show it. */
async function noteFailure(ctx: Context, agent: Agent, error: unknown): Promise<FailedLaunch> {
  const { output = '' } = toProblem(error);
  const reason = `${messageWithoutHint(error)} ${output}`.trim().slice(0, MAX_REASON_LENGTH);
  if (reason !== agent.launch_error)
    await patchAgents(ctx.paths, [agent], (now) => ({ launch_error: isQueued(now) ? reason : undefined }));
  return { agent, reason };
}

/** Launches those of a repository's queued agents that are due, oldest first, while it has room. */
export function admit(
  ctx: Context,
  gitDir: string,
  isDue: (agent: Agent) => boolean = () => true,
): Promise<FailedLaunch[]> {
  async function admitLocked(): Promise<FailedLaunch[]> {
    const agents = readAgents(ctx.paths).filter((agent) => agent.git_dir === gitDir);
    const next = agents.find(isQueued);
    if (!next) return [];
    // The working agents are counted on the tmux server that the queue is for, which this process may not share.
    const statuses = await readAgentStatuses(asQueuer(ctx, next) ?? ctx, agents);
    const failures: FailedLaunch[] = [];
    let working = countWorking(statuses);
    for (const current of statuses) {
      if (ctx.signal.aborted || !mayLeaveQueue(current, working) || !isDue(current.agent)) continue;
      try {
        if (await launch(ctx, current)) working++;
      } catch (error) {
        failures.push(await noteFailure(ctx, current.agent, error));
      }
    }
    return failures;
  }
  return withLock(admissionLock(ctx.paths), admitLocked, { signal: ctx.signal });
}

export async function admitEverywhere(ctx: Context): Promise<void> {
  const queued = readAgents(ctx.paths).filter(isQueued);
  for (const gitDir of new Set(queued.map(({ git_dir }) => git_dir))) await admit(ctx, gitDir);
}
