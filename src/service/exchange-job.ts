/** The job that shows the user a sandboxed agent's commits, and shows that agent the user's branches as they move. */
import { setTimeout as sleep } from 'node:timers/promises';
import { toProblem } from '../base/error.ts';
import { exchangeWith } from '../fleet/agent/in-sandbox.ts';
import type { Context } from '../fleet/context.ts';
import type { FeedStatus, FleetUpdate } from '../fleet/feed/update.ts';
import { stampRefs } from '../sandbox/git/stamps.ts';
import type { Agent } from '../state/record.ts';
import type { Service } from './job.ts';

/** This is a little less than the feed's longest pause, so that no reading of a resting fleet is passed over. */
const PAUSE_MS = 800;
const PAUSE_AFTER_FAILURE_MS = 60_000;

/**
 * Returns a function that picks the agents to exchange with: those that work or have printed since their last exchange,
 * those whose repository's refs have moved, and one of the rest. Finding that there is nothing to exchange means
 * looking at every ref, so idle agents take turns, and their cost doesn't grow with their number.
 */
export function createPicker(stamp: (gitDir: string) => string) {
  // A record is a new object after each change of the state, and then counts as due.
  const lasts = new WeakMap<Agent, { at: number; refs: string }>();
  const lastAt = ({ agent }: FeedStatus) => lasts.get(agent)?.at ?? 0;
  return (statuses: readonly FeedStatus[], now: number): Agent[] => {
    const gitDirs = new Set(statuses.map(({ agent }) => agent.git_dir));
    const refs = new Map([...gitDirs].map((gitDir) => [gitDir, stamp(gitDir)]));
    const isDue = (seen: FeedStatus) =>
      seen.status === 'running' ||
      // tmux stamps activity in whole seconds.
      lastAt(seen) < (seen.pane?.activeAt ?? 0) + 1000 ||
      lasts.get(seen.agent)?.refs !== refs.get(seen.agent.git_dir);
    const idle = statuses.filter((seen) => !isDue(seen)).sort((a, b) => lastAt(a) - lastAt(b));
    const picked = [...statuses.filter(isDue), ...idle.slice(0, 1)].map(({ agent }) => agent);
    for (const agent of picked) lasts.set(agent, { at: now, refs: refs.get(agent.git_dir) ?? '' });
    return picked;
  };
}

/** If the refs can't be read, the exchange says why. */
function tryStamp(gitDir: string): string {
  try {
    return stampRefs(gitDir);
  } catch {
    return '';
  }
}

export async function runExchanges(ctx: Context, { feed, log }: Service): Promise<void> {
  const pick = createPicker(tryStamp);
  // An agent is left out while its last exchange runs, so that a slow one holds up no other.
  const busy = new Set<string>();
  let dueAt = 0;

  async function exchange(agent: Agent): Promise<void> {
    busy.add(agent.id);
    await exchangeWith(ctx, agent).catch((error) => {
      log(`Couldn't exchange commits with ${agent.name}: ${toProblem(error).message}`);
      return sleep(PAUSE_AFTER_FAILURE_MS, undefined, { signal: ctx.signal }).catch(() => {});
    });
    busy.delete(agent.id);
  }

  function take({ statuses, problem }: FleetUpdate): void {
    if (problem || performance.now() < dueAt) return;
    dueAt = performance.now() + PAUSE_MS;
    const free = statuses.filter(
      ({ agent }) => agent.sandbox && !agent.host && agent.phase === 'live' && !busy.has(agent.id),
    );
    for (const agent of pick(free, Date.now())) void exchange(agent);
  }

  await feed.follow({}, take, ctx.signal);
}
