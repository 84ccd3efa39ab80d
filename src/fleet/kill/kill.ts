/** This folder has the commands that remove agents: `kill` and `reset` in this file, and `prune`. */

import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MusterError, type Problem, toProblem } from '../../base/error.ts';
import { listIfExists } from '../../base/files.ts';
import { count } from '../../base/text/words.ts';
import { changeRefs } from '../../git/refs.ts';
import type { Kept, Saved } from '../../state/history.ts';
import { listOpenBacklogs } from '../../state/open-backlogs.ts';
import type { Agent } from '../../state/record.ts';
import { patchAgents, readAgents } from '../../state/store.ts';
import { secureFiles } from '../../worktree/kept/set-aside.ts';
import { registrationOf } from '../../worktree/worktree.ts';
import { mapAgents } from '../agent/concurrency.ts';
import { meansAll, selectAgents } from '../agent/find.ts';
import { groupByRepository, repositoryOf } from '../agent/locations.ts';
import { findOwnWorktree } from '../agent/own-worktree.ts';
import { withdrawTasks } from '../agent/task-queue.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { type Journal, openJournal } from '../journal/journal.ts';
import { openProject } from '../project.ts';
import { withAgents } from '../recovery/lock-agents.ts';
import { isLocal, perMachine } from '../remote-steps.ts';
import { findUnreturnable, leaveBranch } from '../removal/hand-back.ts';
import { keptFolder } from '../removal/keep.ts';
import { expireKept } from '../removal/kept-expiry.ts';
import { deleteAgents } from '../removal/remove.ts';
import { saveAgent } from '../removal/snapshot.ts';
import { endSessions } from '../session/end-processes.ts';
import { wasPrompted } from '../session/launch.ts';
import { requireTeardownTrust, teardownRunner } from '../workspace/teardown.ts';

const force = z.boolean().default(false);
export const killInput = z.object({ names: z.array(z.string()).min(1), force });
const resetInput = z.object({ force });

export type KillResult = {
  name: string;
  repository: string;
  killed: boolean;
  /** The ref that holds work which had not landed. */
  snapshot: string | null;
  /** What the snapshot can't hold, and the folder in which that is kept for `keepDays`. */
  kept: (Omit<Kept, 'id'> & { folder: string }) | null;
  /** The agent's folder or branch, if it was left in place. */
  left: string[];
  problem?: Problem | undefined;
};

/** Throws if removing the agent would lose something. */
async function checkRemovableHere(ctx: Context, agent: Agent): Promise<void> {
  const refuse = (reason: string, advice: string) =>
    new MusterError('failed', `${agent.name} was not removed: ${reason}.`, {
      hint: `${advice}: muster kill ${agent.name} --force`,
    });
  const worktree = findOwnWorktree(ctx, agent);
  if (agent.keeps_worktree) {
    const lost = worktree && (await findUnreturnable(worktree));
    if (lost)
      throw refuse(
        `${lost} would go with its sandbox`,
        `settle that in muster shell ${agent.name}, or do without`,
      );
    return;
  }
  if (!worktree) {
    if (listIfExists(agent.worktree_path).length === 0) return;
    const reason = `${agent.worktree_path} is no longer a worktree of ${agent.git_dir}, so its files can't be saved`;
    throw refuse(reason, 'try muster doctor --fix, or forget the agent and keep the folder');
  }
  if (fs.existsSync(path.join(registrationOf(worktree), 'locked'))) {
    throw refuse('its worktree is locked', 'run git worktree unlock, or remove it anyway');
  }
}

declare module '../context.ts' {
  interface Hosts {
    checkRemovable: typeof checkRemovableHere;
  }
}

export const checkRemovable = perMachine(checkRemovableHere, (hosts) => hosts.checkRemovable);

function describeKept(ctx: Context, agent: Agent, kept: Kept | undefined): KillResult['kept'] {
  if (!kept) return null;
  const { id, ...summary } = kept;
  return { ...summary, folder: keptFolder(ctx, agent.git_dir, { id }) };
}

/** Returns the repository's name for the branch that a local agent was on, if that is not the one in its record. */
async function keepOtherBranch(ctx: Context, agent: Agent, saved: Saved | undefined) {
  if (!saved || !isLocal(agent) || saved.branch === agent.branch_name) return undefined;
  if (!agent.sandbox) return saved.branch;
  // The snapshot has these commits too, so a name that git refuses must not stop the removal.
  return leaveBranch(repositoryOf(ctx, agent), agent, saved).catch(() => {
    ctx.warn(`Couldn't keep ${agent.name}'s branch ${saved.branch}. Its commits are in ${saved.ref}.`);
    return undefined;
  });
}

/** Names the folder if it is still there, and the agent's branches that muster didn't make. */
function describeLeft(agent: Agent, switchedTo: string | undefined): string[] {
  const { branch_name, worktree_path } = agent;
  return [
    ...(isLocal(agent) && fs.existsSync(worktree_path) ? [worktree_path] : []),
    ...[agent.keeps_branch && branch_name, switchedTo].flatMap((branch) =>
      branch ? `the branch ${branch}` : [],
    ),
  ];
}

