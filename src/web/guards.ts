/**
 * Decides who may use the API. The token is never a cookie, because a browser would also send a cookie to an agent's
 * dev server on another port.
 */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Problem } from '../base/error.ts';
import { SUBPROTOCOL } from './api/protocol.ts';

type Refusal = { status: 401 | 403; problem: Problem };

export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

const digest = (text: string) => createHash('sha256').update(text).digest();

function offeredToken({
  authorization = '',
  'sec-websocket-protocol': protocols = '',
}: IncomingHttpHeaders): string {
  const [first, second = ''] = protocols.split(',').map((part) => part.trim());
  return /^Bearer (\S+)$/i.exec(authorization)?.[1] ?? (first === SUBPROTOCOL ? second : '');
}

const refusal = (status: Refusal['status'], message: string, hint: string): Refusal => ({
  status,
  problem: { kind: 'usage', message, hint },
});

/**
 * Refuses an unknown host name, which a stranger may have pointed at this machine (DNS rebinding). The port is not
 * checked, because a tunnel may use another.
 */
export function checkHost({ host = '' }: IncomingHttpHeaders, names: readonly string[]): Refusal | undefined {
  if (names.includes(host.toLowerCase().replace(/:\d+$/, ''))) return undefined;
  return refusal(403, 'This server does not answer to that name.', 'use the address that muster web printed');
}

export function checkCaller(
  headers: IncomingHttpHeaders,
  token: string,
  names: readonly string[],
): Refusal | undefined {
  if (!timingSafeEqual(digest(offeredToken(headers)), digest(token)))
    return refusal(
      401,
      'The token is missing or wrong.',
      'open the address that this prints: muster web status',
    );
  // A script sends neither header. A browser sends at least one for any request from another page.
  const { origin, host, 'sec-fetch-site': site = 'same-origin' } = headers;
  if (site !== 'same-origin' || (origin !== undefined && origin !== `http://${host}`))
    return refusal(403, "Only muster's own page may call this.", 'use the address that muster web printed');
  return checkHost(headers, names);
}
