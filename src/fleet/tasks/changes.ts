/** Tells from the feed's updates when a repository's tasks are worth another survey, which costs git and tmux calls. */
import { backlogStamp } from '../../state/open-backlogs.ts';
import type { Context } from '../context.ts';
import type { FeedStatus } from '../feed/update.ts';
import { awaitsMerge, type Standing } from './decide.ts';

/** The feed may not see a task's agents, if they are on another tmux server. */
const LONGEST_GAP_MS = 5000;

const digestOf = ({ agent, status, outcome, silence }: FeedStatus) =>
  [agent.id, agent.phase, agent.landing?.commit, status, outcome, silence !== undefined].join();

export function createChangeDetector(ctx: Context, gitDir: string) {
  let last: { statuses?: readonly FeedStatus[]; digest?: string; stamp?: string | undefined } = {};
  let dueAt = 0;
  return {
    isDue(statuses: readonly FeedStatus[]): boolean {
      const here = () => statuses.filter(({ agent }) => agent.git_dir === gitDir);
      const digest = statuses === last.statuses ? last.digest : here().map(digestOf).join(' ');
      const stamp = backlogStamp(ctx.paths, gitDir);
      const isDue = digest !== last.digest || stamp !== last.stamp || Date.now() >= dueAt;
      last = { statuses, digest, stamp };
      if (isDue) dueAt = Date.now() + LONGEST_GAP_MS;
      return isDue;
    },
    /** Takes a survey's result, from which it knows when the next is due even if nothing changes. */
    saw(standings: readonly Standing[]): void {
      const now = Date.now();
      const moving = standings.filter(({ isMoving }) => isMoving);
      const retries = moving.flatMap(({ task }) =>
        task.delay && task.delay.until > now ? task.delay.until : [],
      );
      const mayChange = moving.length > 0 || awaitsMerge(standings);
      dueAt = mayChange ? Math.min(now + LONGEST_GAP_MS, ...retries) : Number.POSITIVE_INFINITY;
    },
  };
}
