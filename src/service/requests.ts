import * as z from 'zod';
import { serveFeed } from '../fleet/feed/serve.ts';
import { wantedSchema } from '../fleet/feed/update.ts';
import { answerListing, listingRequest } from '../fleet/list/ask-listing.ts';
import { defineRequest, type Request } from './job.ts';

/** What the service's socket answers, by name. fleet/service/client.ts sends these. */
export const REQUESTS: Record<string, Request> = {
  /** Commands of every build send this one, so its answer must keep its shape. */
  status: defineRequest(z.unknown(), (_ctx, _input, { problems }) => ({ problems: problems() })),
  follow: defineRequest(wantedSchema, (ctx, wanted, exchange) => serveFeed(wanted, exchange, ctx.signal)),
  listing: defineRequest(listingRequest, (ctx, input, { feed }) =>
    answerListing(ctx, input, feed.measurer.current),
  ),
  relay: async (ctx, input) => (await import('../hosts/transport/relay.ts')).relay(ctx, input),
  /** Commands of every build send this one too. */
  forwarded: defineRequest(z.int(), async (_ctx, port) =>
    (await import('../hosts/steps/forward-ports.ts')).isForwardedHere(port),
  ),
};
