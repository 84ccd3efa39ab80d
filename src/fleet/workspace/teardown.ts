/** The teardown of an agent's workspace, and the trust that the user must have given its commands. */

import { MusterError, toProblem } from '../../base/error.ts';
import type { Config } from '../../config/load.ts';
import type { Agent } from '../../state/record.ts';
import { findOwnWorktree } from '../agent/own-worktree.ts';
import type { Context } from '../context.ts';
import { configReader, readConfig, safeConfigOf } from '../project.ts';
import { perMachine } from '../remote-steps.ts';
import { sandboxOf } from '../sandbox/enter.ts';
import { UntrustedError } from '../trust/refusal.ts';
import { withStoredTrustOnly } from '../trust/unattended.ts';
import { environmentOf } from './environment.ts';
import { runTeardown, TEARDOWN_TIMEOUT_MINUTES } from './workspace.ts';

/** Runs an agent's teardown on the machine that has its worktree. Throws if a command fails. */
async function tearDownHere(ctx: Context, agent: Agent, { teardown = [] }: Config): Promise<void> {
  const worktree = findOwnWorktree(ctx, agent);
  if (!worktree) return ctx.warn(`No teardown was run for ${agent.name}: its worktree is missing.`);
  ctx.progress(`Running teardown for ${agent.name}`);
  const place = { cwd: worktree.cwd, env: environmentOf(ctx, agent), confine: sandboxOf(ctx, agent) };
  const failed = await runTeardown(place, teardown, {
    // A removal that was cancelled before this point still goes through, so the agent still needs its teardown.
    signal: ctx.signal.aborted ? undefined : ctx.signal,
    sharesTerminal: true,
  });
  if (!failed) return;
  const { timedOut, exitCode, output } = failed.outcome;
  const ending = timedOut ? `took over ${TEARDOWN_TIMEOUT_MINUTES} minutes` : `exited with ${exitCode ?? 1}`;
  throw new MusterError(
    'failed',
    `${agent.name} was removed, but its teardown (${failed.command}) ${ending}.`,
    {
      output,
      hint: 'clean up by hand, or run muster undo and kill it again',
    },
  );
}

declare module '../context.ts' {
  interface Hosts {
    tearDown: typeof tearDownHere;
  }
}

export const tearDown = perMachine(tearDownHere, (hosts) => hosts.tearDown);

/** Asks for trust in the `teardown` of agents that are to be removed. With `force`, an untrusted one is no obstacle. */
export async function requireTeardownTrust(
  ctx: Context,
  agents: readonly Agent[],
  force = false,
): Promise<void> {
  const configOf = configReader(ctx, (_, agent) =>
    readConfig(ctx, agent.checkout, agent.config_file, ['teardown']),
  );
  for (const agent of agents.filter(({ keeps_worktree }) => !keeps_worktree)) {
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
 * Returns a function that runs the trusted `teardown` commands in an agent's worktree. That function never asks for
 * trust, because the command that removes the agent may itself have just landed a new teardown. It calls `prepare`
 * just before it runs an agent's commands.
 */
export function teardownRunner(
  ctx: Context,
  prepare: (agent: Agent) => void,
): (agent: Agent) => Promise<void> {
  const configOf = configReader(withStoredTrustOnly(ctx), (stored, agent) =>
    safeConfigOf(stored, agent, ['teardown']),
  );
  return async (agent) => {
    if (agent.keeps_worktree) return;
    // A typing slip in the config must not keep anyone from cleaning up.
    const config = await configOf(agent).catch((error) =>
      ctx.warn(`No teardown was run: ${toProblem(error).message}`),
    );
    if (!config?.teardown?.length) return;
    prepare(agent);
    await tearDown(ctx, agent, config);
  };
}
