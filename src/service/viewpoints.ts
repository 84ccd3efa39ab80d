/**
 * Agents may have been launched on several tmux servers, and the service's feed sees only its own. This follows each
 * agent from where it was launched. Nearly always that is one place, and the service's feed is the only one.
 */
import { toProblem } from '../base/error.ts';
import { groupBy } from '../base/group.ts';
import type { Context } from '../fleet/context.ts';
import { createFeed, type Feed } from '../fleet/feed/feed.ts';
import type { FleetUpdate } from '../fleet/feed/update.ts';
import { serviceEnvironment, viewpointOf } from '../fleet/service/environment.ts';
import { asLauncher } from '../fleet/service/launcher.ts';
import type { Agent } from '../state/record.ts';

export type Watcher = { take(update: FleetUpdate): void; settled(): Promise<unknown> };

/**
 * Makes one watcher for each viewpoint, and gives it the sound readings of that viewpoint's agents, until the context's
 * signal aborts.
 */
export async function watchFromEachViewpoint(
  ctx: Context,
  feed: Feed,
  createWatcher: (there: Context) => Watcher,
): Promise<void> {
  const own = viewpointOf(ctx.env);
  const launchers = new WeakMap<Agent, { viewpoint: string; there: Context }>();
  const others = new Map<string, { ending: AbortController; done: Promise<void> }>();

  /** A record is a new object whenever the state has changed, as it does at each launch. */
  function launcherOf(agent: Agent) {
    const known = launchers.get(agent);
    if (known) return known;
    const launcher = asLauncher(ctx, agent);
    const there = { ...launcher, env: serviceEnvironment(launcher.env) };
    const found = { viewpoint: viewpointOf(there.env), there };
    launchers.set(agent, found);
    return found;
  }

  async function watch(there: Context, source: Feed, viewpoint: string): Promise<void> {
    const watcher = createWatcher(there);
    function take(update: FleetUpdate): void {
      if (update.problem) return;
      const statuses = update.statuses.filter(({ agent }) => launcherOf(agent).viewpoint === viewpoint);
      watcher.take({ ...update, statuses });
      if (viewpoint === own) tendOthers(update.statuses.map(({ agent }) => launcherOf(agent)));
    }
    await source.follow({}, take, there.signal).finally(watcher.settled);
  }

  function tendOthers(all: ReturnType<typeof launcherOf>[]): void {
    const foreign = all.filter(({ viewpoint }) => viewpoint !== own);
    for (const [viewpoint, { ending }] of others)
      if (!foreign.some((each) => each.viewpoint === viewpoint)) ending.abort();
    for (const [{ viewpoint, there }] of groupBy(foreign, (each) => each.viewpoint)) {
      if (others.has(viewpoint)) continue;
      const ending = new AbortController();
      const limited = { ...there, signal: ending.signal };
      const done = watch(limited, createFeed(limited), viewpoint)
        .catch((error) => ctx.warn(toProblem(error).message))
        .finally(() => others.delete(viewpoint));
      others.set(viewpoint, { ending, done });
    }
  }

  try {
    await watch(ctx, feed, own);
  } finally {
    tendOthers([]);
    await Promise.all([...others.values()].map(({ done }) => done));
  }
}
