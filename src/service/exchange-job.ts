/** The job that shows the user a sandboxed agent's commits, and shows that agent the user's branches as they move. */
import { setTimeout as sleep } from 'node:timers/promises';
import { toProblem } from '../base/error.ts';
import { exchangeWith } from '../fleet/agent/in-sandbox.ts';
import type { Context } from '../fleet/context.ts';
import { readAgents } from '../state/store.ts';
import type { Service } from './job.ts';

const PAUSE_MS = 1000;
const PAUSE_AFTER_FAILURE_MS = 60_000;

export async function runExchanges(ctx: Context, { log }: Service): Promise<void> {
  // An agent is left out while its last exchange runs, so that a slow one holds up no other.
  const busy = new Set<string>();
  const pause = (ms: number) => sleep(ms, undefined, { signal: ctx.signal }).catch(() => {});
  while (!ctx.signal.aborted) {
    for (const agent of readAgents(ctx.paths)) {
      if (!agent.sandbox || agent.phase !== 'live' || busy.has(agent.id)) continue;
      busy.add(agent.id);
      void exchangeWith(ctx, agent)
        .catch((error) => {
          log(`Couldn't exchange commits with ${agent.name}: ${toProblem(error).message}`);
          return pause(PAUSE_AFTER_FAILURE_MS);
        })
        .finally(() => busy.delete(agent.id));
    }
    await pause(PAUSE_MS);
  }
}
