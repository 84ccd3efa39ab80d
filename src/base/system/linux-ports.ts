/** Finds out from /proc whose process listens on a port. */
import fs from 'node:fs';
import { ignoring } from '../error.ts';
import { GONE_OR_FOREIGN, readProc } from './linux-proc.ts';
import type { Process } from './system.ts';

const LISTENING = '0A';

/** The sockets that listen on the port, each named as the link to it in /proc/PID/fd is. */
function listSockets(port: number): { link: string; uid: number }[] {
  const rows = ['tcp', 'tcp6'].flatMap((table) => readProc(`net/${table}`).split('\n'));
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

export function isPortHeldByOther(port: number, listOwn: () => Process[]): boolean {
  const sockets = listSockets(port);
  if (sockets.length === 0 || sockets.some(({ uid }) => uid !== process.getuid?.())) return false;
  const open = new Set(listOwn().flatMap(openFilesOf));
  return !sockets.some(({ link }) => open.has(link));
}
