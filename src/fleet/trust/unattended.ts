import type { Context } from '../context.ts';

/** When this variable is 1, a command acts as if `muster trust` had been run before it. */
export const TRUST_VARIABLE = 'MUSTER_TRUST';

/** Returns a context that can use stored trust but can't add to it, for work that the user's command was not about. */
export function withStoredTrustOnly(ctx: Context): Context {
  return { ...ctx, env: { ...ctx.env, [TRUST_VARIABLE]: undefined }, askTrust: undefined };
}
