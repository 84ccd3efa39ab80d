/** Sends requests through the proxy that the environment names, which Node's own `fetch` ignores. */
import { BlockList, isIP } from 'node:net';
import type { Dispatcher, RequestInit as ProxiedInit } from 'undici';
import type { Env } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';

const SCHEMES = ['http:', 'https:', 'socks:', 'socks5:'];

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
const withoutBrackets = (host: string) => host.replace(/^\[(.*)\]$/, '$1');

/** `range` is an address, or a block such as 10.0.0.0/8. */
function isInRange(host: string, range: string): boolean {
  const [address = '', given] = range.split('/');
  const longest = isIP(address) === 6 ? 128 : 32;
  const bits = Number(given || longest);
  if (!isIP(host) || !isIP(address) || !Number.isInteger(bits) || bits < 0 || bits > longest) return false;
  const list = new BlockList();
  list.addSubnet(address, bits, familyOf(address));
  return list.check(host, familyOf(host));
}

/** Whether an entry of NO_PROXY covers an address. A name covers the names under it too. */
function covers(entry: string, url: URL): boolean {
  const host = withoutBrackets(url.hostname).replace(/\.$/, '');
  const [, named = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  const name = withoutBrackets(named).replace(/^\*?\.|\.$/g, '');
  if (name === '*') return true;
  return isIP(host) ? isInRange(host, name) : host === name || host.endsWith(`.${name}`);
}

/** OLLAMA_HOST is often 0.0.0.0, which also leads to this machine. */
export const isThisMachine = (url: URL) =>
  ['localhost', '127.0.0.0/8', '::1', '0.0.0.0', '::'].some((entry) => covers(entry, url));

/** As in curl, the variable in lower case wins. */
function variableOf(env: Env, name: string): { name: string; value: string } {
  const chosen = env[name.toLowerCase()]?.trim() ? name.toLowerCase() : name;
  return { name: chosen, value: env[chosen]?.trim() ?? '' };
}

/** Returns the proxy for an address and the variable that names it, or undefined if the request goes directly. */
export function proxyFor(env: Env, url: URL): { variable: string; url: URL } | undefined {
  const { name, value } = variableOf(env, url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const exceptions =
    variableOf(env, 'NO_PROXY')
      .value.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (!value || isThisMachine(url) || exceptions.some((entry) => covers(entry, url))) return undefined;
  // The proxy always looks names up, so socks5h means the same as socks5.
  const address = value.includes('://') ? value.replace(/^socks5h:/i, 'socks5:') : `http://${value}`;
  const proxy = URL.canParse(address) ? new URL(address) : undefined;
  if (proxy && SCHEMES.includes(proxy.protocol)) return { variable: name, url: proxy };
  // The value is not quoted, because it may hold a password.
  throw new MusterError('usage', `${name} is not the address of an http, https or socks5 proxy.`, {
    hint: 'write it as http://HOST:PORT, or unset it',
  });
}

/** One dispatcher for each proxy, so that its connections are reused. */
const dispatchers = new Map<string, Dispatcher>();

/** Returns a `fetch` that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY in `env`. */
export function proxiedFetch(env: Env): typeof fetch {
  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    const proxy = proxyFor(env, url)?.url.href;
    if (!proxy) return fetch(input, init);
    // A dispatcher works only with the `fetch` of its own version of undici, and Node has another version.
    const { default: undici } = await import('undici');
    // Proxies often refuse a tunnel to any port but 443, so plain http is forwarded instead.
    const dispatcher = dispatchers.get(proxy) ?? new undici.ProxyAgent({ uri: proxy, proxyTunnel: false });
    dispatchers.set(proxy, dispatcher);
    const { body, status, statusText, headers } = await undici.fetch(url, {
      ...(init as ProxiedInit),
      dispatcher,
    });
    return new Response(body as BodyInit | null, { status, statusText, headers: [...headers] });
  };
}
