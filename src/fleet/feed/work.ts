/** Following one agent's work, so that git is run only when its files may have changed. */
import { latestOnly } from '../../base/poll.ts';
import type { Context } from '../context.ts';
import { followFleet } from './follow.ts';
import type { FleetUpdate, Wanted } from './update.ts';

export const wantedForWork = (id: string): Wanted => ({ ids: [id], rows: { usage: false } });

/**
 * Returns a function that says whether the work in an update may differ from that in the one it was last given. It
 * always may where the feed can't tell, as for an agent on a host.
 */
export function workChanges(): (update: FleetUpdate) => boolean {
  let last: string | undefined;
  return ({ works: [work], problem }) => {
    const before = last;
    last = problem ? undefined : work?.version;
    return last === undefined || last !== before;
  };
}

/** Calls `refresh` at first and whenever the work may have changed, until it rejects or the context's signal aborts. */
export async function followWork(ctx: Context, id: string, refresh: () => Promise<void>): Promise<void> {
  const failed = new AbortController();
  const hasChanged = workChanges();
  await followFleet(
    { ...ctx, signal: AbortSignal.any([ctx.signal, failed.signal]) },
    wantedForWork(id),
    latestOnly(async (update) => {
      if (hasChanged(update)) await refresh().catch((error) => failed.abort(error));
    }),
  );
  failed.signal.throwIfAborted();
}
