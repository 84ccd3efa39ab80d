import fs from 'node:fs';
import { isNewerBuild, runningBuild } from '../../base/build.ts';
import { makePrivateDir } from '../../base/files.ts';
import { runDetached } from '../../base/run.ts';
import { BACKGROUND_WORD, selfCommand } from '../../base/self.ts';
import type { Context } from '../context.ts';
import { serviceEnvironment } from './environment.ts';
import { findService, type Presence } from './presence.ts';

/** A service whose lock has had no heartbeat for this long is taken for hung. */
const HUNG_MS = 10_000;
/** A new service needs a moment to take its lock, so one process doesn't start another within this time. */
const RESTART_PAUSE_MS = 5000;

const lastStarts = new Map<string, number>();

type Starter = Pick<Context, 'paths' | 'env' | 'self'>;

export const isOutdated = ({ card }: Presence) =>
  card !== undefined && isNewerBuild(runningBuild().stamp, card.build);

export const seemsHung = (service: Presence) => service.silentMs > HUNG_MS;

function startService(ctx: Starter): void {
  const { paths, env } = ctx;
  const [file, ...args] = selfCommand(ctx);
  makePrivateDir(paths.service);
  // Whatever the process prints as it crashes goes to the log.
  const log = fs.openSync(paths.serviceLog, 'a', 0o600);
  try {
    const place = { cwd: '/', env: serviceEnvironment(env) };
    runDetached(place, file, [...args, BACKGROUND_WORD, 'service'], () => {}, log);
  } finally {
    fs.closeSync(log);
  }
}

/**
 * Starts the service, unless a sound one is running. Call it once the work that needs the service is on disk. It
 * neither waits nor fails, and is cheap enough to call in a loop. The new process replaces an older or hung one.
 */
export function ensureService(ctx: Starter): void {
  try {
    const service = findService(ctx.paths);
    if (service && !(service.isOurs && (isOutdated(service) || seemsHung(service)))) {
      lastStarts.delete(ctx.paths.data);
      return;
    }
    if (Date.now() - (lastStarts.get(ctx.paths.data) ?? 0) < RESTART_PAUSE_MS) return;
    lastStarts.set(ctx.paths.data, Date.now());
    if (fs.existsSync(ctx.paths.data)) startService(ctx);
  } catch {
    // No command depends on the service. `doctor` says why it can't start.
  }
}