/** Gives each snapshot its ref, and records the intent to remove the agents in the state and in the history. */
async function recordRemovals(
  ctx: Context,
  agents: Agent[],
  saved: ReadonlyMap<string, Saved | undefined>,
  journal: Journal,
): Promise<void> {
  for (const group of groupByRepository(agents, (agent) => agent)) {
    const refs = group
      .flatMap(({ id }) => saved.get(id) ?? [])
      .map(({ ref, commit }) => ({ ref, from: null, to: commit }));
    if (refs.length > 0) await changeRefs(repositoryOf(ctx, group[0]), refs, 'snapshot');
    await patchAgents(ctx.paths, group, { phase: 'removing', operation: journal.idFor(group[0].git_dir) });
    const removals = group.map((agent) => ({
      agent: { ...agent, prompted: wasPrompted(ctx, agent) },
      saved: saved.get(agent.id),
    }));
    journal.amend(group[0].git_dir, (entry) => entry.removals.push(...removals));
  }
}

type Removal = { force: boolean; journal: Journal };

/** Removes agents whose locks the caller holds. Nothing of an agent is deleted before its snapshot has a ref. */
export async function removeAgents(
  ctx: Context,
  agents: Agent[],
  { force, journal }: Removal,
): Promise<KillResult[]> {
  const refusals = new Map<Agent, Problem>();
  const saved = new Map<string, Saved | undefined>();
  const otherBranches = new Map<Agent, string | undefined>();
  const leftOnHost = new Set<Agent>();
  const remaining = () => agents.filter((agent) => !refusals.has(agent));
  const forEach = (action: (agent: Agent) => Promise<unknown>, problems = refusals) =>
    mapAgents(remaining(), (agent) => action(agent).catch((error) => problems.set(agent, toProblem(error))));

  // Old kept folders expire first, so that even with keepDays: 0 this removal can be undone.
  await expireKept(ctx);
  if (!force) await forEach((agent) => checkRemovable(ctx, agent));
  ctx.signal.throwIfAborted();
  // The processes are ended before the snapshot is taken, so that nothing is written after it.
  await endSessions(ctx, remaining());
  await forEach(async (agent) => {
    const result = await saveAgent(ctx, agent, force);
    saved.set(agent.id, result.saved);
    otherBranches.set(agent, await keepOtherBranch(ctx, agent, result.saved));
    if (result.leavesWorkOnHost) leftOnHost.add(agent);
  });

  await recordRemovals(ctx, remaining(), saved, journal);
  // The teardown comes after the snapshot and the kept files, in case it deletes more than it should.
  const teardownProblems = new Map<Agent, Problem>();
  const teardown = teardownRunner(ctx, (agent) => {
    const kept = saved.get(agent.id)?.kept;
    if (kept && isLocal(agent)) secureFiles(agent.worktree_path, keptFolder(ctx, agent.git_dir, kept));
  });
  await forEach(async (agent) => leftOnHost.has(agent) || teardown(agent), teardownProblems);
  await deleteAgents(
    ctx,
    remaining().map((agent) => ({
      agent,
      tip: saved.get(agent.id)?.tip,
      keepsMetadata: true,
      kept: saved.get(agent.id)?.kept,
      fullSnapshot: leftOnHost.has(agent) ? undefined : saved.get(agent.id),
    })),
  );

  return agents.map((agent) => ({
    name: agent.name,
    repository: agent.checkout,
    killed: !refusals.has(agent),
    snapshot: saved.get(agent.id)?.unlanded ? (saved.get(agent.id)?.ref ?? null) : null,
    kept: describeKept(ctx, agent, saved.get(agent.id)?.kept),
    left: describeLeft(agent, otherBranches.get(agent)),
    problem: refusals.get(agent) ?? teardownProblems.get(agent),
  }));
}

export async function killAgents(ctx: Context, input: z.input<typeof killInput>): Promise<KillResult[]> {
  const { names, force } = parseInput(killInput, input);
  const journal = openJournal(ctx, 'kill');
  if (meansAll(names)) await withdrawTasks(ctx, (await openProject(ctx)).gitDir, 'kill all');
  const selected = await selectAgents(ctx, names);
  await requireTeardownTrust(ctx, selected, force);
  return withAgents(ctx, selected, (agents) => removeAgents(ctx, agents, { force, journal }));
}

/** Says in words what `resetAll` would remove, or returns undefined if there is nothing. */
export function describeReset(ctx: Context): string | undefined {
  const agents = readAgents(ctx.paths);
  const repositories = count(
    new Set(agents.map((agent) => agent.git_dir)).size,
    'repository',
    'repositories',
  );
  return agents.length > 0 ? `${count(agents.length, 'agent')} in ${repositories}` : undefined;
}

/** Kills every agent of every repository, and removes their spare worktrees. */
export async function resetAll(ctx: Context, input: z.input<typeof resetInput>): Promise<KillResult[]> {
  const options = { ...parseInput(resetInput, input), journal: openJournal(ctx, 'reset') };
  for (const gitDir of listOpenBacklogs(ctx.paths)) await withdrawTasks(ctx, gitDir, 'reset');
  const all = readAgents(ctx.paths);
  await requireTeardownTrust(ctx, all, options.force);
  const results = await withAgents(ctx, all, (agents) => removeAgents(ctx, agents, options));
  // This also ends a refill, which would hold up the draining. A service that runs elsewhere ends by itself.
  await (await import('../service/stop.ts')).stopService(ctx.paths).catch(() => {});
  await (await import('../pool/warm.ts')).drainPools(ctx);
  return results;
}
