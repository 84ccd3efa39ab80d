/**
 * Brings tasks' records up to date with git, the history and the agents. No other command tells the backlog what it
 * did: a landing by the service, a hand `checkpoint`, an `undo` and a `kill` are all learnt here, so none is missed
 * for a crash. `merges.ts` finds what the user has landed with git.
 */
import fs from 'node:fs';
import { mayBeWorking } from '../../agents/outcome.ts';
import { groupBy } from '../../base/group.ts';
import { isLocked } from '../../base/lock.ts';
import { branchRef } from '../../git/refs.ts';
import { type Entry, type History, historyOf } from '../../state/history.ts';
import { schedulingLock } from '../../state/locks.ts';
import type { Agent } from '../../state/record.ts';
import { readAgents } from '../../state/store.ts';
import { type Backlog, isBeingStarted, runOf, type Task, type TaskLanding } from '../../state/task-record.ts';
import { repositoryOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import type { Seen } from './decide.ts';
import { verifyLandings } from './verify-landings.ts';

/** The action under which the history records the service's landings. */
export const LAND_ACTION = 'land';

/** The full name of the branch that a task has landed on. */
export const refOf = ({ ref, branch }: TaskLanding) => ref ?? branchRef(branch);

export type Circumstances = {
  /** The statuses, which may be a moment old. */
  seen?: readonly Seen[];
  /** The caller holds the scheduling lock, so no start is under way. */
  isScheduling?: boolean;
  /** The task that the caller is about to land, for which no source of news is skipped. */
  landing?: number;
  /** That task's agent has finished, and the user's own checkpoint has landed all its work. */
  isComplete?: boolean;
};

/** A repository's history, with the ids of its entries listed once, newest first. */
type Entries = { ids: number[]; read: History['read'] };

/** Settles the attempts whose start was recorded as an intent, and not as a result. */
function settleStarts(ctx: Context, gitDir: string, task: Task, agents: ReadonlyMap<string, Agent>): void {
  task.attempts = task.attempts.flatMap((attempt) => {
    if (attempt.name !== undefined) return [attempt];
    const agent = agents.get(attempt.id);
    if (agent?.phase === 'starting') return [attempt];
    if (agent) task.batch = agent.batch;
    // An agent that was started and then killed has left its metadata.
    const name =
      agent?.name ?? (fs.existsSync(ctx.paths.archive(gitDir, attempt.id)) ? attempt.id : undefined);
    return name === undefined ? [] : [{ ...attempt, name }];
  });
}

/** The entries that may have news of the task, newest first. */
function* entriesFor(history: Entries, task: Task): Iterable<Entry> {
  for (const id of history.ids) {
    if (id <= task.history_read) return;
    try {
      const entry = history.read(id);
      if (entry) yield entry;
    } catch {
      // `history` and `doctor` report an entry that can't be read.
    }
  }
}

/** Notes what was saved of the task's killed agents, which the user may have merged or may yet merge. */
function noteRemains(history: Entries, task: Task): void {
  for (const { agent, saved } of [...entriesFor(history, task)]
    .reverse()
    .flatMap(({ removals }) => removals)) {
    const attempt = task.attempts.find(({ id }) => id === agent.id);
    if (!attempt || !saved) continue;
    const { base_commit: start, branch_name: branch } = agent;
    const commit = saved.unlanded ? saved.commit : saved.head;
    attempt.remains = commit === start ? undefined : { start, head: saved.head, commit, branch };
  }
}

/** Finds the latest landing of one of the task's attempts. */
function findLanding(
  history: Entries,
  task: Task,
  onlyOn: string | undefined,
  takesPart: boolean,
): TaskLanding | undefined {
  const attempts = new Set(task.attempts.map(({ id }) => id));
  for (const { id, action, landings } of entriesFor(history, task)) {
    const landing = landings.findLast(
      ({ agent_id, branch, is_partial }) =>
        attempts.has(agent_id) && branch === (onlyOn ?? branch) && (takesPart || !is_partial),
    );
    if (!landing) continue;
    const { branch, before, commit, name } = landing;
    const clears = action === LAND_ACTION || undefined;
    return { branch, before, commit, agent: name, entry: id, witness: commit, clears };
  }
  return undefined;
}

/** Records a new landing of the task, or that its agents were killed without one. */
function learnFate(history: Entries, task: Task, lands: boolean, present: Agent[], known: Circumstances) {
  const { landed } = task;
  // A landing or an undo that is under way has its entry before the branch has moved.
  if (present.some(({ phase }) => phase === 'landing' || phase === 'restoring')) return;
  const isGone = present.length === 0;
  const isSettled = landed && !landed.missing_from && landed.branch === (task.into ?? landed.branch);
  const hasNews = present.some(({ landing }) => landing && landing.commit !== landed?.commit);
  if (isSettled || !(isGone || hasNews || known.landing === task.id)) return;

  // A part of the work finishes a task only when no more can follow.
  const takesPart = isGone || (known.isComplete === true && known.landing === task.id);
  const found =
    findLanding(history, task, task.into, takesPart) ??
    (isGone || !lands ? findLanding(history, task, undefined, takesPart) : undefined);
  // After a hand checkpoint the agent may do more. The service lands the rest when it finishes.
  const goesOn =
    lands &&
    !task.hold &&
    !landed &&
    present.some(({ id, landing }) => {
      const status = known.seen?.find((each) => each.id === id);
      return landing && (!status || status.outcome === 'finished' || mayBeWorking(status));
    });
  if (found && known.isComplete && known.landing === task.id) found.clears = true;
  if (found && (found.clears || !goesOn)) {
    Object.assign(task, {
      landed: found,
      hold: undefined,
      delay: undefined,
      outbox: undefined,
      history_read: found.entry,
    });
  } else if (isGone) {
    noteRemains(history, task);
    task.history_read = history.ids[0] ?? 0;
    if (!landed && task.hold?.kind !== 'cancelled')
      task.hold = {
        kind: 'cancelled',
        reason: `its agent${task.attempts.length > 1 ? 's were' : ' was'} killed`,
      };
  }
}

/** Edits `backlog`, whose lock the caller holds. */
export async function reconcile(ctx: Context, backlog: Backlog, known: Circumstances = {}): Promise<void> {
  const { git_dir, runs, tasks } = backlog;
  // A start records its intent under the backlog's lock, so none can begin after this look.
  const isStarting = !known.isScheduling && isLocked(schedulingLock(ctx.paths, git_dir));
  const agents = new Map(readAgents(ctx.paths).map((agent) => [agent.id, agent]));
  // The history is listed after the agents, so it has the landing of any agent that is gone.
  const { ids, read } = historyOf(ctx.paths, git_dir);
  const history = { ids: ids().reverse(), read };
  const working = new Set(
    known.seen?.filter((each) => mayBeWorking(each) && !each.silence).map(({ id }) => id),
  );
  for (const task of tasks) {
    if (!isStarting) settleStarts(ctx, git_dir, task, agents);
    if (task.attempts.length === 0 || isBeingStarted(task)) continue;
    const present = task.attempts.flatMap(({ id }) => agents.get(id) ?? []);
    learnFate(history, task, runOf(backlog, task).land !== undefined, present, known);
    if (!present.some(({ id }) => working.has(id))) continue;
    task.merge_search = undefined;
    if (task.hold?.kind === 'unlandable') task.hold = undefined;
  }

  const checkout = runs.at(-1)?.checkout ?? git_dir;
  const landings = tasks.flatMap(({ landed }) => landed ?? []);
  for (const group of groupBy(landings, refOf))
    await verifyLandings(repositoryOf(ctx, { git_dir, checkout }), refOf(group[0]), group);
}
