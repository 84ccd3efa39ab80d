/** The service's end of a subscription. `follow.ts` is the other. */
import type { Feed } from './feed.ts';
import { NO_UPDATE, type Wanted } from './update.ts';
import { type Delta, toDelta } from './wire.ts';

/** A feed that gives no update for this long is stuck, although the service still answers. */
const STUCK_MS = 5000;

type Line = { feed: Feed; send(delta: Delta): void; isBehind(): boolean };

/**
 * Sends updates until the caller leaves. If a reading fails or hangs, or a host doesn't answer, the subscription ends,
 * because the cause may be the service's own: a PATH without tmux, or a login that has expired. The caller then reads
 * for itself.
 */
export async function serveFeed(wanted: Wanted, { feed, send, isBehind }: Line, signal: AbortSignal) {
  const ending = new AbortController();
  const deadline = setTimeout(() => ending.abort(), STUCK_MS);
  let sent = NO_UPDATE;
  await feed
    .follow(
      wanted,
      (update) => {
        if (update.problem || update.statuses.some(({ silence }) => silence)) return ending.abort();
        deadline.refresh();
        // A caller that isn't reading misses updates, so none piles up here. The next one that it gets makes up for them.
        if (isBehind()) return;
        send(toDelta(sent, update));
        sent = update;
      },
      AbortSignal.any([signal, ending.signal]),
    )
    .finally(() => clearTimeout(deadline));
}
