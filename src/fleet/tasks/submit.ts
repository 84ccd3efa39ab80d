/** `muster prompt`, where that makes tasks: for a plan, with `--land`, or with a queue on a host. */
import * as z from 'zod';
import { MusterError, toProblem } from '../../base/error.ts';
import { uniqueId } from '../../base/files.ts';
import type { Plan, PlannedTask } from '../../plans/plan.ts';
import { planOfPrompt } from '../../plans/read-plan.ts';
import { timestamp } from '../../state/record.ts';
import { type Backlog, isWaiting, type Run, type Task } from '../../state/task-record.ts';
import { hasBacklog, readBacklog, runEnvironmentFile, updateBacklog } from '../../state/tasks.ts';
import { withSchedulingLock } from '../agent/task-queue.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { findProject, openProject } from '../project.ts';
import { leaveEnvironment } from '../service/caller.ts';
import { ensureService } from '../service/ensure.ts';
import { planStart, startInput } from '../start/plan.ts';
import type { BatchPlan, StartPlan } from '../start/reserve.ts';
import { type Started, startAgents } from '../start/start.ts';
import { type Fresh, findKnown, mergePlan, nextId, withStoredIds } from './add-tasks.ts';
import { type Destination, planDestinations, refuseUnfitRun } from './check-run.ts';
import { giveUpOtherAttempts, holdFor } from './setback.ts';
import { startEntrants } from './start-tasks.ts';
import { surveyTasks } from './survey.ts';
import { type TaskJson, toTaskJson } from './task-json.ts';

export const submitInput = startInput.omit({ tasks: true }).extend({
  land: z.boolean().default(false),
  retry: z.int().min(0).optional(),
  into: z.string().optional(),
  check: z.string().trim().min(1).optional(),
  squash: z.boolean().optional(),
  maxCost: z.number().positive().optional(),
  again: z.boolean().default(false),
});

type Options = z.infer<typeof submitInput>;

export type Submitted = Started & {
  /** The tasks that were added. */
  tasks: TaskJson[];
  /** The plan's tasks that an earlier `prompt` added. */
  skipped: TaskJson[];
  /** Tasks that were waiting, and that the plan no longer has open. */
  withdrawn: TaskJson[];
};

/** The new tasks, in the order of the batches that `start` plans for them. */
type Checked = { tasks: PlannedTask[]; start: StartPlan; destinations: Destination[] };

const LANDING_FLAGS = ['retry', 'into', 'check', 'squash'] as const;

function refuseStrayFlags(options: Options, plan: Plan | undefined): void {
  const refuse = (reason: string, hint: string) => new MusterError('usage', reason, { hint });
  const stray = LANDING_FLAGS.find((flag) => options[flag] !== undefined && options[flag] !== false);
  if (stray && !options.land) throw refuse(`--${stray} is about landing, so it needs --land.`, 'add --land');
  if (options.land && (options.dirty || options.branch !== undefined)) {
    const flag = options.dirty ? '--dirty' : '--branch';
    throw refuse(
      `${flag} doesn't go with --land.`,
      options.dirty ? 'commit your changes first' : 'use --into',
    );
  }
  const single = (options.pr !== undefined && '--pr') || (options.noPrompt && '--no-prompt');
  if (single && (plan || options.land))
    throw refuse(`${single} goes with none of --tasks, --issue and --land.`, `leave out ${single}`);
  if (!plan && (options.again || options.maxCost !== undefined)) {
    const flag = options.again ? '--again' : '--max-cost';
    throw refuse(
      `${flag} says which tasks of a plan start, so it needs --tasks or --issue.`,
      `leave out ${flag}`,
    );
  }
  if (options.dirty && plan?.tasks.some(({ after }) => after.length > 0)) {
    const reason =
      '--dirty starts every task from your files as they are now, so none would see what it comes after.';
    throw refuse(reason, 'commit your changes first');
  }
}

/** Checks all that can be checked before anything is stored. Returns undefined if no task is new. */
async function checkNew(
  ctx: Context,
  gitDir: string,
  options: Options & { dryRun?: boolean },
  plan: Plan,
): Promise<Checked | undefined> {
  const known = options.again ? undefined : findKnown(readBacklog(ctx.paths, gitDir), plan);
  const tasks = plan.tasks.filter(({ id }) => !known?.has(id));
  if (tasks.length === 0) return undefined;
  const start = await planStart(ctx, {
    ...options,
    prompt: '',
    name: undefined,
    tasks,
    maxRunning: undefined,
  });
  refuseUnfitRun(ctx, start, options);
  return { tasks, start, destinations: await planDestinations(ctx, start, tasks, options) };
}

/** A prompt by itself is a plan of one task, which is new every time. */
function planOfOne({ prompt, name }: Options): Plan {
  const plan = planOfPrompt(prompt);
  return {
    ...plan,
    isPartial: true,
    tasks: plan.tasks.map((task) => ({ ...task, id: uniqueId(), where: '', name })),
  };
}

const makesTasks = ({ land, host, maxRunning }: Options, given: Plan | undefined) =>
  given !== undefined || land || (host !== undefined && maxRunning !== undefined);

const planFor = (ctx: Context, gitDir: string, options: Options, given: Plan | undefined) =>
  given ? withStoredIds(readBacklog(ctx.paths, gitDir), given) : planOfOne(options);

function addRun(ctx: Context, backlog: Backlog, options: Options, { start }: Checked): Run {
  const { retry = 0, check, squash, host } = options;
  const run = {
    id: nextId(backlog.runs),
    checkout: start.project.checkout,
    cwd: ctx.cwd,
    config_file: start.configFile,
    host,
    sandbox: start.sandbox ? true : options.sandbox,
    // The config's limit is about this machine.
    max_running: options.maxRunning ?? (host === undefined ? start.config.maxRunning : undefined),
    max_cost: options.maxCost,
    land: options.land ? { retry, check, squash } : undefined,
  };
  backlog.runs.push(run);
  leaveEnvironment(ctx, runEnvironmentFile(ctx.paths, backlog.git_dir, run.id));
  return run;
}

