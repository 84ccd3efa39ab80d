import fs from 'node:fs';
import { isNewerBuild, runningBuild } from '../../base/build.ts';
import { toProblem } from '../../base/error.ts';
import { runDetached } from '../../base/run.ts';
import { BACKGROUND_WORD, selfCommand } from '../../base/self.ts';
import type { Context } from '../context.ts';
import { serviceEnvironment } from './environment.ts';
import { openLog, writeLog } from './log.ts';
import { findService, hasFailedToStart, isStarting, type Presence } from './presence.ts';

/** A service whose lock has had no heartbeat for this long is taken for hung. */
const HUNG_MS = 10_000;
const RESTART_PAUSE_MS = 5000;

type Starter = Pick<Context, 'paths' | 'env' | 'self'>;

export const isOutdated = ({ card }: Presence) =>
  card !== undefined && isNewerBuild(runningBuild().stamp, card.build);

export const seemsHung = (service: Presence) => service.silentMs > HUNG_MS;

/** Left to itself, V8 grows its space for new objects to 48 MB under steady work, and never gives that back. */
const SMALL_HEAP = '--max-semi-space-size=2';

/** The data folders for which this process has started a service, and when. */
const lastStarts = new Map<string, number>();

/** One process doesn't start a service again while the last that it started may still be on its way. */
function isTooSoon({ paths }: Starter): boolean {
  const isPending = isStarting(paths) || hasFailedToStart(paths);
  return isPending && Date.now() - (lastStarts.get(paths.data) ?? 0) < RESTART_PAUSE_MS;
}

function startService(ctx: Starter): void {
  const { paths, env } = ctx;
  const [file, ...args] = selfCommand(ctx);
  lastStarts.set(paths.data, Date.now());
  // This fails if the data folder is gone, in which case there is nothing to serve.
  const mark = fs.openSync(paths.serviceStarting, 'w', 0o600);
  const log = openLog(paths);
  const onError = ({ message }: Error) => writeLog(paths, `Can't start: ${message}`);
  const pid = runDetached(
    { cwd: '/', env: serviceEnvironment(env) },
    file,
    [SMALL_HEAP, ...args, BACKGROUND_WORD, 'service'],
    onError,
    log,
  );
  // Writing to the open file can't bring back a mark that the new service has already removed.
  fs.writeSync(mark, String(pid ?? ''));
  fs.closeSync(mark);
  if (log !== undefined) fs.closeSync(log);
}

/**
 * Starts the service, unless a sound one is running. Call it once the work that needs the service is on disk. It
 * neither waits nor fails, and is cheap enough to call in a loop. The new process replaces an older or hung one.
 */
export function ensureService(ctx: Starter): void {
  try {
    const service = findService(ctx.paths);
    const isWanted = !service || (service.isOurs && (isOutdated(service) || seemsHung(service)));
    if (isWanted && !isTooSoon(ctx)) startService(ctx);
  } catch (error) {
    // No command depends on the service, so none fails for this.
    writeLog(ctx.paths, `Can't start: ${toProblem(error).message}`);
  }
}
