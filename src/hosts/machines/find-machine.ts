import type { Config } from '../../config/load.ts';
import type { Context } from '../../fleet/context.ts';
import type { Agent, Site } from '../../state/record.ts';
import { clusterOf, podMachine } from './kubernetes.ts';
import type { Machine } from './machine.ts';
import { installationOf } from './private-files.ts';
import { settingsOf } from './settings.ts';
import { sshMachine } from './ssh.ts';

export type Placed = Pick<Agent, 'id' | 'host'>;

export async function siteOf(ctx: Context, name: string, config: Config): Promise<Site> {
  const { ssh = '', kubernetes } = settingsOf(ctx, config, name);
  const way = kubernetes ? { kubernetes: await clusterOf(ctx, kubernetes) } : { ssh };
  return { name, installation: await installationOf(ctx.paths), ...way };
}

export function machineOf(ctx: Context, { id, host }: Placed): Machine {
  if (!host) throw new Error(`The agent ${id} is on this machine.`);
  return 'ssh' in host ? sshMachine(ctx, host) : podMachine(ctx, host, id);
}
