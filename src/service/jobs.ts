import type { Context } from '../fleet/context.ts';
import { listRefillRequests } from '../fleet/pool/refill-requests.ts';
import { listBackgroundAuto } from '../state/background-auto.ts';
import { listOpenBacklogs } from '../state/open-backlogs.ts';
import { isQueued } from '../state/record.ts';
import { readAgents } from '../state/store.ts';
import type { Job } from './job.ts';

/** Every job of the service. Commands load this file too, so each job loads its own code in `run`. */
export const JOBS: Job[] = [
  {
    name: 'the queue',
    isNeeded: (_ctx, agents) => agents.some(isQueued),
    run: async (ctx, service) => (await import('./queue-job.ts')).runQueue(ctx, service),
  },
  {
    name: 'the backlog',
    isNeeded: ({ paths }) => listOpenBacklogs(paths).length > 0,
    run: async (ctx, service) => (await import('./backlog-job.ts')).runBacklogs(ctx, service),
  },
  {
    name: 'the refill of warm pools',
    isNeeded: ({ paths }) => listRefillRequests(paths).length > 0,
    run: async (ctx, service) => (await import('./refill-job.ts')).runRefills(ctx, service),
  },
  {
    name: 'the keeper of hosts',
    isNeeded: (_ctx, agents) => agents.some(({ host }) => host),
    run: async (ctx, { feed }) => (await import('../hosts/keeper.ts')).keepHosts(ctx, feed),
  },
  {
    name: 'the exchange with sandboxes',
    isNeeded: (_ctx, agents) => agents.some(({ sandbox }) => sandbox),
    run: async (ctx, service) => (await import('./exchange-job.ts')).runExchanges(ctx, service),
  },
  {
    name: 'auto --background',
    isNeeded: ({ paths }, agents) =>
      listBackgroundAuto(paths).some(({ gitDir }) => agents.some(({ git_dir }) => git_dir === gitDir)),
    run: async (ctx, service) => (await import('./auto-job.ts')).runBackgroundAuto(ctx, service),
  },
  {
    name: 'notifications',
    isNeeded: (_ctx, agents) => agents.length > 0,
    run: async (ctx, service) => (await import('./notices-job.ts')).runNotices(ctx, service),
  },
];

/** The service runs for as long as this is true. */
export function hasWork(ctx: Context): boolean {
  const agents = readAgents(ctx.paths);
  return agents.length > 0 || JOBS.some((job) => job.isNeeded(ctx, agents));
}
