import { MusterError, toProblem } from '../../base/error.ts';
import { run } from '../../base/run.ts';
import type { Agent } from '../../state/record.ts';
import { findOwnWorktree } from '../agent/own-worktree.ts';
import type { Context } from '../context.ts';
import { configReader, readConfig, safeConfigOf } from '../project.ts';
import { routed } from '../remote-steps.ts';
import { environmentOf } from '../session/launch.ts';
import { UntrustedError } from '../trust/refusal.ts';
import { withStoredTrustOnly } from '../trust/unattended.ts';

const TIMEOUT_MINUTES = 5;

export const tearDown = routed('teardown', async (ctx, agent, { teardown = [] }) => {
  const worktree = findOwnWorktree(ctx, agent);
  if (!worktree) return ctx.warn(`No teardown was run for ${agent.name}: its worktree is missing.`);
  for (const command of teardown) {
    ctx.progress(`Running teardown for ${agent.name}`);
    const place = { cwd: worktree.cwd, env: environmentOf(ctx, agent) };
    const ran = await run(place, '/bin/sh', ['-c', command], { timeoutMs: TIMEOUT_MINUTES * 60_000 });
    if (ran.code === 0) continue;
    const outcome = ran.timedOut ? `took over ${TIMEOUT_MINUTES} minutes` : `exited with ${ran.code}`;
    throw new MusterError('failed', `${agent.name} was removed, but its teardown (${command}) ${outcome}.`, {
      output: ran.stdout + ran.stderr,
      hint: 'clean up by hand, or run muster undo and kill it again',
    });
  }
});

/** Asks for trust in the `teardown` of agents that are to be removed. With `force`, they go without it. */
export async function requireTeardownTrust(
  ctx: Context,
  agents: readonly Agent[],
  force = false,
): Promise<void> {
  const configOf = configReader(ctx, (_, agent) =>
    readConfig(ctx, agent.checkout, agent.config_file, ['teardown']),
  );
  for (const agent of agents) {
    // Any other fault in the config is reported when the teardown is due.
    const problem = await configOf(agent).then(
      () => undefined,
      (error: unknown) => error,
    );
    if (problem instanceof UntrustedError && !force) {
      const hint = `${problem.details.hint}; or do without them: muster kill ${agent.name} --force`;
      throw new UntrustedError(`${problem.message} Nothing was changed.`, problem.command, hint);
    }
    if (problem instanceof MusterError && problem.kind === 'interrupted') throw problem;
  }
}

/**
 * Returns a function that runs the trusted `teardown` commands in an agent's worktree. It never asks, because
 * the command that removes the agent may itself have just landed a new teardown. `prepare` is called
 * first for each agent that has any.
 */
export function teardownRunner(
  ctx: Context,
  prepare: (agent: Agent) => void,
): (agent: Agent) => Promise<void> {
  const configOf = configReader(withStoredTrustOnly(ctx), (stored, agent) =>
    safeConfigOf(stored, agent, ['teardown']),
  );
  return async (agent) => {
    // A typing slip in the config must not keep anyone from cleaning up.
    const config = await configOf(agent).catch((error) =>
      ctx.warn(`No teardown was run: ${toProblem(error).message}`),
    );
    if (!config?.teardown?.length) return;
    prepare(agent);
    await tearDown(ctx, agent, config);
  };
}
