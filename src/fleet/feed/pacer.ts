/**
 * Says when the feed reads next: after a pause, or sooner if there is news. While every agent is at rest, it lets the
 * feed skip readings for as long as tmux lists the same panes.
 */
import { isDeepStrictEqual } from 'node:util';
import { paneTag } from '../../agents/job.ts';
import type { Env } from '../../base/env.ts';
import { postLookout } from '../../tmux/lookout.ts';
import type { Pane } from '../../tmux/panes.ts';
import type { FeedStatus } from './update.ts';

/** The pause between two readings. With any of them, a change of status shows within a second. */
const PAUSE_MS = { urgent: 250, busy: 500, idle: 850 };

/** An agent that printed this recently may change its status with nothing but the passing of time. */
const RECENT_MS = 3000;

const isBusy = ({ status, pane }: FeedStatus, now: number) =>
  status === 'running' || status === 'starting' || now - (pane?.activeAt ?? 0) < RECENT_MS;

/** Whether the status can change only with the agent's panes or watched files. */
const isAtRest = ({ agent, status }: FeedStatus) =>
  !agent.host && agent.phase === 'live' && status !== 'queued';

function showsSame(panes: readonly Pane[], statuses: readonly FeedStatus[]): boolean {
  const byTag = new Map(panes.map((pane) => [pane.tag, pane]));
  return statuses.every(
    ({ agent, pane, devPane }) =>
      isDeepStrictEqual(pane, byTag.get(paneTag(agent.id, 'agent'))) &&
      isDeepStrictEqual(devPane, byTag.get(paneTag(agent.id, 'dev'))),
  );
}

/** The last reading, as far as it decides the pause. `isWatched` says that file events will tell of any news. */
type Situation = {
  readAt: number;
  statuses: readonly FeedStatus[];
  isWatched: boolean;
  isUrgent(seen: FeedStatus): boolean;
};

type Verdict = 'read' | 'unchanged';

export function createPacer(env: Env) {
  /** The longest that the current or the next pause may last. */
  let limitMs = Number.POSITIVE_INFINITY;
  let current: { reschedule(): void; compare?: ((panes: Pane[]) => void) | undefined } | undefined;
  let matched: { panes: Pane[]; statuses: readonly FeedStatus[] } | undefined;
  let endLookout: (() => void) | undefined;

  /** Brings on a reading, no sooner than `ms` after the last. */
  function hurry(ms = 0): void {
    if (ms >= limitMs) return;
    limitMs = ms;
    current?.reschedule();
  }

  /** Parsed listings and readings keep their identity while they don't change, so each pair is compared once. */
  function isUnchanged(panes: Pane[], statuses: readonly FeedStatus[]): boolean {
    if (limitMs !== Number.POSITIVE_INFINITY) return false;
    if (matched?.panes === panes && matched.statuses === statuses) return true;
    matched = showsSame(panes, statuses) ? { panes, statuses } : undefined;
    return matched !== undefined;
  }

  function keepLookout(): void {
    endLookout ??= postLookout(env, PAUSE_MS.idle, {
      onPanes: (panes) => current?.compare?.(panes),
      onEnd() {
        endLookout = undefined;
        // This reading also catches whatever file events have missed.
        hurry(PAUSE_MS.idle);
      },
    });
  }

  /** Waits for `ms`, or if `resting` is given, until the lookout next lists the panes. */
  async function wait(ms: number, resting?: readonly FeedStatus[]): Promise<Verdict> {
    const begun = performance.now();
    let timer: NodeJS.Timeout | undefined;
    const verdict = await new Promise<Verdict>((resolve) => {
      current = {
        reschedule() {
          clearTimeout(timer);
          timer = setTimeout(resolve, Math.max(0, begun + Math.min(ms, limitMs) - performance.now()), 'read');
        },
        compare: resting && ((panes) => resolve(isUnchanged(panes, resting) ? 'unchanged' : 'read')),
      };
      current.reschedule();
    });
    clearTimeout(timer);
    current = undefined;
    if (verdict === 'read') limitMs = Number.POSITIVE_INFINITY;
    return verdict;
  }

  /** The pause starts when a reading ends, so that readings never overlap or pile up. */
  function pause({ readAt, statuses, isWatched, isUrgent }: Situation): Promise<Verdict> {
    const busy = statuses.filter((seen) => isBusy(seen, readAt));
    if (busy.length > 0) return wait(busy.some(isUrgent) ? PAUSE_MS.urgent : PAUSE_MS.busy);
    if (!isWatched || !statuses.every(isAtRest) || !statuses.some(({ pane }) => pane))
      return wait(PAUSE_MS.idle);
    keepLookout();
    // This pause runs out only if tmux has stopped answering.
    return wait(PAUSE_MS.idle * 2, statuses);
  }

  function close(): void {
    endLookout?.();
    endLookout = undefined;
  }

  return { pause, hurry, close };
}
