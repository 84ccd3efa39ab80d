import { OWNER_VARIABLE, TERMINAL_VARIABLE } from '../agents/owned-processes.ts';
import { isLocked } from '../base/lock.ts';
import { runDetached } from '../base/run.ts';
import { BACKGROUND_WORD } from '../base/self.ts';
import type { Context } from './context.ts';
import { withStoredTrustOnly } from './trust/unattended.ts';

/** The command that runs one of the jobs in commands/background.ts, and the folder and environment for it. */
export function backgroundCommand(ctx: Context, job: string[]) {
  const [file, ...first] = ctx.self;
  // These variables mark an agent's processes. Without them, a job that an agent started is not ended with
  // that agent.
  const place = {
    cwd: '/',
    env: { ...ctx.env, [OWNER_VARIABLE]: undefined, [TERMINAL_VARIABLE]: undefined },
  };
  return { place, file, args: [...first, BACKGROUND_WORD, ...job] };
}

/** Runs a job in a process that outlives this one and its terminal. */
export function startInBackground(ctx: Context, job: string[]): void {
  const { place, file, args } = backgroundCommand(withStoredTrustOnly(ctx), job);
  runDetached(place, file, args, (error) => ctx.warn(`Couldn't start background work: ${error.message}`));
}

/**
 * A new job needs a moment to take its lock, so this process doesn't start the same job again within this
 * time.
 */
const RESTART_PAUSE_MS = 5000;
const lastStarts = new Map<string, number>();

/** Starts a job unless it is running already, which shows in its holding `lock`. */
export function keepRunning(ctx: Context, job: string, lock: string): void {
  if (isLocked(lock) || Date.now() - (lastStarts.get(lock) ?? 0) < RESTART_PAUSE_MS) return;
  lastStarts.set(lock, Date.now());
  startInBackground(ctx, [job]);
}
