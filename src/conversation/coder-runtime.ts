import fs from 'node:fs';
import { readGivenSettings } from '../coder/base/given-settings.ts';
import { openRuntime } from '../coder/open-runtime.ts';
import type { CoderRuntime } from '../coder/runtime.ts';
import type { Context } from '../fleet/context.ts';
import { findProject, readSafeConfig } from '../fleet/project.ts';

export type RuntimeOptions = { browserHeadful?: boolean | undefined };

/**
 * Gathers the config, paths and environment that a coder needs to work in `cwd`, which need not be in a
 * repository. The coder may lead workers only in a repository, and only if it is not itself running for an
 * agent.
 */
export async function runtimeFor(
  ctx: Context,
  cwd: string,
  { browserHeadful }: RuntimeOptions = {},
): Promise<CoderRuntime> {
  // Errors are ignored, because the coder must still work where git can't or where the fleet's state is
  // damaged.
  const project = fs.existsSync(cwd) ? await findProject({ ...ctx, cwd }).catch(() => undefined) : undefined;
  const agent = project?.agents.find(({ worktree_path }) => worktree_path === project.cwd);
  const config =
    readGivenSettings(ctx.paths) ??
    (await readSafeConfig(ctx, project?.checkout ?? cwd, agent?.config_file, ['budget']));
  if (browserHeadful) config.browser = { ...config.browser, headful: true };
  const runtime = openRuntime({ env: ctx.env, paths: ctx.paths, config });
  if (!project || agent || ctx.env.MUSTER_AGENT) return runtime;
  return { ...runtime, team: async (id) => (await import('../team/kit.ts')).teamKit(ctx, cwd, id) };
}
