import type { Context } from '../context.ts';
import { createFeed } from './feed.ts';
import type { OnUpdate, Wanted } from './update.ts';

/** Calls `onUpdate` after every reading until the context's signal aborts. Rejects if `onUpdate` throws. */
export function followFleet(ctx: Context, wanted: Wanted, onUpdate: OnUpdate): Promise<void> {
  return createFeed(ctx).follow(wanted, onUpdate, ctx.signal);
}
