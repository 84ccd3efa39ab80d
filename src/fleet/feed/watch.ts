import type * as z from 'zod';
import type { Problem } from '../../base/error.ts';
import { latestOnly } from '../../base/poll.ts';
import type { Context } from '../context.ts';
import { parseInput } from '../input.ts';
import { backgroundProblems } from '../list/background-problems.ts';
import { listInput, OUTSIDE_HINT } from '../list/list.ts';
import { type Alert, createCommandNotifier } from '../notices/notifier.ts';
import { openProject } from '../project.ts';
import type { AgentJson } from '../status/agent-json.ts';
import { followFleet } from './follow.ts';
import type { FeedStatus } from './update.ts';

/** If there is a `problem`, `agents` is the last list that could be read. */
export type FleetUpdate = { agents: AgentJson[]; problem?: Problem | undefined };

type WatchListeners = {
  onUpdate(update: FleetUpdate): void;
  /** Is given all that is going wrong in the background. Without it, each problem is a warning when it begins. */
  onProblems?(problems: string[]): void;
  alert?: Alert;
};

const PROBLEMS_EVERY_MS = 10_000;

/** Returns a listener that reports the problems in the background, which it reads every few seconds. */
function createProblemReporter(
  ctx: Context,
  gitDir: string | undefined,
  onProblems: WatchListeners['onProblems'],
): (statuses: readonly FeedStatus[]) => void {
  let known: string[] = [];
  let dueAt = 0;
  return latestOnly(async (statuses) => {
    if (Date.now() < dueAt) return;
    dueAt = Date.now() + PROBLEMS_EVERY_MS;
    const agents = statuses.map(({ agent }) => agent);
    const problems = await backgroundProblems(ctx, gitDir, agents).catch(() => known);
    if (onProblems) onProblems(problems);
    else for (const problem of problems) if (!known.includes(problem)) ctx.warn(problem);
    known = problems;
  });
}

/** Calls `onUpdate` after every reading of the agents, until the context's signal aborts. */
export async function watchFleet(
  ctx: Context,
  input: z.input<typeof listInput>,
  { onUpdate, onProblems, alert }: WatchListeners,
): Promise<void> {
  const { all, usage } = parseInput(listInput, input);
  const project = all ? undefined : await openProject(ctx, OUTSIDE_HINT);
  const notifier = createCommandNotifier(ctx, alert);
  const reportProblems = createProblemReporter(ctx, project?.gitDir, onProblems);
  const wanted = { gitDir: project?.gitDir, rows: { usage, checkout: project?.checkout } };
  await followFleet(ctx, wanted, ({ statuses, readAt, rows, problem }) => {
    if (!problem) notifier.take({ statuses, readAt });
    reportProblems(statuses);
    onUpdate({ agents: rows, problem });
  });
}
