/** This folder hands out the ports of agents' dev servers, and tests whether anything listens on one. */

import { MusterError } from '../base/error.ts';

type PortRange = { from: number; to: number };

/**
 * Returns a function that hands out ports of `range` that are neither `reserved` nor in use on any local address.
 * Call it under the state lock, because get-port alone counts a port as free until a server binds it.
 */
export async function portPicker(range: PortRange, reserved: Iterable<number>) {
  const { default: getPort, clearLockedPorts } = await import('get-port');
  const taken = new Set(reserved);
  let next = range.from;

  async function claim(port: number): Promise<boolean> {
    if (taken.has(port)) return false;
    taken.add(port);
    // get-port remembers what it gave out, and offers some other port when this one is busy.
    clearLockedPorts();
    return (await getPort({ port })) === port;
  }

  return async (preferred?: number): Promise<number> => {
    if (preferred !== undefined && (await claim(preferred))) return preferred;
    for (; next <= range.to; next++) if (await claim(next)) return next;
    throw new MusterError('failed', `There are not enough free ports in ${range.from}-${range.to}.`, {
      hint: 'widen portRange in muster.yaml, or kill agents that you are done with (muster ls -a)',
    });
  };
}
