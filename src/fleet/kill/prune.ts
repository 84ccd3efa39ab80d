import path from 'node:path';
import * as z from 'zod';
import { mayBeWorking } from '../../agents/outcome.ts';
import { type Problem, toProblem } from '../../base/error.ts';
import { listIfExists, lstatIfExists, removeAll } from '../../base/files.ts';
import { DAY_MS } from '../../base/text/duration.ts';
import { git, splitLines } from '../../git/git.ts';
import { branchRef, changeRefs, currentBranch, listRefs } from '../../git/refs.ts';
import { historyOf } from '../../state/history.ts';
import type { Agent } from '../../state/record.ts';
import { mapStatuses } from '../agent/concurrency.ts';
import { repositoryOf } from '../agent/locations.ts';
import { resultsDir } from '../checks/stored-results.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { openJournal, readHistory } from '../journal/journal.ts';
import { SAVED_REFS, savedAt } from '../journal/snapshot-refs.ts';
import { openProject, type Project, readSafeConfig } from '../project.ts';
import { recover, withAgents } from '../recovery/lock-agents.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { requireTeardownTrust } from '../workspace/teardown.ts';
import { judgeLanded, type Verdict } from './is-merged.ts';
import { checkRemovable, type KillResult, removeAgents } from './kill.ts';

const pruneInput = z.object({ dryRun: z.boolean().default(false) });

export type Pruned = {
  dryRun: boolean;
  /** In a dry run, `removed` and `expired` say what a real run would do. */
  agents: {
    name: string;
    removed: boolean;
    reason: string;
    kept: KillResult['kept'];
    problem?: Problem | undefined;
  }[];
  expired: string[];
};

/** Returns the refs that the agent's work may have reached: its base branch, the user's branch, and their upstreams. */
async function candidateRefs(ctx: Context, project: Project, agent: Agent): Promise<string[]> {
  const current = await currentBranch(repositoryOf(ctx, { ...agent, checkout: project.checkout }));
  const local = [agent.base_ref, current && branchRef(current)].filter((ref) => ref !== undefined);
  if (local.length === 0) return [];
  return [...local, ...splitLines(await git(project, ['for-each-ref', '--format=%(upstream)', ...local]))];
}

async function judge(ctx: Context, project: Project, seen: AgentStatus): Promise<Verdict> {
  const { agent, status, silence } = seen;
  if (silence) return { landed: false, reason: silence.message };
  if (mayBeWorking(seen)) {
    const silent = `its program is running, and muster can't tell if it is working; if not: muster stop ${agent.name}`;
    return { landed: false, reason: status === 'unknown' ? silent : `it is ${status}` };
  }
  try {
    const verdict = await judgeLanded(ctx, agent, await candidateRefs(ctx, project, agent));
    if (verdict.landed) await checkRemovable(ctx, agent);
    return verdict;
  } catch (error) {
    return { landed: false, reason: toProblem(error).message };
  }
}

/** Deletes the snapshots, history and check results from before `cutoff`, and returns the snapshots' refs. */
async function expire(ctx: Context, project: Project, cutoff: number, dryRun: boolean): Promise<string[]> {
  const old = [...(await listRefs(project, SAVED_REFS))].filter(([ref]) => (savedAt(ref) ?? cutoff) < cutoff);
  if (dryRun) return old.map(([ref]) => ref);
  const history = historyOf(ctx.paths, project.gitDir);
  const archives = ctx.paths.archive(project.gitDir, '');
  const unwanted = new Set(listIfExists(archives));
  let isWhole = true;
  for (const entry of readHistory({ ...ctx, warn: () => (isWhole = false) }, project.gitDir)) {
    if (Date.parse(entry.at) < cutoff) history.remove(entry.id);
    else for (const { agent } of entry.removals) unwanted.delete(agent.id);
  }
  const results = resultsDir(ctx, project.gitDir);
  for (const file of listIfExists(results).map((name) => path.join(results, name))) {
    if ((lstatIfExists(file)?.mtimeMs ?? 0) < cutoff) removeAll(file);
  }
  // No archive is deleted if an entry can't be read, because that entry may need any of them.
  for (const id of isWhole ? unwanted : []) removeAll(path.join(archives, id));
  await changeRefs(
    project,
    old.map(([ref, from]) => ({ ref, from, to: null })),
    'prune',
  );
  return old.map(([ref]) => ref);
}

/** Removes agents whose work has landed, and expires old snapshots. */
export async function prune(ctx: Context, input: z.input<typeof pruneInput>): Promise<Pruned> {
  const { dryRun } = parseInput(pruneInput, input);
  const project = await openProject(ctx);
  if (!dryRun) await requireTeardownTrust(ctx, project.agents);
  const { keepDays } = await readSafeConfig(ctx, project.checkout, undefined, ['keepDays']);
  // Interrupted commands are finished before history expires, because they need their entries.
  if (!dryRun) await recover(ctx, project.agents);
  // Old snapshots expire before any agent is removed, so that even with keepDays: 0 this prune can be undone.
  const expired = await expire(ctx, project, Date.now() - keepDays * DAY_MS, dryRun);

  const pruneAgents = async (agents: Agent[]): Promise<Pruned['agents']> => {
    const verdicts = await mapStatuses(await readAgentStatuses(ctx, agents), async (seen) => ({
      agent: seen.agent,
      ...(await judge(ctx, project, seen)),
    }));
    const landed = verdicts.filter((verdict) => verdict.landed).map(({ agent }) => agent);
    const kills = dryRun
      ? []
      : await removeAgents(ctx, landed, { force: false, journal: openJournal(ctx, 'prune') });
    return verdicts.map(({ agent: { name }, landed, reason }) => {
      const kill = kills.find((each) => each.name === name);
      return {
        name,
        removed: kill?.killed ?? landed,
        reason,
        kept: kill?.kept ?? null,
        problem: kill?.problem,
      };
    });
  };
  const agents = await (dryRun ? pruneAgents(project.agents) : withAgents(ctx, project.agents, pruneAgents));
  return { dryRun, agents, expired };
}
