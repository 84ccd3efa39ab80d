/** Reads the truth about a repository's tasks, and says how each stands. Whoever acts on a task does this first. */
import fs from 'node:fs';
import { readStoredEnding } from '../../agents/stored-ending.ts';
import { groupBy } from '../../base/group.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { type Backlog, isBeingStarted, isWaiting, type Run, type Task } from '../../state/task-record.ts';
import { readBacklog, runEnvironmentFile, updateBacklog } from '../../state/tasks.ts';
import { readUsage } from '../agent/adapter-records.ts';
import type { Context } from '../context.ts';
import { recover } from '../recovery/lock-agents.ts';
import { isLocal } from '../remote-steps.ts';
import { asCaller } from '../service/caller.ts';
import { wasPrompted } from '../session/launch.ts';
import { endedFile } from '../status/outcome.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { decide, type Seen, type Standing } from './decide.ts';
import { findMerges, recordMerges } from './merges.ts';
import { type Circumstances, reconcile } from './reconcile.ts';

export type Survey = { backlog: Backlog; standings: Standing[] };

/** Returns `ctx` as the `prompt` of `run` had it, or undefined if its environment is no longer kept. */
export function asCallerOf(ctx: Context, gitDir: string, run: Run): Context | undefined {
  const caller = asCaller(ctx, runEnvironmentFile(ctx.paths, gitDir, run.id));
  return caller && { ...caller, cwd: fs.existsSync(run.cwd) ? run.cwd : run.checkout };
}

/** For the service's reading of a repository, which no one run asks for. */
export function asLatestCaller(ctx: Context, gitDir: string): Context {
  const { runs } = readBacklog(ctx.paths, gitDir);
  const run = runs.findLast(({ id }) => fs.existsSync(runEnvironmentFile(ctx.paths, gitDir, id)));
  return (run && asCallerOf(ctx, gitDir, run)) ?? ctx;
}

export const agentsOf = (ctx: Context, { attempts }: Task): Agent[] =>
  readAgents(ctx.paths).filter((agent) => attempts.some(({ id }) => id === agent.id));

function toSeen(ctx: Context, seen: AgentStatus): Seen {
  const { agent, status, outcome, exitCode, detail, request, silence } = seen;
  const isStoppedHere = status === 'stopped' && agent.phase === 'live' && isLocal(agent);
  const wasEnded = () =>
    fs.existsSync(endedFile(ctx, agent)) || readStoredEnding(ctx.paths.agent(agent.id))?.stage === 'ended';
  return {
    id: agent.id,
    name: agent.name,
    status,
    outcome,
    exitCode,
    detail,
    question: request?.summary,
    silence: silence?.message,
    wasCutOff: isStoppedHere && outcome !== 'failed' && !wasEnded(),
    wasPrompted: !isStoppedHere || wasPrompted(ctx, agent),
  };
}

/** A task's agents are looked for on the tmux server of the `prompt` that added it. */
async function readEveryone(ctx: Context, backlog: Backlog): Promise<Seen[]> {
  const here = () => readAgents(ctx.paths).filter(({ git_dir }) => git_dir === backlog.git_dir);
  await recover(ctx, here());
  const runIds = new Map(backlog.tasks.flatMap(({ attempts, run }) => attempts.map(({ id }) => [id, run])));
  const everyone: Seen[] = [];
  for (const agents of groupBy(here(), ({ id }) => String(runIds.get(id)))) {
    const run = backlog.runs.find(({ id }) => id === runIds.get(agents[0].id));
    const reader = (run && asCallerOf(ctx, backlog.git_dir, run)) ?? ctx;
    everyone.push(...(await readAgentStatuses(reader, agents)).map((status) => toSeen(ctx, status)));
  }
  return everyone;
}

/** A run's environment can hold keys, so it is deleted as soon as nothing more will be done with it. */
function forgetEnvironments(ctx: Context, { backlog, standings }: Survey): void {
  const needsIt = ({ task, run, state, step }: Standing) =>
    isWaiting(task) ||
    (run.land !== undefined && !run.is_summed_up) ||
    step !== undefined ||
    (task.outbox !== undefined && state !== 'cancelled') ||
    isBeingStarted(task) ||
    (run.land !== undefined && !task.landed && state !== 'cancelled' && task.attempts.length > 0);
  const needed = new Set(standings.filter(needsIt).map(({ run }) => run.id));
  for (const { id } of backlog.runs)
    if (!needed.has(id)) fs.rmSync(runEnvironmentFile(ctx.paths, backlog.git_dir, id), { force: true });
}

const turnsGiven = ({ tasks }: Backlog) =>
  tasks.map(({ retries, revivals, outbox }) => [retries, revivals, outbox !== undefined]).join();

/** Whether an attempt has been started since the statuses were read. Its rivals would seem to be alone. */
function lacksAnAttempt(ctx: Context, { git_dir, tasks }: Backlog, seen: readonly Seen[]): boolean {
  const unseen = new Set(
    readAgents(ctx.paths).flatMap((agent) => (agent.git_dir === git_dir ? agent.id : [])),
  );
  for (const { id } of seen) unseen.delete(id);
  return tasks.some(({ attempts }) => attempts.some(({ id, name }) => name !== undefined && unseen.has(id)));
}

type Known = Omit<Circumstances, 'seen'>;

async function surveyRecords(ctx: Context, gitDir: string, known: Known): Promise<Survey> {
  const before = readBacklog(ctx.paths, gitDir);
  const seen = await readEveryone(ctx, before);
  const survey = await updateBacklog(ctx.paths, gitDir, async (backlog) => {
    // Statuses from before or during the relaunch of an agent say nothing of its new turn.
    if (turnsGiven(backlog) !== turnsGiven(before)) return undefined;
    await reconcile(ctx, backlog, { ...known, seen });
    if (lacksAnAttempt(ctx, backlog, seen)) return undefined;
    const result = { backlog, standings: decide(backlog, seen, Date.now()) };
    forgetEnvironments(ctx, result);
    return result;
  });
  return survey ?? surveyRecords(ctx, gitDir, known);
}

export async function surveyTasks(ctx: Context, gitDir: string, known: Known = {}): Promise<Survey> {
  const survey = await surveyRecords(ctx, gitDir, known);
  // This may ask a host, so it is done without the backlog's lock.
  const findings = await findMerges(ctx, survey.backlog, survey.standings, known.landing);
  if (findings.length === 0) return survey;
  await updateBacklog(ctx.paths, gitDir, (backlog) => recordMerges(ctx, backlog, findings));
  return surveyRecords(ctx, gitDir, known);
}

/** Stores what the agents have cost so far, so that it still counts when they are gone. */
export async function recordCosts(ctx: Context, gitDir: string, agents: readonly Agent[]): Promise<void> {
  const costs = new Map<string, number>();
  for (const agent of agents) {
    const cost = (await readUsage(ctx, agent))?.costUsd;
    if (typeof cost === 'number') costs.set(agent.id, cost);
  }
  if (costs.size === 0) return;
  await updateBacklog(ctx.paths, gitDir, ({ tasks }) => {
    for (const attempt of tasks.flatMap(({ attempts }) => attempts))
      attempt.cost = costs.get(attempt.id) ?? attempt.cost;
  });
}
