import { errorCode, MusterError, rootCause } from '../../base/error.ts';
import { proxiedFetch, proxyFor } from '../base/proxy.ts';
import type { ToolContext } from './tool.ts';

const MAX_BODY_BYTES = 2 * 1024 * 1024;

export type Reply = { status: number; ok: boolean; headers: Headers; body: Buffer; isWhole: boolean };

/** Starts one time limit that all the requests of a tool call share. */
export function deadlineAfter(seconds: number, { signal, runtime }: ToolContext) {
  return { seconds, env: runtime.env, turn: signal, timeout: AbortSignal.timeout(seconds * 1000) };
}

/** Makes one request, with a limit on its time and on its size after decompression. It follows no redirect. */
export async function request(
  url: URL,
  { seconds, env, turn, timeout }: ReturnType<typeof deadlineAfter>,
  init: { method?: string; headers?: Record<string, string>; body?: string } = {},
): Promise<Reply> {
  const proxy = proxyFor(env, url);
  try {
    const response = await proxiedFetch(env)(url, {
      ...init,
      headers: { 'user-agent': 'Mozilla/5.0 (compatible; muster)', ...init.headers },
      redirect: 'manual',
      signal: AbortSignal.any([turn, timeout]),
    });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_BODY_BYTES) break;
    }
    const { status, ok, headers } = response;
    const body = Buffer.concat(chunks, Math.min(size, MAX_BODY_BYTES));
    return { status, ok, headers, body, isWhole: size <= MAX_BODY_BYTES };
  } catch (error) {
    turn.throwIfAborted();
    if (timeout.aborted) throw new MusterError('timeout', `${url.host} did not answer within ${seconds} s.`);
    // Only the error's cause is reported, because fetch's own message may quote a header that holds a key.
    const cause = error instanceof Error ? rootCause(error.cause) : undefined;
    const reason =
      (cause instanceof Error && cause.message) || errorCode(cause) || 'the request could not be made';
    throw new MusterError(
      'failed',
      `Can't reach ${url.host}${proxy ? ` through ${proxy.variable}` : ''}: ${reason}.`,
    );
  }
}

export function webAddress(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new MusterError('usage', `${text} is not an http or https address.`);
  if (url.username || url.password)
    throw new MusterError('usage', "An address can't hold a name or password.");
  return url;
}
