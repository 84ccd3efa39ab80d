import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { lstatIfExists, makePrivateDir, readIfExists, writeAtomic } from '../base/files.ts';
import type { Context } from '../fleet/context.ts';

const TOKEN_BYTES = 32;
/** A token is the version of its format, followed by the random part. */
const FORMAT = /^v1-[\w-]{43}$/;

export const tokenFile = ({ paths }: Context) => path.join(paths.data, 'web-token');

export function readToken(ctx: Context): string | undefined {
  const text = readIfExists(tokenFile(ctx))?.trim();
  return text !== undefined && FORMAT.test(text) ? text : undefined;
}

/**
 * Reuses the stored token, so that open pages outlast a restart. It makes a new one if `replace` is set, or if the
 * file is missing, damaged or open to other users.
 */
export function obtainToken(ctx: Context, { replace }: { replace: boolean }): string {
  const file = tokenFile(ctx);
  const found = replace ? undefined : lstatIfExists(file);
  const isPrivate = found?.isFile() && (found.mode & 0o077) === 0;
  const kept = isPrivate ? readToken(ctx) : undefined;
  if (kept) return kept;
  if (found)
    ctx.warn(`${file} ${isPrivate ? 'was damaged' : 'was open to others'}, so the token is a new one.`);
  const token = `v1-${randomBytes(TOKEN_BYTES).toString('base64url')}`;
  makePrivateDir(ctx.paths.data);
  writeAtomic(file, `${token}\n`, { durable: true });
  return token;
}
