/** Where the server listens, and the host names that lead there. */
import net from 'node:net';
import os from 'node:os';
import { errorCode, MusterError } from '../base/error.ts';

/** This is far from the dev servers' ports, because an app that served on it could read the page's stored token. */
export const DEFAULT_PORT = 6878;
export const DEFAULT_ADDRESS = '127.0.0.1';

/** Writes an IP address as a browser does in a URL, such as `[::1]`. */
const hostNameOf = (address: string) =>
  new URL(`http://${net.isIPv6(address) ? `[${address}]` : address}`).hostname;

const isEverywhere = (address: string) => ['0.0.0.0', '[::]'].includes(hostNameOf(address));

export const isLoopback = (address: string) => /^(127\.|\[::1\]$)/.test(hostNameOf(address));

export function parseAddress(typed: string): string {
  const address = typed === 'localhost' ? DEFAULT_ADDRESS : typed.replace(/^\[(.*)\]$/, '$1');
  if (net.isIP(address) && !address.includes('%')) return address;
  throw new MusterError('usage', `${typed} is not an IP address.`, {
    hint: "give --host one of this machine's, such as 127.0.0.1",
  });
}

/** The host names by which a browser may reach a server that listens on `address`. */
export function namesOf(address: string): string[] {
  if (isLoopback(address)) return [hostNameOf(address)];
  const own = Object.values(os.networkInterfaces()).flatMap((list = []) => list.map((each) => each.address));
  return [os.hostname().toLowerCase(), ...(isEverywhere(address) ? own : [address]).map(hostNameOf)];
}

export const pageUrl = (address: string, port: number, token: string) =>
  `http://${isEverywhere(address) ? DEFAULT_ADDRESS : hostNameOf(address)}:${port}/#token=${token}`;

export function explainListening(error: unknown, address: string, port: number): unknown {
  const anotherPort = 'choose another: muster web --port N';
  const [message, hint] =
    {
      EADDRINUSE: [`Port ${port} is taken by another program.`, anotherPort],
      EACCES: [`You may not listen on port ${port}.`, anotherPort],
      EADDRNOTAVAIL: [`${address} is not an address of this machine.`, 'leave out --host'],
    }[error instanceof Error && 'address' in error ? (errorCode(error) ?? '') : ''] ?? [];
  return message ? new MusterError('failed', message, { hint, cause: error }) : error;
}
