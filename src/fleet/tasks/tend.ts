/** Does what `decide.ts` says for one repository, as the feed's updates come. */
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { backOffMs } from '../../base/back-off.ts';
import { tryLock } from '../../base/lock.ts';
import { taskStepLock } from '../../state/locks.ts';
import { backlogStamp, markBacklogClosed } from '../../state/open-backlogs.ts';
import { hasLanded, taskName } from '../../state/task-record.ts';
import { updateBacklog } from '../../state/tasks.ts';
import type { Context } from '../context.ts';
import type { FeedStatus } from '../feed/update.ts';
import type { Notice } from '../notices/notice.ts';
import { withLandingLock } from '../work/target-branch.ts';
import { claimNotices } from './announce.ts';
import { createChangeDetector } from './changes.ts';
import { clearLanded } from './clear.ts';
import { awaitsMerge, type Standing } from './decide.ts';
import { landTask } from './land-task.ts';
import { queueRevival, sendOutbox } from './outbox.ts';
import { startDue } from './start-tasks.ts';
import { asCallerOf, asLatestCaller, type Survey, surveyTasks } from './survey.ts';

/** The process that tends a backlog. That is the service, or a `wait` while the service can't. */
export type Tender = {
  report(what: string, error: unknown, gitDir: string): void;
  resolve(what: string, gitDir: string): void;
  log(message: string): void;
  notify(sender: Context, notice: Notice): Promise<unknown>;
};

/** The kinds of work that go on side by side in one repository. Each does one thing at a time. */
const LANES = {
  survey: 'read the tasks',
  start: 'start tasks',
  land: 'land tasks',
  announce: 'send a notice about the tasks',
};

/** The quick steps go before a landing, which can take minutes. */
const STEPS = ['clear', 'send', 'revive', 'land'] as const;

const nextStep = (standings: readonly Standing[]) =>
  STEPS.flatMap((step) => standings.find((standing) => standing.step === step) ?? [])[0];

/** How long to leave a backlog to another process that is taking a step. */
const BUSY_PAUSE_MS = 1000;

type Lane = keyof typeof LANES;

/** While such a task is left, something can happen to the backlog that no command marks it for. */
const needsWatching = ({ task, isMoving, agents }: Standing) =>
  isMoving || (agents.length > 0 && !hasLanded(task));

export function tendBacklog(ctx: Context, tender: Tender, gitDir: string) {
  const repository = path.basename(gitDir.replace(/\/\.git$/, ''));
  const detector = createChangeDetector(ctx, gitDir);
  const busy = new Map<Lane, Promise<void>>();
  const failures = new Map<Lane, number>();
  let landing: { id: number; stop: AbortController } | undefined;
  let isStale = false;

  /** Does `work` unless the lane is busy. Whatever it left undone is found by the survey that follows it. */
  function inLane(lane: Lane, work: () => Promise<unknown>): void {
    if (busy.has(lane) || ctx.signal.aborted) return;
    const what = `Can't ${LANES[lane]} of ${repository}`;
    async function attempt(): Promise<void> {
      try {
        await work();
        failures.delete(lane);
        tender.resolve(what, gitDir);
      } catch (error) {
        if (ctx.signal.aborted) return;
        tender.report(what, error, gitDir);
        failures.set(lane, (failures.get(lane) ?? 0) + 1);
        await sleep(backOffMs(failures.get(lane) ?? 1), undefined, { signal: ctx.signal }).catch(() => {});
      }
    }
    const done = attempt().finally(() => {
      busy.delete(lane);
      const hasActed = lane !== 'survey' && lane !== 'announce';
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
    tender.log(`Landing ${taskName(task.id)} of ${repository}`);
    await landTask({ ...ctx, signal: AbortSignal.any([ctx.signal, stop.signal]) }, gitDir, standing).finally(
      () => {
        landing = undefined;
      },
    );
  }

  /** The step is chosen again under the lock, since it may have been taken after the survey that called for it. */
  async function takeNextStep(): Promise<void> {
    const lock = await tryLock(taskStepLock(ctx.paths, gitDir));
    if (!lock) return sleep(BUSY_PAUSE_MS, undefined, { signal: ctx.signal });
    try {
      const next = nextStep((await surveyTasks(asLatestCaller(ctx, gitDir), gitDir)).standings);
      if (next) await takeStep(next);
    } finally {
      await lock.release();
    }
  }

  function act({ standings }: Survey): void {
    const underWay = standings.find(({ task }) => task.id === landing?.id);
    if (underWay?.state === 'cancelled') landing?.stop.abort();
    if (standings.some(({ starts }) => starts))
      inLane('start', () => startDue(asLatestCaller(ctx, gitDir), gitDir));
    if (nextStep(standings)) inLane('land', takeNextStep);
  }

  function look(): void {
    isStale = true;
    inLane('survey', async () => {
      isStale = false;
      const stamp = backlogStamp(ctx.paths, gitDir);
      const survey = await surveyTasks(asLatestCaller(ctx, gitDir), gitDir);
      detector.saw(survey.standings);
      act(survey);
      await busy.get('announce');
      inLane('announce', async () => {
        for (const { notice, sender } of await claimNotices(ctx, survey)) await tender.notify(sender, notice);
      });
      if (survey.standings.some(needsWatching) || awaitsMerge(survey.standings)) return;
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
