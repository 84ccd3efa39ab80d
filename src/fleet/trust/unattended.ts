import type { Context } from '../context.ts';

/** Set to 1, it acts as if `muster trust` had been run. */
export const TRUST_VARIABLE = 'MUSTER_TRUST';

/** For work that the user's command is not about: it can use the trust that is stored, and can't add to it. */
export function withStoredTrustOnly(ctx: Context): Context {
  return { ...ctx, env: { ...ctx.env, [TRUST_VARIABLE]: undefined }, askTrust: undefined };
}
