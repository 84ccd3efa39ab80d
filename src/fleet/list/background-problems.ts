import path from 'node:path';
import type { Agent } from '../../state/record.ts';
import { groupByRepository } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { readPoolSettings } from '../pool/spare-records.ts';
import { serviceProblems } from '../service/status.ts';

/**
 * What has gone wrong in the background for a repository, or without `gitDir` for any. A problem with a single agent
 * is not among these, because its row shows it.
 */
export async function backgroundProblems(
  ctx: Context,
  gitDir: string | undefined,
  agents: readonly Agent[],
): Promise<string[]> {
  const pools = groupByRepository(agents, (agent) => agent).flatMap(([{ git_dir, checkout }]) => {
    const { error } = readPoolSettings(ctx, git_dir);
    return error
      ? [
          `Can't refill the pool of ${path.basename(checkout)}: ${error}\nhint: try again, or turn it off: muster warm N`,
        ]
      : [];
  });
  return [...(await serviceProblems(ctx.paths, gitDir)), ...pools];
}
