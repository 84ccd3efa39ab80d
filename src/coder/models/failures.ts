/** Classifies a failed request, to decide whether to retry it and what to tell the user. */
import * as z from 'zod';
import { errorCode, rootCause } from '../../base/error.ts';
import { formatMoment } from '../../base/text/duration.ts';
import type { Target } from './dialect.ts';
import { ModelError, NEEDS_TOOLS } from './model.ts';
import { addressHint, keyHint } from './providers.ts';

/** A failure that muster detected itself. It has the same fields as the errors that the SDKs throw. */
export class ServerError extends Error {
  readonly status: number | undefined;
  readonly headers: Headers | undefined;

  constructor(message: string, response?: Response) {
    super(message);
    this.status = response?.status;
    this.headers = response?.headers;
  }
}

export const cutShort = () => new ServerError('the reply stopped before its end');

export type Failure = {
  status: number | undefined;
  /** The error message of the server, or of the network. */
  text: string;
  reason: ModelError['reason'];
  isTransient: boolean;
  /** The server is overloaded or is limiting its rate, which passes, though it may take minutes. */
  isBusy: boolean;
  isOutOfCredit: boolean;
  isUnreachable: boolean;
  retryAfterMs: number | undefined;
};

/** A server that asks for a longer wait than this is not tried again. */
export const MAX_WAIT_MS = 120_000;

const MAX_TEXT_CHARS = 600;

const RATE_LIMIT = /rate.?limit|too many requests|tokens per (min|day)|\bTP[MD]\b/i;
const NO_CREDIT = /insufficient.(quota|balance)|credit.balance|spend.limit|budget.(has.been.)?exceeded/i;
const BUSY_STATUSES = [502, 503, 504, 529];
/** Ollama, llama.cpp and vLLM, in that order. */
const NO_TOOLS = /does not support tools|requires --jinja|--enable-auto-tool-choice/;
const OVERFLOW =
  /context.length.exceeded|(prompt|input) (is )?too long|maximum (context|prompt|model) length|exceed.{0,40}context.(window|length|size|limit)|(greater|longer) than the .{0,20}context length|input token count.{0,30}exceeds/i;
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|ENETUNREACH)$|CERT|SSL/;
const PROXY_REFUSAL = /^Proxy (response \(4|Authentication)/;

const detail = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  type: z.unknown().optional(),
  details: z.object({ error_code: z.string() }).optional().catch(undefined),
});
const thrown = z.object({
  status: z.number().optional().catch(undefined),
  headers: z.instanceof(Headers).optional().catch(undefined),
  // OpenAI's SDK gives the `error` field of the response body here. Anthropic's gives the whole body.
  error: z
    .union([z.object({ error: detail }).transform((body) => body.error), detail])
    .optional()
    .catch(undefined),
});

export function retryAfterMs(headers: Headers | undefined, now = Date.now()): number | undefined {
  const isNumber = (value: string) => /^\d+(\.\d+)?$/.test(value);
  const exact = headers?.get('retry-after-ms') ?? '';
  const value = headers?.get('retry-after') ?? '';
  if (isNumber(exact)) return Number(exact);
  if (isNumber(value)) return Number(value) * 1000;
  const date = /^[a-z]{3}/i.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}

function reasonFor(status: number | undefined, words: string): Failure['reason'] {
  if (NO_CREDIT.test(words)) return 'other';
  if (status === 401 || status === 403) return 'auth';
  // A rate limit is tested before an overflow, because a limit on tokens a minute has similar words, and may come as
  // 413.
  if (status === 429 || RATE_LIMIT.test(words)) return 'rate-limit';
  return status === 413 || OVERFLOW.test(words) ? 'overflow' : 'other';
}

export function classify(error: unknown, redact: (text: string) => string): Failure {
  const { status, headers, error: body } = thrown.safeParse(error).data ?? {};
  const cause = rootCause(error);
  const message = body?.message ?? (cause instanceof Error ? cause.message : String(cause));
  const words = `${message} ${body?.code} ${body?.type} ${body?.details?.error_code}`;
  const reason = reasonFor(status, words);
  const isServersFault =
    status === undefined ? !/invalid_request/.test(words) : status >= 500 || status === 408 || status === 409;
  const isUnreachable =
    UNREACHABLE.test(errorCode(cause) ?? '') || message === 'bad port' || PROXY_REFUSAL.test(message);
  const isOutOfCredit = status === 402 || NO_CREDIT.test(words);
  const isHopeless = isOutOfCredit || NO_TOOLS.test(message);
  return {
    status,
    text: redact(message || (errorCode(cause) ?? 'no reason given'))
      .replace(/\s+/g, ' ')
      .slice(0, MAX_TEXT_CHARS),
    reason,
    isTransient: reason === 'rate-limit' || (reason === 'other' && isServersFault && !isHopeless),
    isBusy: reason === 'rate-limit' || BUSY_STATUSES.includes(status ?? 0) || /overloaded/i.test(words),
    isOutOfCredit,
    isUnreachable,
    retryAfterMs: retryAfterMs(headers),
  };
}

function hintFor(
  { reason, status, text, isOutOfCredit, isUnreachable, retryAfterMs }: Failure,
  target: Target,
): string | undefined {
  if (isUnreachable)
    return target.proxy ? `check ${target.proxy}, or add the host to NO_PROXY` : addressHint(target);
  if (isOutOfCredit)
    return `add credit or raise the spending limit at ${target.provider}, or use another model`;
  if (NO_TOOLS.test(text)) return NEEDS_TOOLS;
  if (reason === 'auth') return keyHint(target.provider);
  if (reason === 'overflow') return 'compact the conversation, or start a new one';
  if (retryAfterMs) return `try again in ${Math.ceil(retryAfterMs / 1000)} s`;
  if (reason === 'rate-limit') return 'try again later, or with fewer agents at once';
  if (status !== 404) return undefined;
  return target.provider === 'ollama'
    ? `run: ollama pull ${target.name}`
    : "check the model's name and the server's address; see: muster models";
}

export function toModelError(failure: Failure, target: Target): ModelError {
  const { status, text, reason, isUnreachable, retryAfterMs = 0 } = failure;
  const what = isUnreachable
    ? `Can't reach ${target.provider} at ${new URL(target.url).origin}`
    : `${target.id} ${status ? `answered ${status}` : 'failed'}`;
  const isSpent = reason === 'rate-limit' && retryAfterMs > MAX_WAIT_MS;
  const limit = isSpent ? `The usage limit resets at ${formatMoment(Date.now() + retryAfterMs)}. ` : '';
  return new ModelError(reason, `${limit}${what}: ${text}`, hintFor(failure, target));
}
