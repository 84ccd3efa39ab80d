/**
 * Announces each event once, however many processes are watching and however often the service restarts. Whoever first
 * writes an occasion to the agent's `notified` file sends its notice.
 */
import { ignoring } from '../../base/error.ts';
import { readIfExists, writeAtomic } from '../../base/files.ts';
import { isLocked, withLock } from '../../base/lock.ts';
import { autoApprovalLock, noticesLock } from '../../state/locks.ts';
import { landsByItself } from '../../state/tasks.ts';
import { metadataFile } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { asLauncher } from '../service/launcher.ts';
import { readLastMessages } from '../session/last-message.ts';
import { type AgentStatus, readAgentStatuses } from '../status/read-status.ts';
import { eventOf, isUsersDoing, occasionOf } from './event.ts';
import type { Gatherer, Group } from './gather.ts';
import type { Notice } from './notice.ts';
import { describeEvents } from './wording.ts';

const recordOf = (ctx: Context, { agent }: AgentStatus) => metadataFile(ctx, agent, 'notified');

export const wasAnnounced = (ctx: Context, seen: AgentStatus) =>
  readIfExists(recordOf(ctx, seen)) === occasionOf(seen);

/** Returns false if the agent has been killed since. */
export function markAnnounced(ctx: Context, seen: AgentStatus): boolean {
  const isWritten = ignoring(['ENOENT'], () => {
    writeAtomic(recordOf(ctx, seen), occasionOf(seen));
    return true;
  });
  return isWritten ?? false;
}

/** The user hears of work that lands by itself only if it can't, and in the run's summary. */
const isBacklogsToTell = (ctx: Context, seen: AgentStatus) =>
  eventOf(seen) === 'finished' && landsByItself(ctx.paths, seen.agent);

/** Returns the group's events that are still true and that no `auto` is dealing with. The others are put back. */
export async function confirm(ctx: Context, group: Group, gatherer: Gatherer): Promise<AgentStatus[]> {
  // The locks are read before the statuses, so that an answer which is given between the two is seen.
  const free = group.filter(
    ({ agent, request }) => !(request && isLocked(autoApprovalLock(ctx.paths, agent.id))),
  );
  // A watcher that looks at another tmux server than the agent's would otherwise take it for dead.
  const fresh = await readAgentStatuses(
    asLauncher(ctx, group[0].agent),
    free.map(({ agent }) => agent),
  ).catch(() => []);
  const occasions = new Map(fresh.map((seen) => [seen.agent.id, occasionOf(seen)]));
  const isTrue = (seen: AgentStatus) => occasions.get(seen.agent.id) === occasionOf(seen);
  for (const seen of group) if (!isTrue(seen)) gatherer.putBack(seen);
  return group.filter((seen) => isTrue(seen) && !isUsersDoing(ctx, seen) && !isBacklogsToTell(ctx, seen));
}

/** Returns those of the events that this process is the first to claim. */
export async function claim(ctx: Context, events: readonly AgentStatus[]): Promise<AgentStatus[]> {
  if (events.length === 0) return [];
  // One lock covers them all, so that two watchers don't each claim a part of one group.
  return withLock(noticesLock(ctx.paths), () =>
    events.filter((seen) => !wasAnnounced(ctx, seen) && markAnnounced(ctx, seen)),
  );
}

export async function noticeOf(
  ctx: Context,
  [first, ...rest]: readonly AgentStatus[],
): Promise<Notice | undefined> {
  if (!first) return undefined;
  return describeEvents([first, ...rest], await readLastMessages(ctx, [first, ...rest]));
}
