import { keepRunning } from '../../fleet/background-job.ts';
import type { Context } from '../../fleet/context.ts';
import { keeperLock } from '../../state/locks.ts';

/** Every look at an agent on a host calls this, which is how the keeper outlives a crash or a reboot. */
export const startKeeper = (ctx: Context) => keepRunning(ctx, 'hosts', keeperLock(ctx.paths));