/** Stores the new tasks. `added` has the batch that was planned for each, by its number. */
function store(ctx: Context, backlog: Backlog, options: Options, plan: Plan, checked: Checked | undefined) {
  // Another `prompt` may have added some of the tasks while these were checked.
  const known = options.again ? new Map<string, Task>() : findKnown(backlog, plan);
  const fresh = new Map<string, Fresh>();
  const batches = new Map<string, BatchPlan>();
  if (checked?.tasks.some(({ id }) => !known.has(id))) {
    const run = addRun(ctx, backlog, options, checked).id;
    for (const [n, { id, agents = options.agents, model = options.model }] of checked.tasks.entries()) {
      const batch = checked.start.batches[n];
      const destination = checked.destinations[n];
      if (!batch || !destination || known.has(id)) continue;
      fresh.set(id, {
        run,
        agents,
        model,
        size: batch.members.length,
        ...destination,
        created_at: timestamp(),
      });
      batches.set(id, { ...batch, base: destination.base });
    }
  }
  const { stored, withdrawn } = mergePlan(backlog, plan, fresh);
  const added = new Map([...batches].map(([id, batch]) => [stored.get(id)?.id, batch]));
  return { added, skipped: [...known.values()], withdrawn };
}

/** The user is there to see the failure, so the start is not tried again behind their back. */
function giveUp(task: Task, error: unknown): void {
  const hold = holdFor('unstartable', toProblem(error));
  if (task.attempts.length > 0) giveUpOtherAttempts(task, hold);
  else task.hold = hold;
}

/** Starts those of the new tasks for which there is room. The service starts the rest. */
async function startFirst(ctx: Context, checked: Checked, added: ReadonlyMap<number | undefined, BatchPlan>) {
  const { standings } = await surveyTasks(ctx, checked.start.project.gitDir, { isScheduling: true });
  const entrants = standings.flatMap((standing) => {
    const batch = added.get(standing.task.id);
    return batch && standing.starts ? { standing, batch } : [];
  });
  return startEntrants(ctx, checked.start, entrants, giveUp);
}

/** Starts the agents that `input` asks for, on its prompt or on the new tasks of the `given` plan. */
export async function submit(
  ctx: Context,
  input: z.input<typeof submitInput>,
  given?: Plan,
): Promise<Submitted> {
  const options = parseInput(submitInput, input);
  refuseStrayFlags(options, given);
  if (!makesTasks(options, given))
    return { ...(await startAgents(ctx, options)), tasks: [], skipped: [], withdrawn: [] };

  const { gitDir } = await openProject(ctx);
  const plan = planFor(ctx, gitDir, options, given);
  const checked = await checkNew(ctx, gitDir, options, plan);
  return withSchedulingLock(ctx, gitDir, async () => {
    const { added, skipped, withdrawn } = await updateBacklog(ctx.paths, gitDir, (backlog) =>
      store(ctx, backlog, options, plan, checked),
    );
    const started = checked
      ? await startFirst(ctx, checked, added).catch(async (error) => {
          // A command that fails as a whole, or is interrupted, must not leave a queue that goes on without it.
          await updateBacklog(ctx.paths, gitDir, ({ tasks }) => {
            for (const task of tasks) if (added.has(task.id) && isWaiting(task)) giveUp(task, error);
          });
          throw error;
        })
      : { bases: [], agents: [], failures: [] };
    const { standings } = await surveyTasks(ctx, gitDir, { isScheduling: true });
    if (options.land || standings.some(({ task }) => isWaiting(task))) ensureService(ctx);
    const describe = (ids: Set<number | undefined>) =>
      standings.filter(({ task }) => ids.has(task.id)).map(toTaskJson);
    return {
      ...started,
      tasks: describe(new Set(added.keys())),
      skipped: describe(new Set(skipped.map(({ id }) => id))),
      withdrawn: describe(new Set(withdrawn.map(({ id }) => id))),
    };
  });
}

/** For `--dry-run`: throws what `submit` would throw before it stored anything. Outside a repository it only checks the flags. */
export async function checkSubmission(
  ctx: Context,
  input: z.input<typeof submitInput>,
  given?: Plan,
): Promise<void> {
  const options = parseInput(submitInput, input);
  refuseStrayFlags(options, given);
  const gitDir = (await findProject(ctx))?.gitDir;
  if (gitDir === undefined) return;
  // Starting on a pull request would fetch it.
  const dry = { ...options, pr: undefined, dryRun: true };
  if (!makesTasks(options, given)) await planStart(ctx, dry);
  else await checkNew(ctx, gitDir, dry, planFor(ctx, gitDir, options, given));
}

/** For `--dry-run`: maps the id of each of the plan's tasks that `prompt` would skip to how that task stands. */
export async function findSkipped(ctx: Context, given: Plan): Promise<Map<string, TaskJson>> {
  const gitDir = (await findProject(ctx))?.gitDir;
  if (gitDir === undefined || !hasBacklog(ctx.paths, gitDir)) return new Map();
  const { backlog, standings } = await surveyTasks(ctx, gitDir);
  const plan = withStoredIds(backlog, given);
  const known = findKnown(backlog, plan);
  return new Map(
    given.tasks.flatMap(({ id }, n) => {
      const standing = standings.find(({ task }) => task === known.get(plan.tasks[n]?.id ?? ''));
      return standing ? [[id, toTaskJson(standing)]] : [];
    }),
  );
}
