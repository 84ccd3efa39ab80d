/**
 * Learns of the tasks that the user has landed without muster, with git or through a pull request. That takes many git
 * calls, so a task is looked for only on a branch that has moved since its last search, and not by muster's landings.
 */
import { mayBeWorking } from '../../agents/outcome.ts';
import type { Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import { git, splitLines } from '../../git/git.ts';
import {
  branchRef,
  isAncestor,
  listRefs,
  mergeBases,
  resolveCommit,
  shortRef,
  treeOf,
} from '../../git/refs.ts';
import { readArchivedLedger, readLedger } from '../../state/ledger.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import {
  type Backlog,
  hasLanded,
  isDelivered,
  type MergeSearch,
  type Remains,
  type Task,
  type TaskLanding,
} from '../../state/task-record.ts';
import { repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { findFirstAbsorbing } from '../work/lineage/fate.ts';
import { findMerge } from '../work/merged-by-hand.ts';
import { readWork } from '../work/read-work.ts';
import { awaitedIn, type Standing } from './decide.ts';
import { refOf } from './reconcile.ts';

type Branch = { ref: string; commit: string };

/** One version of a task's work, with the way to look for it on a branch. */
type Source = {
  id: string;
  name: string;
  find(branch: Branch): Promise<{ commit: string; before: string } | undefined>;
};

/** The result of a search. `agents` are the task's as they were when it began. */
export type Finding = { task: Task; agents: Agent[]; search: MergeSearch; landed?: TaskLanding | undefined };

const inWorktree = (ctx: Context, agent: Agent): Source => ({
  id: agent.id,
  name: agent.name,
  async find(branch) {
    const { repository, base, head, tree, unfinished } = await readWork(ctx, agent, branch);
    const trail = { ledger: readLedger(ctx.paths, agent.id), start: agent.base_commit, head, base, tree };
    return unfinished ? undefined : findMerge(repository, trail, branch.commit);
  },
});

/** No more can follow from a killed agent, so its commits count even without what it had left uncommitted. */
function findRemains(ctx: Context, at: Place, gitDir: string, id: string, { start, head, commit }: Remains) {
  return async ({ commit: tip }: Branch) => {
    if (!(await resolveCommit(at, commit))) return undefined;
    const [fork = start] = await mergeBases(at, head, [tip]);
    const base = (await isAncestor(at, start, fork)) ? fork : start;
    const ledger = readArchivedLedger(ctx.paths, gitDir, id);
    for (const each of new Set([commit, head])) {
      const merge = await findMerge(at, { ledger, start, head, base, tree: await treeOf(at, each) }, tip);
      if (merge) return merge;
    }
    return undefined;
  };
}

const landedElsewhere = (at: Place, { agent, before, commit }: TaskLanding): Source => ({
  id: commit,
  name: agent,
  async find({ commit: tip }) {
    if (!(await resolveCommit(at, commit))) return undefined;
    if (await isAncestor(at, commit, tip)) return { commit, before };
    const copy = await findFirstAbsorbing(at, { base: before, work: commit }, tip);
    return copy ? { commit: copy, before: (await resolveCommit(at, `${copy}^`)) ?? before } : undefined;
  },
});

function sourcesOf(ctx: Context, at: Place, gitDir: string, standing: Standing, agents: Agent[]): Source[] {
  const { task } = standing;
  if (task.landed && hasLanded(task)) return [landedElsewhere(at, task.landed)];
  if (agents.length === 0) {
    return task.attempts.flatMap(({ id, name = id, remains }) =>
      remains ? { id: remains.commit, name, find: findRemains(ctx, at, gitDir, id, remains) } : [],
    );
  }
  const isIdle = ({ id }: Agent) =>
    standing.agents.some((seen) => seen.id === id && !seen.silence && !mayBeWorking(seen));
  // `reconcile.ts` learns of a checkpoint from the history.
  const isOpen = ({ phase, landing }: Agent) => phase === 'live' && (!landing || landing.is_partial);
  return agents.filter((agent) => isOpen(agent) && isIdle(agent)).map((agent) => inWorktree(ctx, agent));
}

/** Returns a function that gives the branches on which a task counts as landed, and the upstream of its own. */
async function readBranches(at: Place) {
  const format = '--format=%(refname) %(objectname) %(upstream) %(HEAD)';
  const rows = splitLines(await git(at, ['for-each-ref', format, 'refs/heads'])).map((row) => row.split(' '));
  const tips = new Map(rows.map(([ref = '', commit]) => [ref, Promise.resolve(commit)]));
  async function resolve(ref: string | undefined): Promise<Branch[]> {
    if (!ref) return [];
    if (!tips.has(ref)) tips.set(ref, resolveCommit(at, ref));
    const commit = await tips.get(ref);
    return commit ? [{ ref, commit }] : [];
  }
  return async ({ into, base }: Task) => {
    const current = rows.find((row) => row[3] === '*')?.[0];
    const refs = into === undefined ? [base.ref, current] : [branchRef(into)];
    const [upstream] = await resolve(into && rows.find(([ref]) => ref === branchRef(into))?.[2]);
    return { targets: (await Promise.all(refs.map(resolve))).flat(), upstream };
  };
}

/** Returns a function that says whether a branch has come from a commit by nothing but tasks' landings. */
function landingsIn({ tasks }: Backlog) {
  const moves = tasks.flatMap(({ landed }) => (landed?.entry === undefined ? [] : landed));
  const earlier = new Map(moves.map((move) => [`${refOf(move)} ${move.commit}`, move.before]));
  return (from: string, { ref, commit: to }: Branch): boolean => {
    let commit: string | undefined = to;
    for (let left = moves.length; commit && commit !== from && left > 0; left--)
      commit = earlier.get(`${ref} ${commit}`);
    return commit === from;
  };
}

async function wasPushed(at: Place, { attempts }: Task): Promise<boolean> {
  const patterns = attempts.flatMap(({ remains }) => (remains ? `refs/remotes/*/${remains.branch}` : []));
  return patterns.length > 0 && (await listRefs(at, ...patterns)).size > 0;
}

async function findOn(sources: readonly Source[], branch: Branch): Promise<TaskLanding | undefined> {
  for (const { name, find } of sources) {
    const merge = await find(branch);
    if (merge)
      return { ...merge, ref: branch.ref, branch: shortRef(branch.ref), agent: name, witness: merge.commit };
  }
  return undefined;
}

/** Looks for the tasks that may have been merged. `landing` is one that the caller is about to land. */
export async function findMerges(
  ctx: Context,
  backlog: Backlog,
  standings: readonly Standing[],
  landing: number | undefined,
): Promise<Finding[]> {
  const { git_dir, runs } = backlog;
  const at = repositoryOf(ctx, { git_dir, checkout: runs.at(-1)?.checkout ?? git_dir });
  const awaited = awaitedIn(standings);
  const isByLandings = landingsIn(backlog);
  const everyone = readAgents(ctx.paths);
  let branchesOf: Awaited<ReturnType<typeof readBranches>> | undefined;

  async function search(standing: Standing): Promise<Finding | undefined> {
    const { task, state } = standing;
    const agents = everyone.filter(({ id }) => task.attempts.some((attempt) => attempt.id === id));
    const sources = sourcesOf(ctx, at, git_dir, standing, agents);
    const subject = sources.map(({ id }) => id).join(' ');
    const last = task.merge_search?.subject === subject ? task.merge_search : undefined;
    // Tasks that have ended pile up, so such a one is looked for again only if there is a reason to.
    const isOver = state === 'landed' || (state === 'cancelled' && last && !last.is_pushed);
    if (sources.length === 0 || (isOver && !awaited.has(task.id))) return undefined;

    branchesOf ??= await readBranches(at);
    const { targets, upstream } = await branchesOf(task);
    const hasMoved = (branch: Branch) => !isByLandings(last?.tips[branch.ref] ?? task.base.commit, branch);
    const moved = targets.filter(hasMoved);
    const ahead = upstream && state !== 'working' && hasMoved(upstream) ? [upstream] : [];
    if (moved.length + ahead.length === 0 && (last || agents.length > 0)) return undefined;

    const tips = Object.fromEntries([...moved, ...ahead].map(({ ref, commit }) => [ref, commit]));
    const is_pushed = last?.is_pushed || (await wasPushed(at, task));
    const result = {
      task,
      agents,
      search: { ...last, subject, tips: { ...last?.tips, ...tips }, is_pushed },
    };
    for (const branch of moved) {
      const landed = await findOn(sources, branch);
      if (landed) return { ...result, landed };
    }
    for (const branch of ahead) result.search.upstream = (await findOn(sources, branch))?.branch;
    return result;
  }

  const findings: Finding[] = [];
  for (const standing of standings) {
    const { task, state } = standing;
    if (task.attempts.length === 0 || isDelivered(task) || (state === 'working' && task.id !== landing))
      continue;
    try {
      const finding = await search(standing);
      if (finding) findings.push(finding);
    } catch (error) {
      ctx.signal.throwIfAborted();
      // `ls` reports an agent whose work can't be read. The next survey tries again.
      if (!(error instanceof MusterError)) throw error;
    }
  }
  return findings;
}

/** Edits `backlog`, whose lock the caller holds. A finding that another command has overtaken is dropped. */
export function recordMerges(ctx: Context, { tasks }: Backlog, findings: readonly Finding[]): void {
  const everyone = new Map(readAgents(ctx.paths).map((agent) => [agent.id, agent]));
  const isUnchanged = ({ id, landing }: Agent) =>
    everyone.get(id)?.phase === 'live' && everyone.get(id)?.landing?.commit === landing?.commit;
  const stampOf = ({ attempts, landed }: Task) => [landed?.commit, ...attempts.map(({ id }) => id)].join();
  for (const { task: before, agents, search, landed } of findings) {
    const task = tasks.find(({ id }) => id === before.id);
    if (!task || stampOf(task) !== stampOf(before) || !agents.every(isUnchanged)) continue;
    task.merge_search = landed ? undefined : search;
    if (landed) Object.assign(task, { landed, hold: undefined, delay: undefined, outbox: undefined });
  }
}
