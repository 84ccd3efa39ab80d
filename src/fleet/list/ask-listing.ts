/** A listing for callers that want it as data, such as `ls --pr` and MCP. A plain `ls` has src/commands/short-cut.ts. */
import * as z from 'zod';
import type { Context } from '../context.ts';
import { askService } from '../service/client.ts';
import type { Measure } from './describe.ts';
import { type Listing, type ListingInput, readListing } from './listing.ts';

const flag = z.boolean().optional();

export const listingRequest = z.object({ cwd: z.string(), all: flag, usage: flag, wholePrompts: flag });

type Answer = { listing: Listing; warnings: string[] };

/** The service's end. */
export async function answerListing(
  ctx: Context,
  { cwd, ...input }: z.infer<typeof listingRequest>,
  source: Measure,
): Promise<Answer> {
  const warnings: string[] = [];
  const listing = await readListing(
    { ...ctx, cwd, warn: (message) => warnings.push(message) },
    input,
    source,
  );
  return { listing, warnings };
}

/** Gives what `readListing` would, from the service if that answers. */
export async function askListing(ctx: Context, input: ListingInput): Promise<Listing> {
  const answer = await askService<Answer>(ctx, 'listing', { ...input, cwd: ctx.cwd });
  ctx.signal.throwIfAborted();
  for (const warning of answer?.warnings ?? []) ctx.warn(warning);
  return answer?.listing ?? readListing(ctx, input);
}
