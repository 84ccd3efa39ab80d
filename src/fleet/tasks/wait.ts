/** `muster wait`, which waits for the tasks that have no agent yet too, and for those that land by themselves. */
import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { startStopwatch } from '../../base/awake.ts';
import { type Problem, toProblem } from '../../base/error.ts';
import { count, listed } from '../../base/text/words.ts';
import { hasLanded, isBeingStarted, isWaiting, taskName } from '../../state/task-record.ts';
import { hasBacklog } from '../../state/tasks.ts';
import { meansAll, selectAgents } from '../agent/find.ts';
import type { Context } from '../context.ts';
import { followFleet } from '../feed/follow.ts';
import { type WaitResult, waitFor, waitForAgents, waitInput } from '../feed/wait.ts';
import { parseInput } from '../input.ts';
import { sendNotice } from '../notices/send.ts';
import { findProject } from '../project.ts';
import { findService, hasFailedToStart } from '../service/presence.ts';
import { createChangeDetector } from './changes.ts';
import type { Standing } from './decide.ts';
import { surveyTasks } from './survey.ts';
import { type Tender, tendBacklog } from './tend.ts';

type Options = Omit<z.infer<typeof waitInput>, 'names'>;

const describe = (standings: readonly Standing[]) =>
  listed(
    standings.map(({ task, reason }) => `${taskName(task.id)} (${reason})`),
    4,
  );

/** Whether the task will neither start nor land until someone steps in. */
function isStuck({ task, run, state, isMoving }: Standing, latestRun: number | undefined): boolean {
  if (isMoving) return isWaiting(task) && task.delay?.needs_user === true;
  if (task.hold?.kind === 'unstartable') return run.id === latestRun;
  return run.land !== undefined && state !== 'landed' && state !== 'cancelled';
}

const tenderOf = ({ warn }: Context): Tender => ({
  report: (what, error) => warn(`${what}: ${toProblem(error).message}`),
  resolve() {},
  log() {},
  notify: sendNotice,
});

/** Returns the problem if the time ran out, or if some tasks can't get there. */
async function waitForTasks(ctx: Context, gitDir: string, options: Options): Promise<Problem | undefined> {
  const { until, timeoutMs = Number.POSITIVE_INFINITY } = options;
  const awaitsEnd = until.every((status) => ['ready', 'exited', 'stopped'].includes(status));
  const detector = createChangeDetector(ctx, gitDir);
  const done = new AbortController();
  const signal = AbortSignal.any([ctx.signal, done.signal]);
  const standIn = tendBacklog({ ...ctx, signal }, tenderOf(ctx), gitDir);
  let isDue = true;
  let shown = '';
  const following = followFleet({ ...ctx, signal }, { gitDir }, ({ statuses }) => {
    isDue = detector.isDue(statuses) || isDue;
    if (findService(ctx.paths)?.isStopped ?? hasFailedToStart(ctx.paths)) standIn.update(statuses);
  });
  const stopwatch = startStopwatch();
  try {
    for (;;) {
      isDue = false;
      const { backlog, standings } = await surveyTasks(ctx, gitDir);
      detector.saw(standings);
      const awaited = standings.filter(
        ({ task, run }) => isWaiting(task) || isBeingStarted(task) || (awaitsEnd && run.land) || task.hold,
      );
      const stuck = awaited.filter((standing) => isStuck(standing, backlog.runs.at(-1)?.id));
      const pending = awaited.filter((standing) => standing.isMoving && !stuck.includes(standing));
      // A task that can't start keeps its place, so those behind it won't start either.
      const isJammed = stuck.some(({ isMoving }) => isMoving) && pending.every(({ task }) => isWaiting(task));
      if (pending.length === 0 || isJammed) {
        if (stuck.length === 0) return undefined;
        return { kind: 'failed', message: `${describe(stuck)} can't go on.`, hint: 'see: muster tasks' };
      }
      if (stopwatch.read() >= timeoutMs)
        return { kind: 'timeout', message: `Timed out waiting for ${describe(pending)}.` };
      const line = `Waiting for ${count(pending.length, 'task')}`;
      if (line !== shown) ctx.progress(line);
      shown = line;
      while (!isDue && stopwatch.read() < timeoutMs)
        await Promise.race([following, sleep(100, undefined, { signal })]);
    }
  } finally {
    stopwatch.stop();
    done.abort();
    await standIn.settled();
    await following;
  }
}

/** An agent that is gone because its task has landed got as far as any can. */
async function countLanded(
  ctx: Context,
  gitDir: string,
  ids: string[],
  result: WaitResult,
  { any }: Options,
) {
  if (!result.problem || result.agents.every(({ status }) => status !== null)) return result;
  const { tasks } = (await surveyTasks(ctx, gitDir)).backlog;
  const landed = new Set(tasks.filter(hasLanded).flatMap(({ attempts }) => attempts.map(({ id }) => id)));
  const agents = result.agents.map((each, n) =>
    each.status === null && landed.has(ids[n] ?? '') ? { ...each, reached: true, detail: 'landed' } : each,
  );
  const isReached = any ? agents.some(({ reached }) => reached) : agents.every(({ reached }) => reached);
  return { agents, problem: isReached ? undefined : result.problem };
}

export async function waitForWork(ctx: Context, input: z.input<typeof waitInput>): Promise<WaitResult> {
  const { names, ...options } = parseInput(waitInput, input);
  const gitDir = (await findProject(ctx))?.gitDir;
  if (gitDir === undefined || !hasBacklog(ctx.paths, gitDir)) return waitForAgents(ctx, input);

  const stopwatch = startStopwatch();
  const problem =
    meansAll(names) && !options.any
      ? await waitForTasks(ctx, gitDir, options).finally(stopwatch.stop)
      : undefined;
  stopwatch.stop();
  const timeoutMs = options.timeoutMs && Math.max(0, options.timeoutMs - stopwatch.read());
  const agents = await selectAgents(ctx, names);
  const waited = await waitFor(ctx, agents, { ...options, timeoutMs });
  const ids = agents.map(({ id }) => id);
  const result = await countLanded(ctx, gitDir, ids, waited, options);
  return { ...result, problem: problem ?? result.problem };
}
