/** Launches queued agents as room appears. The feed says when to look, and fleet/queue/admit.ts decides under its lock. */
import path from 'node:path';
import { backOffMs } from '../base/back-off.ts';
import { lstatIfExists } from '../base/files.ts';
import { latestOnly } from '../base/poll.ts';
import { formatDuration } from '../base/text/duration.ts';
import { findProjectFile } from '../config/load.ts';
import { groupByRepository } from '../fleet/agent/locations.ts';
import { asQueuer } from '../fleet/agent/queued.ts';
import type { Context } from '../fleet/context.ts';
import type { FeedStatus, FleetUpdate } from '../fleet/feed/update.ts';
import { admit, countWorking, type FailedLaunch, mayLeaveQueue } from '../fleet/queue/admit.ts';
import { isInterrupted, recover } from '../fleet/recovery/lock-agents.ts';
import { repositoryKey } from '../state/paths.ts';
import { type Agent, isQueued } from '../state/record.ts';
import type { Service } from './job.ts';

const STUCK = "The queue can't move";

/** Changes when the user edits or trusts the config, which is how most failed launches are put right. */
function settingsStamp({ paths }: Context, { config_file, checkout, git_dir }: Agent): string {
  const trust = path.join(paths.trust, repositoryKey(git_dir));
  const files = [config_file ?? findProjectFile(checkout), paths.userConfig, trust];
  return files.map((file) => file && lstatIfExists(file)?.ctimeMs).join();
}

/** Spaces out the launches of an agent that keeps failing. */
export function createRetries(ctx: Context, log: Service['log']) {
  const retries = new Map<string, { failures: number; dueAt: number; stamp: string }>();
  /** The stamps are taken before a launch, so that an edit which is made during it counts as a change. */
  const stamps = new Map<string, string>();
  return {
    isDue(agent: Agent): boolean {
      const stamp = settingsStamp(ctx, agent);
      stamps.set(agent.id, stamp);
      const retry = retries.get(agent.id);
      return !retry || Date.now() >= retry.dueAt || retry.stamp !== stamp;
    },
    putOff({ agent, reason }: FailedLaunch): void {
      const failures = (retries.get(agent.id)?.failures ?? 0) + 1;
      const pause = backOffMs(failures);
      retries.set(agent.id, { failures, dueAt: Date.now() + pause, stamp: stamps.get(agent.id) ?? '' });
      const who = `${agent.name} of ${path.basename(agent.checkout)}`;
      log(`Can't start ${who}, and will try again in ${formatDuration(pause)}: ${reason}`);
    },
  };
}

export async function runQueue(ctx: Context, { feed, log, report, resolve }: Service): Promise<void> {
  const retries = createRetries(ctx, log);
  let stuck: string[] = [];

  async function move(gitDir: string, statuses: FeedStatus[]): Promise<void> {
    const interrupted = statuses
      .map(({ agent }) => agent)
      .filter((agent) => isQueued(agent) && isInterrupted(agent));
    for (const agent of interrupted) await recover(asQueuer(ctx, agent) ?? ctx, [agent]);
    const working = countWorking(statuses);
    if (statuses.some((each) => mayLeaveQueue(each, working) && retries.isDue(each.agent)))
      for (const failure of await admit(ctx, gitDir, retries.isDue)) retries.putOff(failure);
  }

  async function moveAll({ statuses, problem }: FleetUpdate): Promise<void> {
    if (problem) return;
    const wereStuck = stuck;
    stuck = [];
    for (const group of groupByRepository(statuses, ({ agent }) => agent)) {
      const gitDir = group[0].agent.git_dir;
      await move(gitDir, group).catch((error) => {
        if (ctx.signal.aborted) return;
        stuck.push(gitDir);
        report(STUCK, error, gitDir);
      });
    }
    for (const gitDir of wereStuck) if (!stuck.includes(gitDir)) resolve(STUCK, gitDir);
  }

  const onUpdate = latestOnly(moveAll);
  await feed.follow({}, onUpdate, ctx.signal);
  for (const gitDir of stuck) resolve(STUCK, gitDir);
}
