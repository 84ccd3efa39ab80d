/** What a job or a request of the service is. `jobs.ts` and `requests.ts` list them. */
import type * as z from 'zod';
import type { Context } from '../fleet/context.ts';
import type { Feed } from '../fleet/feed/feed.ts';
import type { Agent } from '../state/record.ts';
import type { Problems } from './problems.ts';

/** What the service shares among its jobs and requests. */
export type Service = Problems & {
  feed: Feed;
  log(message: string): void;
};

export type Job = {
  /** Names the job in the log and in `ls`, as in "the queue". */
  name: string;
  /** Says whether the job has work. It is asked twice a second, so it may read a file or two, and no more. */
  isNeeded(ctx: Context, agents: readonly Agent[]): boolean;
  /**
   * Is called when the job becomes needed. `ctx.signal` aborts when it no longer is, or when the service ends. If it
   * returns while it is still needed, it is called again. If it throws, that is reported, and it is called again after
   * a pause that grows. `ctx.env` is the service's own: see fleet/service/caller.ts for a caller's.
   */
  run(ctx: Context, service: Service): Promise<void>;
};

export type Exchange = Service & {
  /** Sends an update ahead of the answer. */
  send(update: unknown): void;
  /** Says whether the caller has yet to take in what was sent, so that more would only pile up. */
  isBehind(): boolean;
};

export type Request = (ctx: Context, input: unknown, exchange: Exchange) => unknown;

/**
 * Declares a request. What `run` returns is the answer, and `ctx.signal` aborts when the caller leaves. If `run`
 * throws, the caller gets no answer, and meets the error again when it does the work itself.
 */
export function defineRequest<Input>(
  schema: z.ZodType<Input>,
  run: (ctx: Context, input: Input, exchange: Exchange) => unknown,
): Request {
  return (ctx, input, exchange) => run(ctx, schema.parse(input), exchange);
}
