import { keepRunning } from '../../fleet/background-job.ts';
import type { Context } from '../../fleet/context.ts';
import { keeperLock } from '../../state/locks.ts';

/**
 * Starts the keeper (../keeper.ts) unless it is running. Every read of a remote agent's status calls this, so
 * the keeper comes back after a crash or a reboot.
 */
export const startKeeper = (ctx: Context) => keepRunning(ctx, 'hosts', keeperLock(ctx.paths));
