import { MusterError } from '../../base/error.ts';
import { endHolder } from '../../base/lock.ts';
import { serviceLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';
import { findService } from './presence.ts';

/** Ends the service, even a hung one, and returns the pid that it had. Returns undefined if none was running. */
export async function stopService(paths: Paths, service = findService(paths)): Promise<number | undefined> {
  if (!service) return undefined;
  if (!service.isOurs) {
    throw new MusterError(
      'failed',
      `The service's lock names pid ${service.pid}, which is not a muster process that can be seen from here.`,
      {
        outcome: 'left-as-is',
        hint: 'if it runs in another container or on another machine, stop it there; otherwise its lock lapses within 30 s',
      },
    );
  }
  if (await endHolder(serviceLock(paths), service.pid)) return service.pid;
  throw new MusterError('failed', `The service (pid ${service.pid}) would not end, even with SIGKILL.`, {
    hint: 'look for a disk or a network mount that is not answering',
  });
}
