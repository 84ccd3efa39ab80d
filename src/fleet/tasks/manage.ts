/** `muster tasks`, with `retry` and `cancel`. */
import fs from 'node:fs';
import * as z from 'zod';
import { mayBeWorking } from '../../agents/outcome.ts';
import { MusterError, type Problem, toError, toProblem } from '../../base/error.ts';
import { listed } from '../../base/text/words.ts';
import { historyOf } from '../../state/history.ts';
import { hasLanded, type Task, taskName } from '../../state/task-record.ts';
import { hasBacklog, runEnvironmentFile, updateBacklog } from '../../state/tasks.ts';
import { meansAll } from '../agent/find.ts';
import { withSchedulingLock } from '../agent/task-queue.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { type KillResult, killAgents } from '../kill/kill.ts';
import { openProject } from '../project.ts';
import { leaveEnvironment } from '../service/caller.ts';
import { ensureService } from '../service/ensure.ts';
import { costOf, type Standing } from './decide.ts';
import { agentsOf, recordCosts, surveyTasks } from './survey.ts';
import { type TaskJson, toTaskJson } from './task-json.ts';

export const cancelInput = z.object({ names: z.array(z.string()).min(1) });

export const retryInput = cancelInput.extend({
  /** Starts with new agents even if the old ones' work could be tried again. */
  fresh: z.boolean().default(false),
  /** Lets the task go ahead without what it comes after, and whatever has been spent. */
  now: z.boolean().default(false),
});

/** A task that has a `problem` was not retried or cancelled in full. */
export type TaskChange = { task: TaskJson; kills: KillResult[]; problem?: Problem | undefined };

/** Lists the repository's tasks, oldest first. */
export async function listTasks(ctx: Context): Promise<TaskJson[]> {
  const { gitDir } = await openProject(ctx);
  if (!hasBacklog(ctx.paths, gitDir)) return [];
  return (await surveyTasks(ctx, gitDir)).standings.map(toTaskJson);
}

/** A task answers to its id, to what its plan calls it, and to the names of its agents. */
function findTask(standings: readonly Standing[], typed: string): Standing {
  const name = typed.trim().toLowerCase();
  const byKey = standings.filter(({ task }) =>
    [task.label, task.name].some((each) => each?.toLowerCase() === name),
  );
  const byId = standings.find(({ task }) => taskName(task.id) === name);
  // A plan may number its tasks too, and a bare number must not pick another task than the user means.
  const byNumber = standings.find(({ task }) => String(task.id) === name);
  const rivals = [...new Map(byKey.map((each) => [each.task.origin, each])).values(), byNumber ?? []].flat();
  if (!byId && new Set(rivals).size > 1) {
    throw new MusterError('usage', `${typed} could mean several tasks.`, {
      hint: `name ${listed(
        [...new Set(rivals)].map(({ task }) => taskName(task.id)),
        6,
        'or',
      )}`,
    });
  }
  const found =
    byId ?? rivals[0] ?? standings.find(({ agents }) => agents.some((agent) => agent.name === name));
  if (found) return found;
  throw new MusterError('usage', `No task here is called ${typed}.`, { hint: 'see: muster tasks' });
}

type Action = {
  /** Whether `all` includes the task. */
  applies(standing: Standing): boolean;
  /** Runs once on all the chosen tasks, before anything slow is done for one. */
  prepare?(gitDir: string, chosen: readonly Standing[]): Promise<unknown>;
  act(gitDir: string, standing: Standing): Promise<KillResult[]>;
};

async function changeTasks(ctx: Context, names: string[], action: Action): Promise<TaskChange[]> {
  const { gitDir } = await openProject(ctx);
  const changes = await withSchedulingLock(ctx, gitDir, async () => {
    const { standings } = await surveyTasks(ctx, gitDir, { isScheduling: true });
    const chosen = meansAll(names)
      ? standings.filter(action.applies)
      : [...new Set(names.map((name) => findTask(standings, name)))];
    await action.prepare?.(gitDir, chosen);
    const results = new Map<number, Omit<TaskChange, 'task'>>();
    for (const standing of chosen) {
      const result = await action.act(gitDir, standing).then(
        (kills) => ({ kills, problem: kills.find(({ problem }) => problem)?.problem }),
        (error) => ({ kills: [], problem: toProblem(error) }),
      );
      ctx.signal.throwIfAborted();
      results.set(standing.task.id, result);
    }
    return (await surveyTasks(ctx, gitDir, { isScheduling: true })).standings.flatMap((standing) => {
      const result = results.get(standing.task.id);
      return result ? { task: toTaskJson(standing), ...result } : [];
    });
  });
  if (changes.length > 0) ensureService(ctx);
  return changes;
}

/** The agents' work is saved, as by any `kill`. */
async function killAttempts(ctx: Context, gitDir: string, task: Task): Promise<KillResult[]> {
  const agents = agentsOf(ctx, task);
  if (agents.length === 0) return [];
  await recordCosts(ctx, gitDir, agents);
  return killAgents(ctx, { names: agents.map(({ id }) => id) });
}

