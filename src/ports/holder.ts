/** Finds out whose process listens on a port. Only Linux says so cheaply, so elsewhere it is never known. */
import fs from 'node:fs';
import { ignoring } from '../base/error.ts';
import { readIfExists } from '../base/files.ts';
import { listProcesses, type Process } from '../base/processes.ts';

const LISTENING = '0A';
const GONE_OR_FOREIGN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

/** The sockets that listen on the port, each named as the link to it in /proc/PID/fd is. */
function listSockets(port: number): { link: string; uid: number }[] {
  const rows = ['tcp', 'tcp6'].flatMap((table) => readIfExists(`/proc/net/${table}`)?.split('\n') ?? []);
  return rows.flatMap((row) => {
    const [, address = '', , state, , , , uid, , inode] = row.trim().split(/ +/);
    const isWanted = state === LISTENING && Number.parseInt(address.split(':')[1] ?? '', 16) === port;
    return isWanted ? { link: `socket:[${inode}]`, uid: Number(uid) } : [];
  });
}

function openFilesOf({ pid }: Process): string[] {
  const folder = `/proc/${pid}/fd`;
  const descriptors = ignoring(GONE_OR_FOREIGN, () => fs.readdirSync(folder)) ?? [];
  return descriptors.flatMap(
    (fd) => ignoring(GONE_OR_FOREIGN, () => fs.readlinkSync(`${folder}/${fd}`)) ?? [],
  );
}

/**
 * Whether the port is known to be held by a process that `select` doesn't pick. Another user's process doesn't count,
 * since a daemon such as Docker's may be listening on behalf of one that it does.
 */
export function isHeldByStranger(port: number, select: (table: Process[]) => Process[]): boolean {
  const sockets = listSockets(port);
  if (sockets.length === 0 || sockets.some(({ uid }) => uid !== process.getuid?.())) return false;
  const open = new Set(select(listProcesses()).flatMap(openFilesOf));
  return !sockets.some(({ link }) => open.has(link));
}
