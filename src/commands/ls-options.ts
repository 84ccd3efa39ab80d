import type { listAgents } from '../fleet/list/list.ts';
import type { ListingInput } from '../fleet/list/listing.ts';
import type { Flags } from './app.ts';

/** The flags of `ls`, which its watching forms take too. */
export type LsOptions = Flags<typeof listAgents> & { watch?: boolean; total?: boolean; pr?: boolean };

export function toListingInput({ all, usage, json, total }: LsOptions): ListingInput {
  return { all, usage: json || usage || total, wholePrompts: json && !total };
}