const alreadyLanded = ({ id, landed }: Task) =>
  new MusterError('failed', `${taskName(id)} has already landed on ${landed?.branch}.`, {
    hint:
      landed?.entry === undefined
        ? 'it was merged without muster, so take that back with git'
        : `to take that back: muster undo ${landed.entry}`,
  });

/** Ends tasks for good, and kills their agents. Tasks that come after them stay blocked. */
export function cancelTasks(ctx: Context, input: z.input<typeof cancelInput>): Promise<TaskChange[]> {
  return changeTasks(ctx, parseInput(cancelInput, input).names, {
    applies: ({ state }) => state !== 'landed' && state !== 'cancelled',
    // The service stops a landing that is under way when it sees this.
    prepare: (gitDir, chosen) =>
      updateBacklog(ctx.paths, gitDir, ({ tasks }) => {
        const ids = new Set(chosen.map(({ task }) => task.id));
        for (const task of tasks.filter((each) => ids.has(each.id) && !hasLanded(each))) {
          const hold = { kind: 'cancelled', reason: 'you cancelled it' };
          Object.assign(task, { hold, landed: undefined, delay: undefined });
        }
      }),
    async act(gitDir, { task, agents }) {
      if (hasLanded(task)) throw alreadyLanded(task);
      if (agents.length === 0) return [];
      const kills = await killAttempts(ctx, gitDir, task);
      const { tasks } = (await surveyTasks(ctx, gitDir, { isScheduling: true })).backlog;
      const current = tasks.find(({ id }) => id === task.id);
      if (current && hasLanded(current)) throw alreadyLanded(current);
      return kills;
    },
  });
}

const FORGOTTEN_BY_RETRY = ['hold', 'delay', 'landed', 'merge_search', 'announced', 'warnings', 'outbox'];

function refuseIdleRetry(
  { task, state, reason, agents }: Standing,
  { fresh, now }: z.infer<typeof retryInput>,
) {
  if (state === 'landed') throw alreadyLanded(task);
  const name = taskName(task.id);
  const isUnderWay = state === 'working' || (state !== 'cancelled' && agents.some(mayBeWorking));
  if (isUnderWay && !fresh && !now && !task.delay) {
    throw new MusterError('failed', `${name} is under way: ${reason}.`, {
      hint: `to kill its agents and start again: muster tasks retry ${name} --fresh`,
    });
  }
  if ((state === 'blocked' || state === 'queued') && !now && !task.delay && agents.length === 0) {
    throw new MusterError('failed', `${name} has not been tried yet: ${reason}.`, {
      hint: `to start it as soon as there is room: muster tasks retry ${name} --now`,
    });
  }
}

/**
 * Gives tasks another go. Finished work that couldn't land is tried again, with its `--retry` count renewed. Any
 * other task is queued for new agents.
 */
export function retryTasks(ctx: Context, input: z.input<typeof retryInput>): Promise<TaskChange[]> {
  const options = parseInput(retryInput, input);
  const hasFinishedWork = ({ agents }: Standing) => agents.some(({ outcome }) => outcome === 'finished');
  return changeTasks(ctx, options.names, {
    applies: (standing) =>
      standing.state === 'failed' ||
      (standing.state === 'needs-you' &&
        !standing.isMoving &&
        (standing.run.land !== undefined || !hasFinishedWork(standing))) ||
      (options.now && standing.state === 'queued' && !standing.isMoving),
    async act(gitDir, standing) {
      const { task, run, agents } = standing;
      refuseIdleRetry(standing, options);
      const keepsAgents =
        !options.fresh &&
        (agents.some(mayBeWorking) || (run.land !== undefined && hasFinishedWork(standing)));
      const kills = keepsAgents ? [] : await killAttempts(ctx, gitDir, task);
      const refused = kills.find(({ killed }) => !killed)?.problem;
      if (refused) throw toError(refused);
      // Work that landed just before the kill must not be done again.
      if (kills.length > 0) await surveyTasks(ctx, gitDir, { isScheduling: true });
      await updateBacklog(ctx.paths, gitDir, ({ runs, tasks }) => {
        const current = tasks.find(({ id }) => id === task.id);
        const currentRun = runs.find(({ id }) => id === run.id);
        if (!current || !currentRun) return;
        if (hasLanded(current)) throw alreadyLanded(current);
        const file = runEnvironmentFile(ctx.paths, gitDir, run.id);
        if (!fs.existsSync(file)) leaveEnvironment(ctx, file);
        if (!keepsAgents) {
          currentRun.written_off = (currentRun.written_off ?? 0) + costOf(current);
          Object.assign(current, { attempts: [], batch: undefined });
        }
        if (options.now) Object.assign(current, { after: [], ignores_cost: true });
        const history_read = historyOf(ctx.paths, gitDir).ids().at(-1) ?? 0;
        const retries = keepsAgents ? current.retries : 0;
        // The user asks for another go, so kept work goes back to its agent at least once, even with no `--retry`.
        const retry_limit = keepsAgents ? retries + Math.max(run.land?.retry ?? 0, 1) : undefined;
        Object.assign(current, { history_read, retries, retry_limit, revivals: 0 });
        for (const key of FORGOTTEN_BY_RETRY) delete current[key];
        delete currentRun.is_summed_up;
      });
      return kills;
    },
  });
}
