/**
 * Tells the user when a task waits for them, and sums up a `--land` run when it can get no further. What an agent
 * itself asks, or dies of, is announced as for any agent.
 */
import { groupBy } from '../../base/group.ts';
import { count } from '../../base/text/words.ts';
import { type Backlog, taskName } from '../../state/task-record.ts';
import { updateBacklog } from '../../state/tasks.ts';
import type { Context } from '../context.ts';
import type { Notice } from '../notices/notice.ts';
import { type Standing, spendingOf } from './decide.ts';
import { asCallerOf, type Survey } from './survey.ts';
import { tally } from './task-json.ts';

const TITLE_LENGTH = 60;

const lineOf = ({ task, reason }: Standing) =>
  `${taskName(task.id)} [${task.title.slice(0, TITLE_LENGTH)}]: ${reason}`;

const isStuck = ({ task }: Standing) =>
  task.delay?.needs_user === true || task.hold?.kind === 'unlandable' || task.hold?.kind === 'unstartable';

function summaryOf(standings: readonly Standing[], spent: number) {
  const unlanded = standings.filter(({ state }) => state === 'needs-you' || state === 'failed');
  const overBudget = standings.find(({ state }) => state === 'queued');
  const cost = spent > 0 ? `, for $${spent.toFixed(2)}` : '';
  const isWhole = standings.every(({ state }) => state === 'landed' || state === 'cancelled');
  return {
    event: 'backlog',
    headline: `The backlog ${isWhole ? 'is done' : 'has stopped'}: ${tally(standings)}${cost}`,
    details: [...(overBudget ? [overBudget.reason] : []), ...unlanded.map(lineOf)],
  };
}

/** Returns the notice that one run's tasks call for, and records in `backlog` that it was given. */
function claimNotice(backlog: Backlog, standings: [Standing, ...Standing[]]): Notice | undefined {
  const run = backlog.runs.find(({ id }) => id === standings[0].run.id);
  if (!run) return undefined;
  const records = new Map(backlog.tasks.map((task) => [task.id, task]));
  const news: Standing[] = [];
  for (const standing of standings) {
    const task = records.get(standing.task.id);
    const reason = isStuck(standing) ? standing.reason : undefined;
    if (reason !== undefined && reason !== task?.announced) news.push(standing);
    if (task) task.announced = reason;
  }
  const about = { checkout: run.checkout, configFile: run.config_file };
  if (run.land) {
    const wasOver = run.is_summed_up;
    run.is_summed_up = standings.some(({ isMoving }) => isMoving) ? undefined : true;
    // A user who has cancelled every task knows how the run ended.
    if (run.is_summed_up && !wasOver && standings.some(({ state }) => state !== 'cancelled'))
      return { ...about, ...summaryOf(standings, spendingOf(backlog).get(run.id) ?? 0) };
  }
  if (news.length === 0) return undefined;
  const headline = `${count(news.length, 'task needs', 'tasks need')} you`;
  return { ...about, event: 'task', headline, details: news.map(lineOf) };
}

/** Returns the notices to send, each with the context to send it in. They count as sent, so that none goes twice. */
export function claimNotices(ctx: Context, { backlog, standings }: Survey) {
  const gitDir = backlog.git_dir;
  return updateBacklog(ctx.paths, gitDir, (current) => {
    // A survey that another change has overtaken may describe a run that is no longer over. That change brings another.
    if (JSON.stringify(current) !== JSON.stringify(backlog)) return [];
    return groupBy(standings, ({ run }) => String(run.id)).flatMap((group) => {
      const notice = claimNotice(current, group);
      return notice ? { notice, sender: asCallerOf(ctx, gitDir, group[0].run) ?? ctx } : [];
    });
  });
}
