/**
 * `muster prompt`. Starting agents has three stages: plan.ts checks all input before anything is made, reserve.ts
 * records the agents as `starting`, and this file gives each its worktree and its tmux session.
 */

import pLimit from 'p-limit';
import type * as z from 'zod';
import { mayBeWorking } from '../../agents/outcome.ts';
import { type Problem, toProblem } from '../../base/error.ts';
import { acquireLock, holdingLocks, type Lock } from '../../base/lock.ts';
import { count } from '../../base/text/words.ts';
import type { Config } from '../../config/load.ts';
import { readAutoModes } from '../../state/background-auto.ts';
import { agentLock } from '../../state/locks.ts';
import { wholePrompt } from '../../state/long-prompts.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents } from '../../state/store.ts';
import { sessionOpener } from '../../tmux/sessions.ts';
import { markProvided } from '../../worktree/kept/provided.ts';
import { mapStatuses } from '../agent/concurrency.ts';
import { exchangeWith } from '../agent/in-sandbox.ts';
import { worktreeOf } from '../agent/locations.ts';
import { worktreeRoot } from '../agent/name-templates.ts';
import { keepEnvironment } from '../agent/queued.ts';
import { type Context, parallelism } from '../context.ts';
import { parseInput } from '../input.ts';
import { logAction } from '../journal/journal.ts';
import { requestRefill } from '../pool/refill-requests.ts';
import { poolSize, type Spare } from '../pool/spare-records.ts';
import { claimSpares, moveSpares, putBack, takeOver } from '../pool/take.ts';
import { admit } from '../queue/admit.ts';
import { recover, reread } from '../recovery/lock-agents.ts';
import { expireKept } from '../removal/kept-expiry.ts';
import { deleteAgents } from '../removal/remove.ts';
import { ensureService } from '../service/ensure.ts';
import { endSessions } from '../session/end-processes.ts';
import { firstPromptOf, prepareWindows } from '../session/launch.ts';
import { type AgentJson, toAgentJson } from '../status/agent-json.ts';
import { type AgentStatus, hasSignals, readAgentStatuses } from '../status/read-status.ts';
import type { Base } from './base-commit.ts';
import { checkOut, register } from './check-out.ts';
import { planStart, startInput } from './plan.ts';
import type { StartPlan } from './reserve.ts';
import { reserveAgents } from './reserve.ts';
import type { Lead } from './worker-limits.ts';

declare module '../context.ts' {
  interface Hosts {
    /** Starts a reserved agent on its host. If this throws, the agent's program is not running. */
    start(ctx: Context, agent: Agent, config: Config): Promise<void>;
  }
}

type Failure = { id: string; name: string; problem: Problem };

export type Started = { bases: Base[]; agents: AgentJson[]; failures: Failure[] };

/** Turns an agent's failure to start into the problem that a front end reports. */
export function startProblem({ name, problem }: Failure): Problem {
  return { ...problem, message: `${name} did not start, and was rolled back: ${problem.message}` };
}

/** Gives reserved agents their worktrees and sessions. An agent that fails to start is deleted again. */
async function bringUp(
  ctx: Context,
  agents: Agent[],
  { config, batches }: StartPlan,
  spares: ReadonlyMap<string, Spare>,
): Promise<{ live: Agent[]; failures: Failure[] }> {
  const batchOf = new Map(batches.flatMap((batch) => batch.members.map(({ id }) => [id, batch] as const)));
  const checkouts = pLimit(parallelism());
  const openSession = sessionOpener(ctx.env);
  const problems = new Map<Agent, Problem>();
  let done = 0;
  ctx.progress(`Starting ${count(agents.length, 'agent')}`);

  const moved = moveSpares(ctx, agents, spares);
  const baseOf = (agent: Agent) => batchOf.get(agent.id)?.base ?? {};
  const fresh = agents.filter((agent) => !agent.host && !spares.has(agent.id));
  const registered = new Map(fresh.map((agent) => [agent, register(ctx, agent, baseOf(agent))]));
  const allRegistered = Promise.allSettled(registered.values());

  async function makeWorktree(agent: Agent): Promise<void> {
    await registered.get(agent);
    // A sandbox gets a copy of the refs, and would have to be told of each branch that is made after that.
    if (agent.sandbox) await allRegistered;
    await checkOut(ctx, agent, baseOf(agent), checkouts);
  }

  async function startHere(agent: Agent): Promise<void> {
    const spare = spares.get(agent.id);
    const batch = batchOf.get(agent.id);
    if (spare) await moved.then(() => takeOver(ctx, spare, agent, config));
    else await makeWorktree(agent);
    // A checkout makes a sandbox's git folder, and an adopted worktree has had none.
    if (agent.keeps_worktree) await exchangeWith(ctx, agent);
    await batch?.furnish?.(agent);
    await markProvided(worktreeOf(ctx, agent));
    if (agent.queued_under) keepEnvironment(ctx, agent);
    else await openSession(agent.session, prepareWindows(ctx, agent, config, firstPromptOf(ctx, agent)));
  }

  async function startOne(agent: Agent): Promise<void> {
    await (agent.host ? (await ctx.hosts()).start(ctx, agent, config) : startHere(agent));
    ctx.progress(`${agent.queued_under ? 'Prepared' : 'Started'} ${agent.name} (${++done}/${agents.length})`);
  }
  await Promise.all(
    agents.map((agent) => startOne(agent).catch((error) => problems.set(agent, toProblem(error)))),
  );

  const failed = [...problems.keys()];
  const started = agents.filter((agent) => !problems.has(agent));
  logAction(ctx, 'prompt', started);
  const live = await patchAgents(ctx.paths, started, { phase: 'live' });
  await endSessions(ctx, failed);
  await deleteAgents(
    ctx,
    failed.map((agent) => ({ agent, tip: batchOf.get(agent.id)?.base.tip ?? agent.base_commit })),
  );
  return { live, failures: [...problems].map(([{ id, name }, problem]) => ({ id, name, problem })) };
}

