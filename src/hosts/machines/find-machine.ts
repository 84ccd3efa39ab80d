/** Finds the machine for a host's name, or for an agent that was started on a host. */
import type { Config } from '../../config/load.ts';
import type { Context } from '../../fleet/context.ts';
import type { Agent, HostAddress } from '../../state/record.ts';
import { withAccess } from './access.ts';
import { clusterOf, podMachine } from './kubernetes.ts';
import type { Machine } from './machine.ts';
import { installationOf } from './private-files.ts';
import { settingsOf } from './settings.ts';
import { sshMachine } from './ssh.ts';

export type RemoteAgent = Pick<Agent, 'id' | 'host'>;

/**
 * The result is stored in each agent's record, so that the agent stays on its machine when the config
 * changes.
 */
export async function resolveHost(ctx: Context, name: string, config: Config): Promise<HostAddress> {
  const { ssh = '', kubernetes } = settingsOf(ctx, config, name);
  const way = kubernetes ? { kubernetes: await clusterOf(ctx, kubernetes) } : { ssh };
  return { name, installation: await installationOf(ctx.paths), ...way };
}

export function machineOf(outer: Context, { id, host }: RemoteAgent): Machine {
  if (!host) throw new Error(`The agent ${id} is on this machine.`);
  const ctx = withAccess(outer, id);
  return 'ssh' in host ? sshMachine(ctx, host) : podMachine(ctx, host, id);
}
