import { MusterError } from '../../base/error.ts';
import { removeAll } from '../../base/files.ts';
import { endHolder } from '../../base/lock.ts';
import { serviceLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';
import { awaitService, type Presence } from './presence.ts';

/** Ends a service, even a hung one. No process is signalled unless its start time shows that it took the lock. */
export async function endService(paths: Paths, service: Presence): Promise<void> {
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
  if (await endHolder(serviceLock(paths), service.pid)) return;
  throw new MusterError('failed', `The service (pid ${service.pid}) would not end, even with SIGKILL.`, {
    hint: 'look for a disk or a network mount that is not answering',
  });
}

/** Ends the service, and returns the pid that it had. Returns undefined if none was running or starting. */
export async function stopService(paths: Paths): Promise<number | undefined> {
  const service = await awaitService(paths);
  if (service) await endService(paths, service);
  removeAll(paths.serviceStarting);
  return service?.pid;
}
