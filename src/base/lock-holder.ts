/**
 * Identifies the process that holds a lock. A holder's name is `PID-ID_START_SPACE@HOSTNAME`. START tells its process
 * from a later one with the same pid. SPACE names the set of processes among which the pid has a meaning, since a
 * data folder can be shared with containers and other machines, and a laptop's host name changes with its network.
 * Earlier releases wrote neither START nor SPACE.
 */

import os from 'node:os';
import { uniqueId } from './files.ts';
import { isAlive } from './processes.ts';
import { system } from './system/index.ts';

type Holder = {
  pid: number;
  started: string | undefined;
  space: string | undefined;
  hostName: string;
};

const ownHostName = () => encodeURIComponent(os.hostname());
const asWord = (text: string) => text.replace(/[^a-z0-9]/gi, '');

let self: { started: string; space: string } | undefined;

function ownIdentity() {
  self ??= {
    started: asWord(system.inspectProcess(process.pid)?.started ?? ''),
    space: asWord(system.processSpace()),
  };
  return self;
}

export function newHolderName(): string {
  const { started, space } = ownIdentity();
  return `${process.pid}-${uniqueId()}_${started}_${space}@${ownHostName()}`;
}

export function parseHolder(name: string | undefined): Holder | undefined {
  const [, pid, started, space, hostName] =
    /^(\d+)-[^_@]+(?:_([^_@]*)_([^_@]*))?@(.*)$/.exec(name ?? '') ?? [];
  if (hostName === undefined) return undefined;
  return { pid: Number(pid), started: started || undefined, space: space || undefined, hostName };
}

/** Whether the holder's pid can be looked up from here. */
export const isNearby = ({ space, hostName }: Holder) =>
  space === undefined ? hostName === ownHostName() : space === ownIdentity().space;

export const isThisProcess = (holder: Holder) => holder.pid === process.pid && isNearby(holder);

/** Says cheaply whether the holder's pid is free. If another process has reused the pid, this is false. */
export const hasDied = (holder: Holder) => isNearby(holder) && !isAlive(holder.pid);

/** Finds the process that took the lock, if it is alive and can be seen from here. A reused pid doesn't match. */
export function findProcess(holder: Holder): { isStopped: boolean } | undefined {
  const found = isNearby(holder) ? system.inspectProcess(holder.pid) : undefined;
  return found && asWord(found.started) === holder.started ? found : undefined;
}
