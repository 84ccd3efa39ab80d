import type { Context } from '../fleet/context.ts';
import { isOutdated, seemsHung } from '../fleet/service/ensure.ts';
import { writeLog } from '../fleet/service/log.ts';
import { findService } from '../fleet/service/presence.ts';
import { askProblems } from '../fleet/service/status.ts';
import { endService } from '../fleet/service/stop.ts';

/** Ends a service of an older build, or one that has hung. */
export async function makeWay({ paths }: Context): Promise<void> {
  const other = findService(paths);
  if (!other?.isOurs) return;
  const isOld = isOutdated(other);
  // A heartbeat is also late just after the machine wakes, so the service gets a chance to answer.
  if (!isOld && (!seemsHung(other) || (await askProblems(other)))) return;
  writeLog(paths, `Replacing pid ${other.pid}, which ${isOld ? 'is of an older build' : 'has hung'}.`);
  await endService(paths, other);
}
