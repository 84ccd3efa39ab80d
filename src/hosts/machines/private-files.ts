/** The files that this machine keeps for reaching hosts: sockets, and the id by which hosts know it. */
import path from 'node:path';
import { makePrivateDir, readIfExists, uniqueId, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { installationLock } from '../../state/locks.ts';
import type { Paths } from '../../state/paths.ts';
import { privateSocket } from '../../state/private-socket.ts';

/** A short path for a socket that only this user can reach. */
export const socketPath = (paths: Paths, name: string) => privateSocket(paths, paths.hosts, name);

const installationFile = (paths: Paths) => path.join(paths.hosts, 'installation');

const knownInstallation = (paths: Paths) =>
  /^[0-9a-f]{12}$/.exec(readIfExists(installationFile(paths)) ?? '')?.[0];

/**
 * Gives the random id of this data folder, making it if need be. Hosts use it to keep apart the agents of
 * different installations.
 */
export function installationOf(paths: Paths): Promise<string> {
  return withLock(installationLock(paths), () => {
    const id = knownInstallation(paths) ?? uniqueId();
    makePrivateDir(paths.hosts);
    writeAtomic(installationFile(paths), id);
    return id;
  });
}
