/** Does what `fleet/tasks/decide.ts` says, for every repository with an open backlog. */
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { backOffMs } from '../base/back-off.ts';
import type { Context } from '../fleet/context.ts';
import type { FeedStatus } from '../fleet/feed/update.ts';
import { claimNotices } from '../fleet/tasks/announce.ts';
import { createChangeDetector } from '../fleet/tasks/changes.ts';
import { clearLanded } from '../fleet/tasks/clear.ts';
import type { Standing } from '../fleet/tasks/decide.ts';
import { landTask } from '../fleet/tasks/land-task.ts';
import { queueRevival, sendOutbox } from '../fleet/tasks/outbox.ts';
import { startDue } from '../fleet/tasks/start-tasks.ts';
import { asCallerOf, asLatestCaller, type Survey, surveyTasks } from '../fleet/tasks/survey.ts';
import { withLandingLock } from '../fleet/work/target-branch.ts';
import { backlogStamp, listOpenBacklogs, markBacklogClosed } from '../state/open-backlogs.ts';
import { hasLanded, taskName } from '../state/task-record.ts';
import { updateBacklog } from '../state/tasks.ts';
import type { Service } from './job.ts';
import { notifyUser } from './notices-job.ts';

/** The kinds of work that go on side by side in one repository. Each does one thing at a time. */
const LANES = {
  survey: 'read the tasks',
  start: 'start tasks',
  land: 'land tasks',
  announce: 'send a notice about the tasks',
};

/** The quick steps go before a landing, which can take minutes. */
const STEPS = ['clear', 'send', 'revive', 'land'] as const;

type Lane = keyof typeof LANES;

/** While such a task is left, something can happen to the backlog that no command marks it for. */
const needsWatching = ({ task, isMoving, agents }: Standing) =>
  isMoving || (agents.length > 0 && !hasLanded(task));

function tendBacklog(ctx: Context, service: Service, gitDir: string) {
  const repository = path.basename(gitDir.replace(/\/\.git$/, ''));
  const detector = createChangeDetector(ctx, gitDir);
  const busy = new Map<Lane, Promise<void>>();
  const failures = new Map<Lane, number>();
  let landing: { id: number; stop: AbortController } | undefined;
  let isStale = false;
  let lanesEnded = 0;

  /** Does `work` unless the lane is busy. Whatever it left undone is found by the survey that follows it. */
  function inLane(lane: Lane, work: () => Promise<unknown>): void {
    if (busy.has(lane) || ctx.signal.aborted) return;
    const what = `Can't ${LANES[lane]} of ${repository}`;
    async function attempt(): Promise<void> {
      try {
        await work();
        failures.delete(lane);
        service.resolve(what, gitDir);
      } catch (error) {
        if (ctx.signal.aborted) return;
        service.report(what, error, gitDir);
        failures.set(lane, (failures.get(lane) ?? 0) + 1);
        await sleep(backOffMs(failures.get(lane) ?? 1), undefined, { signal: ctx.signal }).catch(() => {});
      }
    }
    const done = attempt().finally(() => {
      busy.delete(lane);
      const hasActed = lane !== 'survey' && lane !== 'announce';
      if (hasActed) lanesEnded++;
      if (hasActed || isStale) look();
    });
    busy.set(lane, done);
  }

  async function takeStep(standing: Standing): Promise<void> {
    const { task, run, step } = standing;
    if (step === 'send') return sendOutbox(ctx, gitDir, standing);
    if (step === 'revive') return queueRevival(ctx, gitDir, standing);
    if (step === 'clear') {
      const remover = { ...(asCallerOf(ctx, gitDir, run) ?? ctx), cwd: run.checkout };
      return withLandingLock(remover, gitDir, () => clearLanded(remover, gitDir, task.id));
    }
    const stop = new AbortController();
    landing = { id: task.id, stop };
    service.log(`Landing ${taskName(task.id)} of ${repository}`);
    await landTask({ ...ctx, signal: AbortSignal.any([ctx.signal, stop.signal]) }, gitDir, standing).finally(
      () => {
        landing = undefined;
      },
    );
  }

  function act({ standings }: Survey): void {
    const underWay = standings.find(({ task }) => task.id === landing?.id);
    if (underWay?.state === 'cancelled') landing?.stop.abort();
    if (standings.some(({ starts }) => starts))
      inLane('start', () => startDue(asLatestCaller(ctx, gitDir), gitDir));
    const [next] = STEPS.flatMap((step) => standings.find((standing) => standing.step === step) ?? []);
    if (next) inLane('land', () => takeStep(next));
  }

  function look(): void {
    isStale = true;
    inLane('survey', async () => {
      isStale = false;
      const endedBefore = lanesEnded;
      const stamp = backlogStamp(ctx.paths, gitDir);
      const survey = await surveyTasks(asLatestCaller(ctx, gitDir), gitDir);
      // A lane that ended during the survey may have done what the survey still asks for.
      if (lanesEnded !== endedBefore) return;
      detector.saw(survey.standings);
      act(survey);
      await busy.get('announce');
      inLane('announce', async () => {
        for (const { notice, sender } of await claimNotices(ctx, survey))
          await notifyUser(sender, service, notice, gitDir);
      });
      if (survey.standings.some(needsWatching)) return;
      await busy.get('announce');
      if (busy.size > 1) return;
      await updateBacklog(ctx.paths, gitDir, () => {
        if (backlogStamp(ctx.paths, gitDir) === stamp) markBacklogClosed(ctx.paths, gitDir);
      });
    });
  }

  return {
    update: (statuses: readonly FeedStatus[]) => detector.isDue(statuses) && look(),
    settled: () => Promise.all(busy.values()),
  };
}

export async function runBacklogs(ctx: Context, service: Service): Promise<void> {
  const tended = new Map<string, ReturnType<typeof tendBacklog>>();
  try {
    await service.feed.follow(
      {},
      ({ statuses, problem }) => {
        for (const gitDir of problem ? [] : listOpenBacklogs(ctx.paths)) {
          const backlog = tended.get(gitDir) ?? tendBacklog(ctx, service, gitDir);
          tended.set(gitDir, backlog);
          backlog.update(statuses);
        }
      },
      ctx.signal,
    );
  } finally {
    await Promise.all([...tended.values()].map(({ settled }) => settled()));
  }
}
