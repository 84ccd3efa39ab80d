/** The files that this machine keeps for reaching hosts: sockets, and the id by which hosts know it. */
import fs from 'node:fs';
import path from 'node:path';
import { MusterError } from '../../base/error.ts';
import { makePrivateDir, readIfExists, uniqueId, writeAtomic } from '../../base/files.ts';
import { withLock } from '../../base/lock.ts';
import { installationLock } from '../../state/locks.ts';
import { type Paths, repositoryKey } from '../../state/paths.ts';

/** A socket's path may be only about 100 bytes, and ssh adds 17 while it makes one. */
const LONGEST_DIR = 64;

/** A short path for a socket that only this user can reach. */
export function socketPath(paths: Paths, name: string): string {
  const dir =
    Buffer.byteLength(paths.hosts) <= LONGEST_DIR ? paths.hosts : `/tmp/muster-${repositoryKey(paths.data)}`;
  makePrivateDir(dir);
  const { uid, mode } = fs.lstatSync(dir);
  if (uid === process.getuid?.() && (mode & 0o077) === 0) return path.join(dir, name);
  throw new MusterError('failed', `${dir} is not yours alone, so muster keeps no connection there.`, {
    hint: 'remove it',
  });
}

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
