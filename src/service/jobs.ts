import type { Context } from '../fleet/context.ts';
import { readAgents } from '../state/store.ts';
import type { Job } from './job.ts';

/** Every job of the service. Commands load this file too, so each job loads its own code in `run`. */
export const JOBS: Job[] = [];

/** The service runs for as long as this is true. */
export function hasWork(ctx: Context): boolean {
  const agents = readAgents(ctx.paths);
  return agents.length > 0 || JOBS.some((job) => job.isNeeded(ctx, agents));
}
