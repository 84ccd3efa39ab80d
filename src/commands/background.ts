import os from 'node:os';
import { EXIT_CODES } from '../base/error.ts';
import { openProject } from '../fleet/project.ts';
import type { App } from './app.ts';

/** Runs one of the jobs that muster starts for itself in a detached process, and returns its exit code. */
export async function runBackground({ ctx }: App, [job, argument = '']: string[]): Promise<number> {
  if (job === 'service') {
    const { SHORT_CUT_REQUESTS } = await import('./short-cut-requests.ts');
    await (await import('../service/service.ts')).runService(ctx, SHORT_CUT_REQUESTS);
    // A job that would not end must not keep alive a process that nothing can find any more.
    process.exit(0);
  } else if (job === 'web') await (await import('../web/run.ts')).runWebJob(ctx, argument);
  else if (job === 'refill') {
    os.setPriority(os.constants.priority.PRIORITY_LOW);
    const there = { ...ctx, cwd: argument };
    await (await import('../fleet/pool/fill.ts')).fillPool(there, await openProject(there));
  } else return EXIT_CODES.usage;
  return 0;
}
