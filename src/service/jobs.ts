import type { Job } from './job.ts';

/** Every job of the service. It runs while there are agents or one of these is needed. Load a job's code in its `run`. */
export const JOBS: Job[] = [];
