import { findExecutable, type Program } from '../../agents/program.ts';
import { BUILTIN, optionOf } from '../../agents/programs/builtin.ts';
import { MusterError } from '../../base/error.ts';
import type { AgentCount } from '../../config/agents-spec.ts';
import type { Config } from '../../config/load.ts';
import type { Context } from '../context.ts';

/**
 * The agents to start when `--agents` is not given: the configured ones, else claude, else the built-in agent. A `host`
 * is assumed to have claude, since this machine can't tell.
 */
export function defaultAgents(ctx: Context, config: Config, host?: string): AgentCount[] {
  const hasClaude = () =>
    host !== undefined ||
    Object.hasOwn(config.agents, 'claude') ||
    findExecutable(ctx, 'claude') !== undefined;
  return config.defaultAgents ?? [{ program: hasClaude() ? 'claude' : BUILTIN, count: 1 }];
}

/** Returns a built-in agent's model. It throws if there is none to use, so that this shows before anything is made. */
export async function checkModel(
  ctx: Context,
  config: Config,
  { stored, env }: Program,
  isDefault: boolean,
): Promise<string | undefined> {
  if (stored.adapter !== BUILTIN) return undefined;
  const [{ openRuntime }, { resolveSettings }] = await Promise.all([
    import('../../coder/open-runtime.ts'),
    import('../../coder/settings.ts'),
  ]);
  const profile = optionOf(stored.command, '--profile');
  try {
    const settings = await resolveSettings(
      openRuntime({ env: { ...ctx.env, ...env }, paths: ctx.paths, config }),
      { model: stored.model, profile },
      {},
    );
    return settings.model;
  } catch (error) {
    if (!isDefault || config.defaultAgents || !(error instanceof MusterError)) throw error;
    throw new MusterError(
      'usage',
      `Can't find the program claude, and the built-in agent can't stand in. ${error.message}`,
      {
        hint: `install claude, or choose another with --agents PROGRAM, or ${error.details.hint}`,
      },
    );
  }
}
