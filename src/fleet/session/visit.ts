/** Where the user goes, and with what variables, when they step into an agent's worktree themselves. */

import { OWNER_VARIABLE } from '../../agents/owned-processes.ts';
import { omitEnv, type Place } from '../../base/env.ts';
import { MusterError } from '../../base/error.ts';
import type { Agent } from '../../state/record.ts';
import { worktreeOf } from '../agent/locations.ts';
import type { Context } from '../context.ts';
import { sandboxOf } from '../sandbox/enter.ts';
import { environmentOf } from '../workspace/environment.ts';

/** Throws if the agent's worktree is not on this machine. */
export function requireLocalFolder({ name, host, worktree_path }: Agent): void {
  if (!host) return;
  throw new MusterError('failed', `${name}'s worktree is on ${host.name}, at ${worktree_path}.`, {
    hint: `run a command there: muster run --agent ${name} COMMAND`,
  });
}

/**
 * The agent's worktree, with its variables. The mark of its processes is left out, because `stop` and `kill` end all
 * that has it, and would take the user's editor along with its unsaved files. What is run there is the agent's code, so it
 * gets the agent's sandbox.
 */
export function placeToVisit(ctx: Context, agent: Agent): Place {
  requireLocalFolder(agent);
  const { cwd } = worktreeOf(ctx, agent);
  const env = { ...omitEnv(environmentOf(ctx, agent), (name) => name === OWNER_VARIABLE), PWD: cwd };
  return { cwd, env, confine: sandboxOf(ctx, agent) };
}
