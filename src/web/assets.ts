/** The page's own files, and the headers that keep it from running or loading anything else. */

import { randomBytes } from 'node:crypto';
import { getMimeType } from 'hono/utils/mime';
import { runningBuild } from '../base/build.ts';

export const COMMON_HEADERS = {
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/** The nonce permits the styles that xterm.js makes as it runs. `frame-src` permits the agents' dev servers. */
const policy = (nonce: string) =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "connect-src 'self'",
    'frame-src http://localhost:* http://127.0.0.1:*',
    "frame-ancestors 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');

export function loadAssets(): (address: string) => Response | undefined {
  const page = runningBuild().folder('web');
  const files = new Map(page.map(([name, content]) => [`/${name}`, content]));
  return (address) => {
    const name = address === '/' ? '/index.html' : address;
    const content = files.get(name);
    if (!content) return undefined;
    const nonce = randomBytes(16).toString('base64');
    const body =
      name === '/index.html' ? content.toString().replace('%NONCE%', nonce) : new Uint8Array(content);
    const type = getMimeType(name) ?? 'application/octet-stream';
    return new Response(body, {
      headers: { 'content-type': type, 'content-security-policy': policy(nonce) },
    });
  };
}
