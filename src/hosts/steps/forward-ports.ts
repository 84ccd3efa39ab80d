/** The keeper (../keeper.ts) forwards each remote agent's local ports to the matching ones on its host. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../fleet/context.ts';
import { exchange } from '../../fleet/service/client.ts';
import { findService } from '../../fleet/service/presence.ts';
import { type Agent, portsOf } from '../../state/record.ts';
import { machineOf } from '../machines/find-machine.ts';
import type { RemoteStatus } from './read-status.ts';

const RETRY_MS = 1000;

/** The ports that the keeper is listening on. */
const open = new Set<number>();

export const isForwardedHere = (port: number) => open.has(port);

/**
 * Whether the service is forwarding a local port, or undefined if it doesn't say, as when it has hung. If a port answers
 * and is not forwarded, another program has it.
 */
export async function isForwarded(ctx: Context, port: number): Promise<boolean | undefined> {
  if (ctx.isService) return isForwardedHere(port);
  const service = findService(ctx.paths);
  return service ? exchange<boolean>(service, { name: 'forwarded', input: port }) : false;
}

/** Returns a function that takes the agents' latest statuses, and opens and closes forwards to match them. */
export function portKeeper(ctx: Context): (statuses: RemoteStatus[]) => void {
  const forwards = new Map<string, AbortController>();
  return (statuses) => {
    const wanted = new Map<string, { agent: Agent; here: number; there: number }>(
      statuses.flatMap(({ agent, pane, portsThere = [] }) =>
        portsOf(agent).flatMap((here, n) => {
          const there = pane && portsThere[n];
          return there ? [[`${agent.id} ${here} ${there}`, { agent, here, there }]] : [];
        }),
      ),
    );
    for (const [key, forward] of forwards) if (!wanted.has(key)) forward.abort();
    for (const [key, { agent, here, there }] of wanted) {
      if (forwards.has(key)) continue;
      const forward = new AbortController();
      forwards.set(key, forward);
      // A forward that breaks, or finds its port taken, is started again at a later call.
      void machineOf(ctx, agent)
        .forward({ here, there, signal: forward.signal, onOpen: () => open.add(here) })
        .finally(() => open.delete(here))
        .catch(() => sleep(RETRY_MS))
        .finally(() => forwards.delete(key));
    }
  };
}
