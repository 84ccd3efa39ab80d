import type { Config } from '../../config/load.ts';
import type { Context } from '../context.ts';
import { readConfig } from '../project.ts';
import { TRIAL_KEYS } from '../trust/uses.ts';

/**
 * Reads the config that work is judged by. `check` is the caller's own command, or false for none. Where no check is
 * to run, an untrusted setup or teardown is no obstacle, and a trial for git hooks uses the last trusted ones.
 * The reviewer needs trust only if the caller `ranksRivals`.
 */
export async function readCheckConfig(
  ctx: Context,
  checkout: string,
  file: string | undefined,
  { check, ranksRivals }: { check?: string | false | undefined; ranksRivals?: boolean },
): Promise<Config> {
  const own = [
    ...(check === undefined ? (['check'] as const) : []),
    ...(ranksRivals ? (['reviewer'] as const) : []),
  ];
  // .worktreeinclude always needs trust. Its patterns are read from the file itself, so no trusted version is at hand.
  const config = await readConfig(ctx, checkout, file, [...own, 'worktreeinclude']);
  const runsChecks = check === undefined ? Boolean(config.check?.length) : check !== false;
  return runsChecks ? readConfig(ctx, checkout, file, [...own, ...TRIAL_KEYS]) : config;
}
