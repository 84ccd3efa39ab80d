/** Gives tasks their agents, when `decide.ts` says that there is room. */
import { toError, toProblem } from '../../base/error.ts';
import { historyOf } from '../../state/history.ts';
import { type Backlog, isWaiting, type Task } from '../../state/task-record.ts';
import { updateBacklog, updateTask, wholeTaskPrompt } from '../../state/tasks.ts';
import { withSchedulingLock } from '../agent/task-queue.ts';
import type { Context } from '../context.ts';
import { planStart } from '../start/plan.ts';
import type { BatchPlan, StartPlan } from '../start/reserve.ts';
import { type Started, startPlanned } from '../start/start.ts';
import type { Standing } from './decide.ts';
import { refOf } from './reconcile.ts';
import { lostEnvironment, recordSetback } from './setback.ts';
import { agentsOf, asCallerOf, recordCosts, type Survey, surveyTasks } from './survey.ts';

/** A task that may start now, with all its attempts planned. */
export type Entrant = { standing: Standing; batch: BatchPlan };

/** Records which agents are about to exist, and returns the batches to start. */
function recordIntent(ctx: Context, backlog: Backlog, entrants: readonly Entrant[]) {
  const latestEntry = historyOf(ctx.paths, backlog.git_dir).ids().at(-1) ?? 0;
  const batches = new Map<number, BatchPlan>();
  for (const { standing, batch } of entrants) {
    const task = backlog.tasks.find(({ id }) => id === standing.task.id);
    if (!task || !isWaiting(task)) continue;
    const started = task.attempts.length;
    if (started === 0) Object.assign(task, { base: batch.base, history_read: latestEntry, batch: undefined });
    // The config's default agents may have changed since the task was added.
    task.size = Math.max(started, batch.members.length);
    const members = batch.members.slice(started, started + (standing.starts ?? 0));
    task.attempts.push(...members.map(({ id }) => ({ id })));
    if (members.length > 0)
      batches.set(task.id, { ...batch, base: task.base, members, task: { batch: task.batch } });
  }
  return batches;
}

/**
 * Starts the entrants' next attempts. `onFailure` is given each task of which one didn't start. The caller holds the
 * scheduling lock.
 */
export async function startEntrants(
  ctx: Context,
  plan: StartPlan,
  entrants: readonly Entrant[],
  onFailure: (task: Task, error: unknown) => void,
): Promise<Started> {
  const { gitDir } = plan.project;
  const batches = await updateBacklog(ctx.paths, gitDir, (backlog) => recordIntent(ctx, backlog, entrants));
  if (batches.size === 0) return { bases: [], agents: [], failures: [] };
  const [result] = await Promise.allSettled([
    startPlanned(ctx, { ...plan, maxRunning: undefined, batches: [...batches.values()] }),
  ]);
  // The result is learnt as it would be after a crash, and so is right however the start ended.
  await surveyTasks(ctx, gitDir, { isScheduling: true });
  ctx.signal.throwIfAborted();
  await updateBacklog(ctx.paths, gitDir, ({ tasks }) => {
    for (const task of tasks) {
      const members = batches.get(task.id)?.members;
      const missing = members?.find(({ id }) => !task.attempts.some((attempt) => attempt.id === id));
      if (members && !missing) task.delay = undefined;
      if (!missing) continue;
      if (result.status === 'rejected') onFailure(task, result.reason);
      else
        for (const { id, problem } of result.value.failures)
          if (id === missing.id) onFailure(task, toError(problem));
    }
  });
  if (result.status === 'rejected') throw result.reason;
  return result.value;
}

/** Names the commit to start from. All attempts at a task share one, so that they can be compared. */
function revisionFor({ tasks }: Backlog, task: Task): string {
  const { base, attempts, after, into } = task;
  if (attempts.length > 0 || base.dirty) return base.commit;
  // A task must see the work that it comes after, wherever the user has landed that.
  const earlier = into === undefined ? tasks.findLast(({ id }) => after.includes(id))?.landed : undefined;
  return earlier ? refOf(earlier) : (base.ref ?? base.commit);
}

async function startOne(ctx: Context, backlog: Backlog, standing: Standing): Promise<void> {
  const { task, run } = standing;
  const { name, agents, model, closes, message, base } = task;
  const setBack = (current: Task, error: unknown) => recordSetback(current, 'unstartable', error);
  let caller: Context | undefined;
  let plan: StartPlan;
  try {
    caller = asCallerOf(ctx, backlog.git_dir, run);
    if (!caller) throw lostEnvironment(task);
    plan = await planStart(caller, {
      prompt: '',
      tasks: [
        { prompt: wholeTaskPrompt(ctx.paths, backlog.git_dir, task), name, agents, model, closes, message },
      ],
      base: revisionFor(backlog, task),
      branch: base.branch,
      dirty: false,
      noPrompt: false,
      host: run.host,
      sandbox: run.sandbox,
      config: run.config_file,
    });
  } catch (error) {
    ctx.signal.throwIfAborted();
    return updateTask(ctx.paths, backlog.git_dir, task.id, (current) => setBack(current, error));
  }
  const entrants = plan.batches.map((batch) => ({
    standing,
    batch: base.dirty ? { ...batch, base } : batch,
  }));
  await startEntrants(caller, plan, entrants, setBack).catch((error) => {
    ctx.signal.throwIfAborted();
    ctx.warn(`A task didn't start: ${toProblem(error).message}`);
  });
}

/** Starts whatever there is room for, each task as its own `prompt` would have. Returns the survey that it acted on. */
export function startDue(ctx: Context, gitDir: string): Promise<Survey> {
  return withSchedulingLock(ctx, gitDir, async () => {
    let survey = await surveyTasks(ctx, gitDir, { isScheduling: true });
    const capped = new Set(
      survey.standings.flatMap(({ run, starts }) => (starts && run.max_cost ? run : [])),
    );
    if (capped.size > 0) {
      const spenders = survey.standings.filter(({ run, agents }) => capped.has(run) && agents.length > 0);
      await recordCosts(
        ctx,
        gitDir,
        spenders.flatMap(({ task }) => agentsOf(ctx, task)),
      );
      survey = await surveyTasks(ctx, gitDir, { isScheduling: true });
    }
    const due = survey.standings.filter(({ starts }) => starts);
    for (const standing of due) await startOne(ctx, survey.backlog, standing);
    return survey;
  });
}