/** Reserves the plan's agents, with a spare for as many as the pool allows, and starts them. */
async function carryOut(
  ctx: Context,
  plan: StartPlan,
  hold: (lock: Lock) => void,
): Promise<{ live: Agent[]; failures: Failure[] }> {
  // The agents' locks are taken before their records exist, so that no other command takes these starts for abandoned
  // ones.
  const ids = plan.batches.flatMap(({ members }) => members.map(({ id }) => id));
  for (const id of ids) hold(await acquireLock(agentLock(ctx.paths, id)));
  const { project, config } = plan;
  const root = worktreeRoot(ctx, project.checkout, config.worktreeRoot);
  const isContinuing = plan.batches.some(
    ({ base }) => (base.branch ?? base.tip ?? base.folder) !== undefined,
  );
  const wanted = isContinuing || plan.host ? 0 : ids.length;
  const claims = await claimSpares(ctx, project.gitDir, {
    root,
    count: wanted,
    hold,
    isSandboxed: plan.sandbox !== undefined,
  });
  const spares = new Map(claims.map((claim, n) => [ids[n] ?? '', claim]));
  const folders = new Map(
    [...spares].flatMap(([id, spare]) => (spare.anchored ? [[id, spare.folder] as const] : [])),
  );
  const agents = await reserveAgents(ctx, plan, root, folders).catch((error) => {
    for (const claim of claims) putBack(ctx, claim);
    throw error;
  });
  return bringUp(ctx, agents, plan, spares);
}

/**
 * Describes an agent that was just started. The first measuring of a worktree is slow, so it is skipped for an agent
 * that has only begun.
 */
async function describeStarted(ctx: Context, status: AgentStatus, inherits: boolean): Promise<AgentJson> {
  const { agent } = status;
  const hasOnlyBegun = mayBeWorking(status) && !agent.keeps_branch && !inherits;
  const measurements = hasOnlyBegun
    ? {}
    : await (await import('../list/measure.ts')).measure(ctx, agent, false);
  return {
    ...toAgentJson(status, measurements, readAutoModes(ctx.paths)(agent)),
    prompt: wholePrompt(ctx, agent),
  };
}

/** Starts the agents of a plan that `planStart` has checked. */
export async function startPlanned(ctx: Context, plan: StartPlan): Promise<Started> {
  await recover(ctx, plan.project.agents);
  await expireKept(ctx);
  const { live, failures } = await holdingLocks((hold) => carryOut(ctx, plan, hold));
  if (plan.maxRunning) await admit(ctx, plan.project.gitDir);
  const statuses = await readAgentStatuses(ctx, plan.maxRunning ? reread(ctx, live) : live);
  const hasQueued = statuses.some(({ status }) => status === 'queued');
  if (hasQueued) ensureService(ctx);
  if (hasQueued && !live.every(hasSignals)) {
    ctx.warn(
      "muster can't tell when this program has finished, so it holds its place in the queue until it exits.",
    );
  }
  const inherits = plan.batches.some(({ furnish }) => furnish);
  const agents = await mapStatuses(statuses, (status) => describeStarted(ctx, status, inherits));
  if (poolSize(ctx, plan.project.gitDir, plan.config) > 0) requestRefill(ctx, plan.project);
  return { bases: plan.batches.map(({ base }) => base), agents, failures };
}

/** Starts the agents that `input` asks for. With a `lead`, they are that conversation's workers. */
export async function startAgents(
  ctx: Context,
  input: z.input<typeof startInput>,
  lead?: Lead,
): Promise<Started> {
  return startPlanned(ctx, await planStart(ctx, parseInput(startInput, input), { lead }));
}
